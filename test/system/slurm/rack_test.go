//go:build slurm

package slurm

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func rackNames() (names []string) {
	for i := range 10 {
		names = append(names, fmt.Sprint("r", i))
	}
	return names
}

// checkAtOnce runs the health check on all nodes, and returns when the last has ended. slurmd runs none on these.
func (c *cluster) checkAtOnce(t *testing.T, nodes []*node, flags ...string) {
	var running sync.WaitGroup
	for _, n := range nodes {
		check := exec.Command(script(t, "health-check"), append(n.Identity(), flags...)...)
		check.Env = []string{"PATH=" + c.path("bin"), "SLURM_CONF=" + c.path("slurm.conf"), "SLURMD_NODENAME=" + n.Name}
		running.Go(func() {
			if output, err := check.CombinedOutput(); err != nil || strings.Contains(string(output), "error") {
				t.Errorf("%s: %v\n%s", n.Name, err, output)
			}
		})
	}
	running.Wait()
}

func (c *cluster) aLeafThatIsAwayTwiceDrainsNoMoreThanTheLimit(t *testing.T) {
	var nodes []*node
	for _, name := range rackNames() {
		n := c.newNode(t, name)
		n.Start()
		n.await(inService)
		nodes = append(nodes, n)
	}
	c.newNode(t, "cloud").await("idle~")
	commented := nodes[9]
	commented.update("Comment=on loan")
	want := func(drained, heldBack int) {
		t.Helper()
		listed := c.run(t, "sinfo", "--noheader", "--Node", "--partition=rack",
			"--Format=StateLong,Reason:40,Comment:200")
		held := fmt.Sprintf("ib_exporter: not drained, because --max-drained allows %d of the 10 nodes of partition rack",
			drained)
		if heldBack > 0 && commented.show("%E") == "none" {
			heldBack--
		}
		isRight := strings.Count("\n"+listed, "\ndrained") == drained && strings.Count(listed, held) == heldBack &&
			strings.Count(listed, "ib_exporter: ") == drained+heldBack && strings.Contains(listed, "on loan")
		if !isRight {
			t.Fatalf("want %d nodes drained, and %d more that say why they are not:\n%s", drained, heldBack, listed)
		}
	}
	for _, outage := range []struct {
		flags []string
		limit int
	}{{nil, 2}, {[]string{"--max-drained=40%"}, 4}} {
		for _, n := range nodes {
			n.unplug()
		}
		for _, n := range nodes {
			n.AwaitIncident("link_down", 1)
		}
		c.checkAtOnce(t, nodes, outage.flags...)
		states := c.run(t, "sinfo", "--Node", "--partition=rack", "--format=%T")
		if out := strings.Count(states, "drain"); out > outage.limit {
			t.Fatalf("%d nodes are out, and the limit is %d", out, outage.limit)
		}
		// On a slow machine too many may have withdrawn. The next checks fill that room.
		for i := range nodes {
			c.checkAtOnce(t, nodes[i:i+1], outage.flags...)
		}
		want(outage.limit, 10-outage.limit)
		for _, n := range nodes {
			n.plugIn()
		}
		for _, n := range nodes {
			n.AwaitIncident("link_down", 0)
		}
		c.checkAtOnce(t, nodes, outage.flags...)
		want(0, 0)
	}
	c.aCheckThatIsKilledLeavesNoExcess(t, nodes[0], nodes[1])
}

// The second node finds room, and dies with its exporter and its history once it has drained beside the first.
func (c *cluster) aCheckThatIsKilledLeavesNoExcess(t *testing.T, first, second *node) {
	for _, n := range []*node{first, second} {
		n.unplug()
		n.AwaitIncident("link_down", 1)
	}
	c.checkAtOnce(t, []*node{first}, "--max-drained=10%")
	tools := t.TempDir()
	// The first count comes too early to see the other drain, and the second kills the check.
	write(t, tools+"/sinfo", `#!/bin/sh
[ ! -e "$0.ran" ] || { kill -KILL $PPID; exit; }
: >"$0.ran"
/usr/bin/sinfo "$@" | sed 's/ib_exporter.*/none/'
`, 0o755)
	check := exec.Command(harness.Binary(t), append([]string{"drain", "slurm", "--max-drained=10%"}, second.Identity()...)...)
	check.Env = []string{"PATH=" + tools + ":/usr/bin", "SLURM_CONF=" + c.path("slurm.conf")}
	if output, err := check.CombinedOutput(); err == nil || !strings.HasPrefix(second.standing(), "drained") {
		t.Fatalf("the check was not killed after it had drained: %v\n%s", err, output)
	}
	second.Reimage()
	c.checkAtOnce(t, []*node{first, second}, "--max-drained=10%")
	first.await("drained ib_exporter: link_down")
	second.await(inService)
}
