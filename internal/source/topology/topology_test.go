package topology

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

var ownPort = host.PortID{Device: "mlx5_0", Number: 1}

func parseText(t *testing.T, file, node string) (node.Topology, error) {
	path := filepath.Join(t.TempDir(), "topology")
	harness.Must(t, os.WriteFile(path, []byte(file), 0o600))
	return read(path, node, map[link.EndID]host.PortID{{GUID: 0xa1, Port: 1}: ownPort}, func(string) {})
}

func TestSlurmFilesAsPeopleWriteThem(t *testing.T) {
	for file, want := range map[string]string{
		"SwitchName=s0 Nodes=gpu[01-04]\nSwitchName=s1 Nodes=gpu[05-08] LinkSpeed=400\nSwitchName=top Switches=s[0-1]": "s1",
		"\ufeff# racks\r\n\r\n  switchname=Leaf-2\tNODES=GPU07 # ours\r\n":                                             "Leaf-2",
		"Nodes = \"gpu01, gpu07\" SwitchName = s1":                                                                     "s1",
		"SwitchName=s1 \\\n  Nodes=gpu01,\\\n  gpu07\\":                                                                "s1",
		"SwitchName=rail0 Nodes=gpu07\nSwitchName=rail1 Nodes=gpu07":                                                   "rail0",
		"BlockName=b1 Nodes=gpu07\nBlockSizes=4,8":                                                                     "",
		"SwitchName=s1 Nodes=gpu07.example.org":                                                                        "s1",
		"SwitchName=s1\u00a0Nodes=gpu07":                                                                               "s1",
		"BlockName=b1 Nodes=gpu07\nSwitchName=s1 Nodes=gpu07":                                                          "s1",
		"---\r\n- topology: a\r\n  tree:\r\n    switches:\r\n    - switch: s1\r\n      nodes: [gpu01, GPU07]":          "s1",
		"SwitchName=s0 Nodes=gpu[070-079],gpu7":                                                                        "",
	} {
		for _, node := range []string{"gpu07", "GPU07.example.org"} {
			if got, err := parseText(t, file, node); err != nil || got.Group != want {
				t.Errorf("%s in %q: got %q, %v", node, file, got.Group, err)
			}
		}
	}
}

func TestBadFilesSayWhy(t *testing.T) {
	for file, want := range map[string]string{
		"SwitchName=s0 Nodes=a\nSwitchName=s1 Nodes=gpu[1-": "line 2: host",
		"SwitchName=s0 Nodes=a\n\nNodes=b":                  "line 3: nodes without the name",
		"Include other.conf":                                "other.conf: no such file",
		"SwitchName=s0 Nodes=gpu[1-999999]":                 "limit",
		"# nothing yet":                                     "no nodes yet",
		"\xff\xfeS\x00w\x00":                                "not UTF-8",
		" \n":                                               "no nodes yet",
		"SwitchName=s0\nSwitchName=top Switches=s0":         "no nodes yet",
		"SwitchName=s0 Node=gpu07":                          `unknown key "node"`,
		"SwitchName=s0 Nodes=a SwitchName=s1 Nodes=gpu07":   "given twice",
		"SwitchName=s0 Nodes=a gpu07":                       "want Key=value",
		"- topology: a\n  tree:\n    switches:\n      - {switch: s, node: gpu07}": `line 4: the key "node"`,
		`SwitchName="s0 Nodes=gpu07"`:            "check its quotes",
		"SwitchName= Nodes=gpu07":                "check its quotes",
		"- gpu07":                                `want the key "topology"`,
		"- topology: a\n  flat: true":            "no nodes yet",
		`{"hosts": []}`:                          "fabric links",
		`{"links": [{"ends": [{"guid": "7"}]}]}`: "not a GUID",
		`{"links": []`:                           "cut short",
	} {
		if _, err := parseText(t, file, "gpu07"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestASweepGivesEachPortItsSwitch(t *testing.T) {
	got, err := parseText(t, `{"status": "ok", "links": [
		{"ends": [{"guid": "0x0000000000000077", "port": 3, "name": "leaf-03"}, {"guid": "0x00000000000000a1", "port": 1}]},
		{"ends": [{"guid": "0x0000000000000078", "port": 3, "name": "leaf-04"}, {"guid": "0x00000000000000a2", "port": 1, "name": "gpu07 mlx5_0"}]},
		{"ends": [{"guid": "0x00000000000000a1", "port": 1}]}], "problems": []}`, "gpu07")
	if want := []node.DeclaredPort{{Port: ownPort, Switch: 0x77, Name: "leaf-03"}}; err != nil || !slices.Equal(got.Ports, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryHostIsFoundInItsGroup(outer *testing.T) {
	property.Check(outer, func(t *rapid.T) {
		groups, size := rapid.IntRange(1, 20).Draw(t, "groups"), rapid.IntRange(1, 36).Draw(t, "size")
		newline, file := rapid.SampledFrom([]string{"\n", "\r\n", " # note\n\n"}).Draw(t, "newline"), ""
		for g := range groups {
			file += fmt.Sprintf("SwitchName=s%d Nodes=n[%d-%d]%s", g, g*size, (g+1)*size-1, newline)
		}
		node := rapid.IntRange(0, groups*size-1).Draw(t, "node")
		if got, err := parseText(outer, file, fmt.Sprint("n", node)); err != nil || got.Group != fmt.Sprint("s", node/size) {
			t.Fatalf("got %q, %v", got.Group, err)
		}
		_, _ = parseText(outer, file[:rapid.IntRange(0, len(file)).Draw(t, "cut")]+rapid.String().Draw(t, "junk"), "n0") // It must not panic.
	})
}
