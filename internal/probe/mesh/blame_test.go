package mesh_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func TestOnlyTheFaultyPortIsBlamedUntilItIsRepaired(t *testing.T) {
	faults := []struct {
		name    string
		fault   meshsim.Fault
		problem string
	}{
		{"half speed", meshsim.HalfSpeed, "probe_slow"},
		{"dead", meshsim.Dead, "probe_unreachable"},
		{"slow to answer", meshsim.SlowToAnswer, "probe_slow"},
		{"laggy", meshsim.Laggy, "probe_slow"},
	}
	for _, test := range faults {
		for _, where := range []struct{ machines, index int }{{3, 1}, {4, 0}, {4, 3}, {20, 9}} {
			t.Run(fmt.Sprintf("%s/%d of %d", test.name, where.index+1, where.machines), func(t *testing.T) {
				c := settled(t, where.machines, 2)
				faulty := c.Hosts[where.index]
				faulty.Links[1].Fault = test.fault
				want := faulty.Name + " mlx5_1 " + test.problem
				expectList(t, "blamed within two intervals", everBlamed(c, 2*interval), want)
				for range 3 * interval / time.Minute {
					c.Run(time.Minute)
					expectList(t, "blamed from then on", blamed(c), want)
				}
				faulty.Links[1].Fault = meshsim.Sound
				c.Run(interval + time.Minute)
				expectList(t, "blamed after repair", blamed(c))
			})
		}
	}
}

func TestNearbyPeersThatAreBothFaultyAreBothBlamed(t *testing.T) {
	c := settled(t, 20, 1)
	c.Hosts[4].Links[0].Fault, c.Hosts[5].Links[0].Fault = meshsim.HalfSpeed, meshsim.Dead
	expectList(t, "blamed", everBlamed(c, 2*interval), "gpu5 mlx5_0 probe_slow", "gpu6 mlx5_0 probe_unreachable")
}

func TestANodeThatListsOnlyOthersIsBlamedToo(t *testing.T) {
	c := settled(t, 4, 1)
	for i, m := range c.Hosts {
		m.Start()
		m.Node.SetPeers(roster.New(slices.Delete(c.Addresses(), i, i+1)))
	}
	c.Hosts[1].Links[0].Fault = meshsim.SlowToAnswer
	expectList(t, "blamed", everBlamed(c, 2*interval), "gpu2 mlx5_0 probe_slow")
}

func TestTooLittleEvidenceMarksPathsAndBlamesNoPort(t *testing.T) {
	leaf := func(fault meshsim.Fault) map[int]meshsim.Fault { return map[int]meshsim.Fault{1: fault} }
	for name, rail := range map[string]meshsim.Rail{
		"slow rail":    {Whole: meshsim.HalfSpeed},
		"dead rail":    {Whole: meshsim.Dead},
		"slow leaf":    {Leaves: leaf(meshsim.HalfSpeed)},
		"slow uplinks": {Uplinks: leaf(meshsim.HalfSpeed)},
		"dead uplinks": {Uplinks: leaf(meshsim.Dead)},
		"slow spines":  {Spines: map[int]meshsim.Fault{0: meshsim.HalfSpeed, 1: meshsim.HalfSpeed, 2: meshsim.HalfSpeed, 3: meshsim.HalfSpeed}},
	} {
		t.Run(name, func(t *testing.T) {
			c := settled(t, 3*meshsim.LeafHosts, 1)
			c.Fabric[0] = rail
			expectList(t, "blamed", everBlamed(c, 2*interval))
			expect(t, "paths are marked", slices.ContainsFunc(c.Hosts, func(m *meshsim.Machine) bool { return m.Node.View().Paths[0].Bad }), true)
			c.Fabric[0] = meshsim.Rail{}
			expectList(t, "blamed as it recovers", everBlamed(c, interval))
		})
	}
	t.Run("two nodes", func(t *testing.T) {
		c := settled(t, 2, 1)
		c.Hosts[0].Links[0].Fault = meshsim.HalfSpeed
		expectList(t, "blamed", everBlamed(c, 4*interval))
		expect(t, "the path is marked", pathTo(t, c.Hosts[1], c.Hosts[0]).Bad, true)
	})
}

func TestFaultsThatComeAndGo(t *testing.T) {
	t.Run("a port is blamed until it is repaired, through a restart", func(t *testing.T) {
		c := settled(t, 12, 1)
		faulty := c.Hosts[3]
		faulty.Links[0].Fault = meshsim.Flickering
		c.Run(6 * time.Hour)
		faulty.Start()
		for range 60 {
			c.Run(time.Minute)
			expectList(t, "blamed", blamed(c), "gpu4 mlx5_0 probe_slow")
		}
		faulty.Links[0].Fault = meshsim.Sound
		c.Run(2 * time.Hour)
		expectList(t, "blamed after repair", blamed(c))
	})
	t.Run("bursts blame a port in a job only if it has mates", func(t *testing.T) {
		for known, want := range map[bool][]string{true: {"gpu4 mlx5_0 probe_slow"}, false: nil} {
			c := meshsim.New(meshsim.Options{Machines: 12, Rails: 1, Settings: mesh.DefaultSettings(), KnownSwitches: known})
			t.Cleanup(c.Close)
			c.Start()
			c.Run(2 * time.Minute)
			c.Hosts[3].BeginJob(meshsim.Job{Duty: 0.3, Prolog: true})
			c.Run(time.Minute)
			c.Hosts[3].Links[0].Fault = meshsim.Flickering
			expectList(t, "blamed", everBlamed(c, 6*time.Hour), want...)
		}
	})
	t.Run("a rail blames no port", func(t *testing.T) {
		c := settled(t, 40, 1)
		for range 8 {
			c.Fabric[0].Whole = meshsim.HalfSpeed
			expectList(t, "blamed", everBlamed(c, c.Within(interval)))
			c.Fabric[0].Whole = meshsim.Sound
			expectList(t, "blamed", everBlamed(c, interval+c.Within(interval)))
		}
	})
}

