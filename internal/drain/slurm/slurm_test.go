package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

var (
	since = time.Unix(1_800_000_000, 0)
	ours  = &drain.Claim{Words: "link_down on mlx5_2:1: is down", Since: since}
)

const signature = " [root@1800000000]"

func shown(state, reason string) string {
	return "NodeName=n1 Arch=x86_64\n   State=" + state + " ThreadsPerCore=1\n   Reason=" + reason + signature + "\n\n"
}

func TestWhichStatesAreOursToChange(t *testing.T) {
	for _, c := range []struct {
		state, reason string
		claimed       bool
		handsOff      string
	}{
		{"MIXED+DRAIN", ours.Reason("n1"), true, ""},
		{"IDLE*+DRAIN", ours.Reason("n1") + " : reboot issued", true, ""},
		{"IDLE+DRAIN", ours.Reason("n1") + " : Not responding", true, ""},
		{"DOWN*+DRAIN", ours.Reason("n1") + " : reboot issued : reboot timed out", true, "down"},
		{"IDLE+DRAIN", ours.Reason("n1") + " : card on order : Not responding", false, "someone else"},
		{"IDLE+DRAIN", ours.Reason("n2"), false, "someone else"},
		{"IDLE+DRAIN", "bad fan", false, "someone else"},
		{"DOWN*+DRAIN", ours.Reason("n1"), true, "down"},
		{"IDLE+FAIL", "bad fan", false, "down"},
		{"IDLE+MAINTENANCE+RESERVED", "", false, "maintenance"},
		{"IDLE+RESERVED", "", false, ""},
		{"MIXED+DRAIN+REBOOT_REQUESTED", ours.Reason("n1"), true, "reboot"},
	} {
		got, err := (&Node{Name: "n1"}).read(shown(c.state, c.reason))
		saysWhy := strings.Contains(got.HandsOff, c.handsOff) && (got.HandsOff == "") == (c.handsOff == "")
		if err != nil || (got.Claim != nil) != c.claimed || !saysWhy {
			t.Errorf("%s with %q gives %+v and %v", c.state, c.reason, got, err)
		}
	}
	if _, err := (&Node{Name: "n1"}).read("Node n1 not found\n"); err == nil {
		t.Error("a node without a state is taken to be in service")
	}
}

func TestTheCensusCountsOnlyOurDrainsInTheNodesOwnPartitions(t *testing.T) {
	got := (&Node{Name: "n1"}).census(strings.Join([]string{
		"n1|gpu|drained|" + ours.Reason("n1"), "n1|debug|drained|" + ours.Reason("n1"),
		"n2|gpu|drained~|" + ours.Reason("n2") + " : Not responding", "n2|cpu|drained|" + ours.Reason("n2") + " : Not responding",
		"n3|gpu|drained|" + ours.Reason("n3") + ", card on order",
		"n4|gpu|drained|bad fan|psu", "and a second line",
		"cloud1|gpu|idle~|none", "cloud2|gpu|idle%|none", "cloud3|gpu|down~|ResumeTimeout reached",
		"n5|cpu|drained|ib_exporter: link_down on mlx5_2:1: is down",
	}, "\n"))
	sealed := drain.Drained{Node: "n2", Since: since}
	want := &drain.Census{
		Cluster: drain.Pool{Name: "the cluster", Size: 5, Out: []drain.Drained{sealed, {Node: "n5"}}},
		Partitions: []drain.Pool{
			{Name: "partition gpu", Size: 4, Out: []drain.Drained{sealed}}, {Name: "partition debug", Size: 1},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheScriptsDrainsAreOursIfItsFilesProveIt(t *testing.T) {
	const (
		slow     = "link_degraded on mlx5_2:1: runs at 200 Gb/s, expected 400 Gb/s (4X NDR), its best rate so far"
		declared = "link_degraded on mlx5_2:1: runs at 400 Gb/s (4X NDR), expected 4000 Gb/s, as the config declares"
		down     = "link_down on mlx5_2:1: is down (DOWN, Polling); it was active before, at 400 Gb/s (4X NDR)"
		noisy    = "link_errors on mlx5_2:1: has errors"
		missing  = "device_missing on mlx5_2: is missing"
		twice    = drain.ByHandPrefix
	)
	claim := func(words string, gbps float64, traffic bool) *drain.Claim {
		slot := drain.Slot{ID: host.PortID{Device: "mlx5_2", Number: 1}}
		wants := []drain.Want{{Slot: slot, Gbps: gbps, Traffic: traffic}}
		if traffic {
			wants[0].Retests = []problem.Kind{problem.LinkErrors}
		}
		return &drain.Claim{Words: words, Since: since, Wants: wants, ByHand: traffic}
	}
	for _, c := range []struct {
		reason, file, content string
		want                  *drain.Claim
	}{
		{slow, "n1.reason", drain.Prefix + slow + signature, claim(slow, 400, false)},
		{declared, "n1.reason", drain.Prefix + declared + signature, claim(declared, 0, false)},
		{missing, "n1.reason", drain.Prefix + missing + signature, &drain.Claim{Words: missing, Since: since}},
		{twice + down, "n1.drains", "1800000001 link_down on mlx5_2:1", claim(down, 400, false)},
		{twice + noisy, "n1.drains", "1800000001 link_errors on mlx5_2:1", claim(noisy, 0, true)},
		{twice + down + ", card on order", "n1.drains", "1799990000 link_down on mlx5_2:1", nil},
		{slow + ", card on order", "n1.reason", drain.Prefix + slow + signature, nil},
		{slow, "n1.reason", drain.Prefix + slow + " [root@1799990000]", nil},
		{slow, "n2.reason", drain.Prefix + slow + signature, nil},
	} {
		node := &Node{Name: "n1", ScriptDirectory: t.TempDir()}
		if err := os.WriteFile(filepath.Join(node.ScriptDirectory, c.file), []byte(c.content+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := node.read(shown("IDLE+DRAIN", drain.Prefix+c.reason))
		if diff := cmp.Diff(c.want, got.Claim); diff != "" || err != nil {
			t.Errorf("%q with %s: %v\n%s", c.reason, c.file, err, diff)
		}
	}
}
