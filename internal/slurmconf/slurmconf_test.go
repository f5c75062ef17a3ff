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
	theirGroups = "=leaf[gpu1 gpu2] cpus/leaf[cpu1] rack1[gpu1 gpu2 gpu3]."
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
		groups, err := r.Topology(root + "/" + c.path)
		var words []string
		for _, group := range groups {
			words = append(words, fmt.Sprintf("%s%v", group.Name, group.Nodes))
		}
		if got := outcome(words, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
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