func threeLeaves(t *testing.T, switchHosts int) *meshsim.Cluster {
	t.Helper()
	c := newCluster(t, 3*meshsim.LeafHosts, 1)
	c.Settings.SwitchHosts = switchHosts
	c.Start()
	c.Run(2 * time.Minute)
	return c
}

// fillSecondLeaf starts jobs on all its machines but gpu48.
func fillSecondLeaf(c *meshsim.Cluster) {
	for _, m := range c.Hosts {
		m.Inhibit = m.Leaf() == 1 && m.Name != "gpu48"
	}
}

// No bandwidth probe can tell these uplinks from gpu48's cable.
func TestTheOnlyIdleNodeBehindNewlySlowUplinks(t *testing.T) {
	for switchHosts, want := range map[int][]string{0: {"gpu48 mlx5_0 probe_slow"}, meshsim.LeafHosts: nil} {
		c := threeLeaves(t, switchHosts)
		fillSecondLeaf(c)
		c.Fabric[0].Uplinks = map[int]meshsim.Fault{1: meshsim.HalfSpeed}
		expectList(t, fmt.Sprint("blamed with SwitchHosts ", switchHosts), everBlamed(c, 2*interval), want...)
	}
}

func TestSwitchHostsRuleOutTheSwitch(t *testing.T) {
	for switchHosts, want := range map[int]problem.Severity{0: problem.Warning, 4: problem.Critical} {
		for _, index := range []int{0, 5, 11} {
			c := newCluster(t, 12, 1)
			c.Settings.SwitchHosts = switchHosts
			c.Start()
			c.Run(2 * time.Minute)
			faulty := c.Hosts[index]
			faulty.Links[0].Fault = meshsim.Dead
			expectList(t, "blamed", everBlamed(c, 5*time.Minute), faulty.Name+" mlx5_0 probe_unreachable")
			for _, blame := range faulty.Node.Blames() {
				expect(t, "severity", blame.Severity(), want)
			}
		}
	}
}

func TestBusyNearbyPeersReportTroubleOnTheirSwitch(t *testing.T) {
	t.Run("they remember that it was slow", func(t *testing.T) {
		c := threeLeaves(t, 0)
		c.Fabric[0].Uplinks = map[int]meshsim.Fault{1: meshsim.HalfSpeed}
		c.Run(2 * interval)
		fillSecondLeaf(c)
		expectList(t, "blamed", everBlamed(c, 4*interval))
	})
	t.Run("their latency probes fail", func(t *testing.T) {
		c := threeLeaves(t, 0)
		fillSecondLeaf(c)
		c.Fabric[0].Uplinks = map[int]meshsim.Fault{1: meshsim.Dead}
		expectList(t, "blamed", everBlamed(c, 2*interval))
	})
}

func TestBlameOutlastsAJobButNotARepair(t *testing.T) {
	c := settled(t, 6, 1)
	faulty := c.Hosts[2]
	faulty.Links[0].Fault = meshsim.Dead
	c.Run(2 * interval)
	beginJob(faulty)
	c.Run(8 * interval)
	expectList(t, "blamed in the job", blamed(c), "gpu3 mlx5_0 probe_unreachable")
	faulty.Links[0].Fault = meshsim.Sound
	c.Run(time.Minute)
	expectList(t, "blamed once latency probes pass", blamed(c))
}

func TestBlameLapsesWithoutPeers(t *testing.T) {
	c := settled(t, 4, 1)
	c.Hosts[0].Links[0].Fault = meshsim.HalfSpeed
	expectList(t, "blamed", everBlamed(c, 2*interval), "gpu1 mlx5_0 probe_slow")
	for _, m := range c.Hosts[1:] {
		m.Stop()
	}
	c.Run(3*interval + time.Minute)
	expectList(t, "blamed with no evidence left", blamed(c))
	beginJob(c.Hosts[0])
	expectList(t, "blamed again when a job begins", everBlamed(c, time.Minute))
}

func TestAnInvitationCannotAimANodeBeyondItsNearbyPeers(t *testing.T) {
	c := settled(t, 100, 1)
	asked := c.Hosts[0]
	for _, test := range []struct {
		entry  string
		probes uint64
	}{{"elsewhere:19316", 0}, {"gpu100:19316", 0}, {"gpu2:19316", 1}} {
		before := count(asked, probe.Bandwidth, "")
		asked.Node.Hello(peer.Hello{Instance: "other", Entry: test.entry, Rail: "mlx5_0:1", Retest: probe.Bandwidth})
		c.Run(20 * time.Second)
		expect(t, "probes for "+test.entry, count(asked, probe.Bandwidth, "")-before, test.probes)
	}
	expect(t, "calls to anyone unlisted", count(asked, probe.Bandwidth, probe.PeerDown), 0)
}
