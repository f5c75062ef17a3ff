package mesh_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func TestScheduledProbesTakeAFifthOfAPercentAtMost(t *testing.T) {
	c := settled(t, 24, 8)
	c.Run(interval)
	for _, m := range c.Hosts {
		clear(m.Links)
	}
	const window = 4 * interval
	c.Run(window)
	var streamed, pinged time.Duration
	for _, m := range c.Hosts {
		expect(t, m.Name+"'s sessions at the same time as another", m.Collisions, 0)
		for _, link := range m.Links {
			streamed, pinged = max(streamed, link.Streamed), max(pinged, link.Pinged)
		}
	}
	t.Logf("busiest port: bandwidth probes %.3f%% of the time, latency probes %.3f%%", 100*streamed.Seconds()/window.Seconds(), 100*pinged.Seconds()/window.Seconds())
	if streamed > window/500 || streamed < window/700 {
		t.Errorf("bandwidth probes had a port for %s of %s", streamed, window)
	}
}

func TestEitherEndYieldsToAJob(t *testing.T) {
	for reason, job := range map[probe.Reason]func(m *meshsim.Machine, on bool){
		probe.Inhibited: func(m *meshsim.Machine, on bool) { m.Inhibit = on },
		probe.Busy: func(m *meshsim.Machine, on bool) {
			if m.SetTraffic(0); on {
				beginJob(m)
			}
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			c := newCluster(t, 2, 1)
			working, idle := c.Hosts[0], c.Hosts[1]
			job(working, true)
			c.Start()
			c.Run(3 * interval)
			expect(t, "time in bandwidth probes", working.Links[0].Streamed, 0)
			for _, path := range []struct{ from, to *meshsim.Machine }{{working, idle}, {idle, working}} {
				view := pathTo(t, path.from, path.to)
				expect(t, "skipped for the job", count(path.from, probe.Bandwidth, reason) >= 3, true)
				expect(t, "a skip counts as a run", view.Bandwidth.LastRun.IsZero(), true)
				expect(t, "latency goes on", view.Latency.Succeeded(), true)
				expect(t, "the path is bad", view.Bad, false)
			}
			port := working.Node.View().Ports[0]
			expect(t, "its turns go on", working.Node.View().Time.Sub(port.Bandwidth.Attempted) <= interval, true)

			job(working, false)
			c.Run(80 * time.Second)
			expect(t, "it probes on falling idle", pathTo(t, working, idle).Bandwidth.Succeeded(), true)
			expect(t, "its caller makes up for the skip", pathTo(t, idle, working).Bandwidth.Succeeded(), true)
		})
	}
}

func TestLightTrafficAndOwnProbesAreNotBusy(t *testing.T) {
	c := settled(t, 4, 1)
	c.Hosts[0].SetTraffic(9000)
	c.Run(3 * interval)
	expect(t, "skips", count(c.Hosts[0], probe.Bandwidth, probe.Busy)+count(c.Hosts[0], probe.Bandwidth, probe.Overlapped), 0)
	c.Hosts[0].SetTraffic(20_000)
	c.Run(time.Minute)
	expect(t, "busy at twice the limit", c.Hosts[0].Node.View().Ports[0].Busy, true)
}

func TestABusyPortStaysBusyWhileItsLatencyProbesStall(t *testing.T) {
	c := newCluster(t, 4, 1)
	c.Settings.LatencyInterval = time.Second
	beginJob(c.Hosts[0])
	c.Hosts[0].Links[0].Fault = meshsim.Dead
	c.Start()
	expectList(t, "blamed under load", everBlamed(c, 2*interval), "gpu1 mlx5_0 probe_unreachable")
	expect(t, "bandwidth probes in the job", c.Hosts[0].Intrusions, 0)
	expect(t, "its paths are bad", pathTo(t, c.Hosts[0], c.Hosts[1]).Bad, true)

	c.Hosts[0].Links[0].Fault = meshsim.Sound
	c.Run(time.Minute)
	expect(t, "its paths are bad after repair, still under load", pathTo(t, c.Hosts[0], c.Hosts[1]).Bad, false)
}

