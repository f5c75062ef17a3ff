//go:build kubernetes

package kubernetes

import (
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// The admission policy would refuse any write that lost another's taint, annotation or condition.
func (c *cluster) aSlowLinkTaintsItsNodeUntilItIsRepaired(t *testing.T) {
	n := c.newNode(t, "slow")
	n.check("no critical incident")
	harness.Must(t, n.is(untouched))

	loop := harness.StartCommand(t, n.drain("--every=100ms"))
	n.SetPort("rate", harness.HalfRate)
	n.await(drained)
	n.Reimage()
	n.check("still drained, because mlx4_0:1 runs at 20 Gb/s, and ran at 40")
	harness.Must(t, n.is(drained))
	n.SetPort("rate", harness.FullRate)
	n.await(returned)
	n.check("no critical incident") // It waits for the check that is under way.
	if code := loop.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("drain ended with %d", code)
	}

	want := map[string][]string{
		"Warning Drained":      {"drained: " + harness.Degraded},
		"Normal NoRDMAProblem": {"resumed, after " + harness.Degraded},
	}
	if diff := cmp.Diff(want, n.events()); diff != "" {
		t.Error(diff)
	}
}

func (c *cluster) aPersonsTaintStaysAndOneThatTheyRemoveIsForgotten(t *testing.T) {
	n := c.newNode(t, "person")
	n.patch(`{"spec": {"unschedulable": true}}`)
	n.SetPort("rate", harness.HalfRate)
	n.AwaitIncident("link_degraded", 1)
	n.check("drained: ")
	n.patch(`{"metadata": {"annotations": {"` + key + `": "card on order"}}}`)
	n.check("left alone")
	n.Reimage()
	n.check("no critical incident")
	harness.Must(t, n.is("NoSchedule annotated "+returned))

	n.patch(`{"spec": {"taints": null}}`)
	n.Reimage()
	n.check("no critical incident")
	harness.Must(t, n.is(returned))
}

func (c *cluster) tenNodesThatCheckAtOnceStayWithinTheLimit(t *testing.T) {
	var nodes []*node
	for i := range 10 {
		nodes = append(nodes, c.newNode(t, fmt.Sprint("r", i)))
	}
	// The cluster has more nodes than these, which a percentage must leave out.
	harness.Must(t, c.Do(http.MethodPatch, "/apis/apps/v1/namespaces/"+namespace+"/daemonsets/"+release+"/status",
		`{"status": {"desiredNumberScheduled": 10}}`, nil))
	flags := []string{"--daemonset=" + namespace + "/" + release, "--max-drained=30%"}
	count := func() map[string]int {
		standings := map[string]int{}
		for _, n := range nodes {
			standings[n.standing()]++
		}
		return standings
	}
	step := func(rate string, open float64, want map[string]int) {
		for _, n := range nodes {
			n.SetPort("rate", rate)
		}
		for _, n := range nodes {
			n.AwaitIncident("link_degraded", open)
		}
		var running sync.WaitGroup
		for _, n := range nodes {
			running.Go(func() { n.check("", flags...) })
		}
		running.Wait()
		if got := count(); got[drained]+got[heldBack]+got[returned] != len(nodes) || got[drained] > want[drained] {
			t.Fatalf("after one check the nodes are %v, and the limit is %d", got, want[drained])
		}
		// On a slow machine too many may have withdrawn. The next checks fill that room.
		for _, n := range nodes {
			n.check("", flags...)
		}
		if diff := cmp.Diff(want, count()); diff != "" {
			t.Fatal(diff)
		}
	}
	step(harness.HalfRate, 1, map[string]int{drained: 3, heldBack: 7})
	for _, n := range nodes {
		events := n.events()
		toldOnce := len(events) == 1 && len(events["Warning DrainLimitReached"]) == 1
		if n.standing() == heldBack && !toldOnce {
			t.Errorf("%s is held back, and has the events %q", n.Name, events)
		}
	}
	step(harness.FullRate, 0, map[string]int{returned: 10})
}
