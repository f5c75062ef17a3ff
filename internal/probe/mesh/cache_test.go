package mesh_test

import (
	"math"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func TestAFailureWithdrawsValuesUntilThePathRecovers(t *testing.T) {
	for reason, breakIt := range map[probe.Reason]func(*meshsim.Machine){
		probe.Unreachable: func(m *meshsim.Machine) { m.Links[0].Fault = meshsim.Dead },
		probe.PeerDown:    (*meshsim.Machine).Stop,
	} {
		t.Run(string(reason), func(t *testing.T) {
			c := settled(t, 2, 1)
			near, far := c.Hosts[0], c.Hosts[1]
			breakIt(far)
			c.Run(interval + 2*time.Minute)
			path := pathTo(t, near, far)
			expect(t, "bandwidth", path.Bandwidth.Result, probe.Result{})
			expect(t, "latency", path.Latency.Result, probe.Result{})
			expect(t, "best bandwidth", near.Node.View().Ports[0].BestWrite, 0)
			expect(t, "success", path.Bandwidth.Succeeded() || path.Latency.Succeeded(), false)
			expect(t, "the last success is kept", path.Bandwidth.LastSuccess.IsZero(), false)
			expect(t, "reason", path.Bandwidth.Reason, reason)
			expect(t, "bad", path.Bad, reason == probe.Unreachable)

			if far.Links[0].Fault = meshsim.Sound; far.Node == nil {
				far.Start()
			}
			c.Run(time.Minute)
			path = pathTo(t, near, far)
			expect(t, "success within a minute of repair", path.Bandwidth.Succeeded() && path.Latency.Succeeded(), true)
			expect(t, "bad after repair", path.Bad, false)
		})
	}
}

func TestASlowResultIsASuccessAndBadTheSecondTime(t *testing.T) {
	c := settled(t, 2, 1)
	c.Hosts[1].Links[0].Fault = meshsim.HalfSpeed
	path := pathTo(t, c.Hosts[0], c.Hosts[1])
	for ; path.Bandwidth.Grade != probe.GradeSlow && c.Elapsed() < 2*interval; path = pathTo(t, c.Hosts[0], c.Hosts[1]) {
		c.Run(100 * time.Millisecond)
	}
	expect(t, "success", path.Bandwidth.Succeeded(), true)
	expect(t, "bad at once", path.Bad, false)
	expect(t, "the threshold is 60% of the usual 95%", math.Abs(path.Limits.MinBandwidth/(0.6*0.95*50e9)-1) < 0.03, true)
	c.Run(2 * time.Minute)
	expect(t, "bad after the retest", pathTo(t, c.Hosts[0], c.Hosts[1]).Bad, true)
}

func TestValuesLastAWeekWhileProbesAreSkipped(t *testing.T) {
	c := newCluster(t, 2, 1)
	c.Settings.LatencyInterval, c.Settings.Poll = 10*time.Minute, time.Minute
	c.Start()
	c.Run(3 * time.Minute)
	c.Hosts[1].Inhibit = true
	for _, want := range []struct {
		after time.Duration
		kept  bool
	}{{167 * time.Hour, true}, {2 * time.Hour, false}} {
		c.Run(want.after)
		for i, m := range c.Hosts {
			path := pathTo(t, m, c.Hosts[1-i])
			expect(t, "bandwidth is kept", path.Bandwidth.Result.Write.BytesPerSecond > 0, want.kept)
			expect(t, "the best is kept", m.Node.View().Ports[0].BestWrite > 0, want.kept)
			expect(t, "success", path.Bandwidth.Succeeded(), true)
		}
	}
}

func TestValuesExpireWhenNothingReplacesThem(t *testing.T) {
	c := settled(t, 2, 1)
	node := c.Hosts[0].Node
	c.Hosts[0].Stop()
	c.Run(2 * interval)
	expect(t, "bandwidth after two intervals", node.View().Paths[0].Bandwidth.Result == probe.Result{}, false)
	expect(t, "latency", node.View().Paths[0].Latency.Result, probe.Result{})
	c.Run(interval)
	expect(t, "bandwidth after three", node.View().Paths[0].Bandwidth.Result, probe.Result{})
	expect(t, "best", node.View().Ports[0].BestWrite, 0)
}

func TestARateChangeWithdrawsValuesAtBothEnds(t *testing.T) {
	c := settled(t, 4, 1)
	changed, other := c.Hosts[0], c.Hosts[1]
	changed.Inhibit = true
	changed.ChangePorts(func(ports []engine.Port) []engine.Port {
		ports[0].Rate = link.NewRate(1, link.NDR)
		ports[0].Ceiling = ports[0].Rate.BytesPerSecond()
		return ports
	})
	expect(t, "a look changes nothing", pathTo(t, changed, other).Bandwidth.Succeeded() && changed.Node.View().Ports[0].BestWrite > 0, true)
	c.Run(5 * time.Second)
	expect(t, "its own, at its next poll", pathTo(t, changed, other).Bandwidth.Result, probe.Result{})
	expect(t, "its best", changed.Node.View().Ports[0].BestWrite, 0)
	c.Run(time.Minute)
	expect(t, "its caller's", pathTo(t, other, changed).Bandwidth.Result, probe.Result{})

	changed.Inhibit = false
	expectList(t, "blamed for running at its new rate", everBlamed(c, 2*interval))
	path := pathTo(t, other, changed)
	expect(t, "ceiling", path.Ceiling, 12.5e9)
	expect(t, "grade", path.Bandwidth.Grade, probe.GradeGood)
}
