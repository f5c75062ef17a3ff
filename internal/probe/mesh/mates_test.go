package mesh_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

// onLeaves is a cluster whose ports know their switches, not yet started.
func onLeaves(t *testing.T, machines, leafHosts int) *meshsim.Cluster {
	t.Helper()
	c := meshsim.New(meshsim.Options{
		Machines: machines, Rails: 1, LeafHosts: leafHosts, Seed: 1, Settings: mesh.DefaultSettings(), KnownSwitches: true, ShuffledNames: true,
	})
	t.Cleanup(c.Close)
	return c
}

func expectOneMateAndTwoOthers(t *testing.T, machines []*meshsim.Machine, mates int) {
	t.Helper()
	for _, m := range machines {
		view := m.Node.View()
		far := slices.DeleteFunc(slices.Clone(view.Paths), func(path probe.Path) bool { return path.Switch == path.PeerSwitch })
		if view.Ports[0].Mates != mates || len(view.Paths) != 3 || len(far) != 2 {
			t.Errorf("%s knows %d mates, and %d of its %d partners are on other switches", m.Name, view.Ports[0].Mates, len(far), len(view.Paths))
		}
	}
}

func TestTwentyPortsFindTheirMatesWithinHalfAMinute(t *testing.T) {
	c := onLeaves(t, 20, 5)
	c.Start()
	c.Run(30 * time.Second)
	for _, m := range c.Hosts {
		view := m.Node.View()
		expect(t, "mates", view.Ports[0].Mates, 4)
		expect(t, "one is a partner", slices.ContainsFunc(view.Paths, func(path probe.Path) bool { return path.Switch == path.PeerSwitch }), true)
	}
	c.Run(2 * time.Minute)
	expectOneMateAndTwoOthers(t, c.Hosts, 4)
}

func TestIntroductionsLeaveGreetingsForPartnersAtAShortInterval(t *testing.T) {
	c := onLeaves(t, 20, 5)
	c.Settings.Interval, c.Settings.LatencyInterval = 8*time.Second, 4*time.Second
	c.Start()
	c.Run(time.Minute)
	expectOneMateAndTwoOthers(t, c.Hosts, 4)
}

func TestAPortThatMovesFindsItsNewMates(t *testing.T) {
	c := onLeaves(t, 20, 5)
	c.Start()
	c.Run(2 * interval)
	for i, leaf := range map[int]int{0: 1, 5: 0} {
		c.Hosts[i].ChangePorts(func(ports []engine.Port) []engine.Port {
			ports[0].Switch.Measured = meshsim.LeafName(leaf)
			return ports
		})
	}
	c.Run(8 * interval)
	expectOneMateAndTwoOthers(t, c.Hosts, 4)
}

func TestMatesKeepScheduledProbesWithinAFifthOfAPercent(t *testing.T) {
	for _, leafHosts := range []int{8, 20, 38} {
		c := onLeaves(t, 40, leafHosts)
		c.Start()
		c.Run(interval + 2*time.Minute)
		for _, m := range c.Hosts {
			m.Links[0].PortTime = meshsim.PortTime{}
		}
		const window = 4 * interval
		c.Run(window)
		var most meshsim.PortTime
		for _, m := range c.Hosts {
			most.Streamed, most.InBursts = max(most.Streamed, m.Links[0].Streamed), max(most.InBursts, m.Links[0].InBursts)
		}
		t.Logf("%d a leaf: bandwidth probes %.3f%%, bursts %.4f%%", leafHosts, 100*most.Streamed.Seconds()/window.Seconds(), 100*most.InBursts.Seconds()/window.Seconds())
		expect(t, "within the limit", most.Streamed <= window/500, true)
	}
}

func TestAnIntroductionCannotAimANodeOutsideItsList(t *testing.T) {
	c := onLeaves(t, 12, 4)
	unlisted := c.Hosts[0]
	c.List(c.Addresses()[1:])
	c.Start()
	c.Run(5 * time.Second)
	for _, m := range c.Hosts[2:] { // All but one of them know it, and so introduce it.
		m.Node.SetPeers(roster.New(c.Addresses()))
	}
	c.Run(2 * interval)
	c.Hosts[1].Node.Hello(peer.Hello{Entry: unlisted.Address, Rail: "mlx5_0:1", Retest: probe.Latency})
	expect(t, "mates of one that lists it", c.Hosts[2].Node.View().Ports[0].Mates, 3)
	expect(t, "mates of the one that does not", c.Hosts[1].Node.View().Ports[0].Mates, 2)
	expect(t, "it is called", slices.Contains(peersOf(c.Hosts[1]), unlisted.Name), false)
}

func TestBurstsStayUnderAHundredthOfAPercentOnASlowLink(t *testing.T) {
	c := onLeaves(t, 4, 4)
	for _, m := range c.Hosts {
		m.ChangePorts(func(ports []engine.Port) []engine.Port { ports[0].Ceiling = 125e6; return ports })
		m.Inhibit = true
	}
	c.Start()
	const window = 3 * time.Hour
	c.Run(window)
	for _, m := range c.Hosts {
		if took := m.Links[0].InBursts; took > window/10_000 || took < window/100_000 {
			t.Errorf("bursts had %s's port for %s", m.Name, took)
		}
	}
}

func TestBurstsCanBeTurnedOff(t *testing.T) {
	c := onLeaves(t, 4, 4)
	c.Hosts[1].ChangePorts(func(ports []engine.Port) []engine.Port { ports[0].LatencyOnly = true; return ports })
	for i, m := range c.Hosts {
		c.Settings.BurstSize = min(i, 1) * engine.DefaultBurst
		m.Start()
	}
	c.Run(interval)
	for i, m := range c.Hosts {
		expect(t, m.Name+" took part in bursts", m.Links[0].InBursts > 0, i > 1)
	}
}

func TestABurstWarnsOnlyWhereAJobLeavesGapsAndNeverPages(t *testing.T) {
	c := onLeaves(t, 12, 12)
	for i, m := range c.Hosts {
		m.BeginJob(meshsim.Job{ID: i / 4, Duty: []float64{0.5, 0.5, 1}[i/4]})
	}
	c.Hosts[0].Links[0].Fault, c.Hosts[1].Links[0].Fault = meshsim.HalfSpeed, meshsim.DropsLargePackets
	c.Start()
	expectList(t, "blamed", everBlamed(c, time.Hour), c.Hosts[0].Name+" mlx5_0 probe_slow")

	c.Hosts[0].Start()
	c.Run(2 * time.Hour)
	expectList(t, "blamed long after a restart", blamed(c), c.Hosts[0].Name+" mlx5_0 probe_slow")
	c.Hosts[0].Links[0].Fault = meshsim.Sound
	c.Run(interval)
	expectList(t, "blamed after a repair in the job", blamed(c))
}

func TestBlameOutlivesARestartForAsLongAsAJobHidesThePort(t *testing.T) {
	c := onLeaves(t, 6, 6)
	faulty := c.Hosts[2]
	faulty.Links[0].Fault = meshsim.SlowWhenSustained
	c.Start()
	c.Run(interval + 10*time.Minute) // A new rail is first watched for spells.
	faulty.BeginJob(meshsim.Job{Duty: 0.5})
	faulty.Start()
	c.Run(6 * interval)
	expectList(t, "blamed", blamed(c), faulty.Name+" mlx5_0 probe_slow")
}
