package slurmconf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// files are contents by their paths below a root.
type files map[string]string

// reader writes the files, and returns a Reader for which etc and run are Slurm's two directories.
func (f files) reader(t *testing.T) (r *Reader, root string) {
	root = t.TempDir()
	for name, content := range f {
		harness.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		harness.Must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return &Reader{usualDir: root + "/etc", cacheDir: root + "/run", watch: func(string) {}}, root
}

// outcome is the error if there is one.
func outcome(words []string, err error) string {
	if err != nil {
		return err.Error()
	}
	return "=" + strings.Join(words, " ") + "."
}

const (
	oneLeaf = "SwitchName=old Nodes=gpu1"
	// threeTopologies has the default one last, and two switches of one name.
	threeTopologies = `
- topology: racks
  block:
    block_sizes: [4]
    blocks:
      - {block: rack1, nodes: "gpu[1-3]"}
- topology: cpus
  tree: {switches: [{switch: leaf, nodes: cpu1}]}
- topology: fabric
  cluster_default: true
  tree:
    switches:
      - switch: top
        children: leaf
      - switch: leaf
        nodes: gpu[1-2]
`
	theirGroups = "=leaf[gpu1 gpu2] cpus/leaf[cpu1]."
)

func TestWhichTopologyIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		files      files
		path, want string
	}{
		"YAML outranks topology.conf": {files{"etc/topology.conf": oneLeaf, "etc/topology.yaml": threeTopologies}, "etc/topology.conf", theirGroups},
		"but no file of another name": {files{"etc/leaves.conf": oneLeaf, "etc/topology.yaml": threeTopologies}, "etc/leaves.conf", "=old[gpu1]."},
		"a configless node":           {files{"run/slurm.conf": "", "run/topology.yaml": threeTopologies}, "etc", theirGroups},
		"its file by the usual path":  {files{"run/slurm.conf": "", "run/topology.conf": oneLeaf}, "etc/topology.conf", "=old[gpu1]."},
		"a cache that is not in use":  {files{"etc/slurm.conf": "", "run/slurm.conf": "", "run/topology.conf": oneLeaf}, "etc", "=."},
		"a directory's placeholder":   {files{"etc/topology.conf": "# later"}, "etc/", "=."},
		"no directory":                {files{}, "etc", "no such file"},
		"includes": {files{
			"etc/topology.conf": "include su/1.conf\nSwitchName=c Nodes=n3", "etc/su/2.conf": "\ufeffSwitchName=b Nodes=n2\r\n",
			"etc/su/1.conf": "SwitchName=a Nodes=n1\nInclude 2.conf # beside this file",
		}, "etc", "=a[n1] b[n2] c[n3]."},
		"a missing include": {files{"etc/topology.conf": oneLeaf + "\nInclude more.conf"}, "etc", "more.conf: no such file"},
		"a bad include":     {files{"etc/topology.conf": "Include more.conf", "etc/more.conf": "\nleaf"}, "etc", "more.conf: line 2: want Key"},
		"a loop":            {files{"etc/topology.conf": "Include topology.conf"}, "etc", "nested Includes"},
		"too many files":    {files{"etc/topology.conf": strings.Repeat("Include a\n", maxFiles), "etc/a": ""}, "etc", "limit of 1000 files"},
	} {
		r, root := c.files.reader(t)
		groups, err := r.Leaves(root + "/" + c.path)
		var words []string
		for _, group := range groups {
			words = append(words, fmt.Sprintf("%s%v", group.Name, group.Nodes))
		}
		if got := outcome(words, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOnlyWhatCanBeALeafIsTakenForOne(t *testing.T) {
	const flatByDefault = `
- {topology: all, cluster_default: true, tree: {switches: [{switch: all, nodes: "gpu[01-64]"}]}}
- {topology: ib, tree: {switches: [{switch: su1, nodes: "gpu[01-32]"}, {switch: su2, nodes: "gpu[33-64]"}]}}`
	for file, want := range map[string]string{
		"SwitchName=only Nodes=gpu[01-36]":                                  "=only.",
		"SwitchName=flat Nodes=gpu[01-37]\nSwitchName=root Switches=flat":   "=.",
		"SwitchName=gpus Nodes=gpu[001-129]\nSwitchName=su Nodes=cpu[1-64]": "=su.",
		"SwitchName=su Nodes=gpu[1-8]\nSwitchName=no-topology Nodes=cpu1":   "=su.",
		"SwitchName=flat Nodes=gpu[1-64]\nSwitchName=Unknown Nodes=cpu1":    "=.",
		"BlockName=b1 Nodes=gpu[01-18]\nBlockName=b2 Nodes=gpu[19-36]":      "=.",
		flatByDefault: "=su1 su2.",
	} {
		r, root := files{"etc/topology.conf": file}.reader(t)
		leaves, err := r.Leaves(root + "/etc/topology.conf")
		var names []string
		for _, leaf := range leaves {
			names = append(names, leaf.Name)
		}
		if got := outcome(names, err); got != want {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	const nodes = `ClusterName=Big
SlurmdParameters=a b # Not our line.
NodeName=DEFAULT CPUs=8 State=UNKNOWN
NodeName=gpu[1-2] NodeAddr=10.0.0.[1-2] Gres=gpu:8 Reason="a b"
Include %c.conf
PartitionName=all Nodes=ALL`
	const more = "nodename=gpu3 NodeHostname=h3\nNodeName=cpu1\nNodeName=DEFAULT State=FUTURE\nNodeName=later[1-9]"
	for want, f := range map[string]files{
		"=10.0.0.1 10.0.0.2 cpu1 h3.": {"etc/slurm.conf": nodes, "etc/big.conf": more, "etc/topology.conf": "# later"},
		"=10.0.0.1 dynamic1.":         {"run/slurm.conf": nodes, "run/big.conf": more, "run/topology.conf": oneLeaf + ",later1,dynamic1"},
		"line 1: host":                {"etc/slurm.conf": nodes, "etc/big.conf": more, "etc/topology.conf": oneLeaf + "["},
		"=b1 b2.":                     {"etc/slurm.conf": "NodeName=b[1-3]", "etc/topology.conf": "BlockName=rack Nodes=b[1-2]"},
		"=n1 n2.":                     {"etc/slurm.conf": "NodeName=n[1-2]\nNodeName=DEFAULT State=Cloud\nNodeName=c[1-900]"},
		"=c8 c9.":                     {"etc/slurm.conf": "NodeName=c[1-9] State=CLOUD\nSuspendExcNodes=c1,c[2-5]:2,c[8-9]"},
		"=c1 c2 login.":               {"etc/slurm.conf": "NodeName=login\nNodeName=c[1-2] State=CLOUD"},
		"3 nodes have 2 different":    {"etc/slurm.conf": "NodeName=n[1-3] NodeAddr=a,b"},
		"no nodes yet":                {"etc/slurm.conf": "ClusterName=new"},
		"slurm.conf: no such file":    {},
	} {
		r, root := f.reader(t)
		if got := outcome(r.Addresses(root + "/etc")); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