func TestAResultThatAJobOverlapsIsDiscarded(t *testing.T) {
	for end := range 2 {
		c := newCluster(t, 2, 1)
		c.Start()
		for c.Hosts[0].Links[0].Streamed == 0 {
			c.Run(10 * time.Millisecond)
		}
		beginJob(c.Hosts[end])
		c.Run(time.Minute)
		expect(t, "overlapped", count(c.Hosts[0], probe.Bandwidth, probe.Overlapped)+count(c.Hosts[1], probe.Bandwidth, probe.Overlapped), 1)
		for i, m := range c.Hosts {
			expect(t, "a result was kept", pathTo(t, m, c.Hosts[1-i]).Bandwidth.LastRun.IsZero(), true)
		}
	}
}

func TestShortJobsDoNotMultiplyRounds(t *testing.T) {
	c := settled(t, 2, 1)
	for range 120 {
		c.Hosts[0].Inhibit = true
		c.Run(15 * time.Second)
		c.Hosts[0].Inhibit = false
		c.Run(15 * time.Second)
	}
	if runs := count(c.Hosts[0], probe.Bandwidth, ""); runs < 4 || runs > 16 {
		t.Errorf("%d bandwidth probes in an hour of 120 jobs", runs)
	}
}

func TestStandInsMeasureAPortWhosePartnersAreBusy(t *testing.T) {
	c := newCluster(t, 40, 1)
	for _, m := range c.Hosts {
		m.Inhibit = true
	}
	c.Start()
	c.Run(2 * time.Minute)
	lone := c.Hosts[0]
	partners := peersOf(lone)
	for _, m := range c.Hosts {
		if m.Name != partners[0] && m.Name != partners[1] && m.Name != partners[2] && (m == lone || m.Index > 35) {
			m.Inhibit = false
		}
	}
	c.Run(time.Minute)
	expect(t, "its capacity is measured", lone.Node.View().Ports[0].BestWrite > 40e9, true)
	expectList(t, "paths", peersOf(lone), partners...)
}

func TestALatencyOnlyPortTakesNoBandwidthProbe(t *testing.T) {
	c := newCluster(t, 3, 1)
	c.Hosts[0].ChangePorts(func(ports []engine.Port) []engine.Port { ports[0].LatencyOnly = true; return ports })
	c.Start()
	c.Run(2 * interval)
	expect(t, "time in bandwidth probes", c.Hosts[0].Links[0].Streamed, 0)
	expect(t, "its latency", pathTo(t, c.Hosts[0], c.Hosts[1]).Latency.Grade, probe.GradeGood)
	expect(t, "its caller's latency", pathTo(t, c.Hosts[1], c.Hosts[0]).Latency.Grade, probe.GradeGood)
	expect(t, "its caller's reason", pathTo(t, c.Hosts[1], c.Hosts[0]).Bandwidth.Reason, probe.Disabled)
}

// Each of these paces asks for more probes than there is time for.
func TestNeitherKindStarvesTheOther(t *testing.T) {
	for _, pace := range []struct{ bandwidth, latency time.Duration }{
		{1500 * time.Millisecond, 1500 * time.Millisecond},
		{300 * time.Millisecond, 50 * time.Millisecond},
		{100 * time.Millisecond, 5 * time.Second},
	} {
		c := newCluster(t, 3, 1)
		c.Settings.Interval, c.Settings.LatencyInterval, c.LatencyTakes = pace.bandwidth, pace.latency, 600*time.Millisecond
		c.Start()
		c.Run(time.Minute)
		measured := map[string]map[time.Time]bool{}
		for range 300 {
			c.Run(time.Second)
			for _, path := range c.Hosts[0].Node.View().Paths {
				for kind, latest := range map[probe.Kind]probe.PathResult{probe.Bandwidth: path.Bandwidth, probe.Latency: path.Latency} {
					name := fmt.Sprint(kind, " to ", path.Peer)
					if measured[name] == nil {
						measured[name] = map[time.Time]bool{}
					}
					measured[name][latest.LastSuccess] = true
				}
			}
		}
		expect(t, "paths and kinds", len(measured), 4)
		for name, times := range measured {
			if len(times) < 12 {
				t.Errorf("at %v, %s was measured %d times in five minutes", pace, name, len(times))
			}
		}
	}
}
