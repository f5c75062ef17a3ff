package mesh_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

// idleFor ends a machine's job, which starts a round, and gives it another after a while.
func idleFor(c *meshsim.Cluster, m *meshsim.Machine, d time.Duration) (blames []string) {
	m.EndJob()
	blames = everBlamed(c, d)
	m.BeginJob(meshsim.Job{Duty: 1, Prolog: true})
	return blames
}

// Between them nobody saw the port, so they may be two spells of congestion.
func TestTwoSlowMomentsAreNoLastingFault(t *testing.T) {
	c := settled(t, 20, 1)
	m := c.Hosts[9]
	m.BeginJob(meshsim.Job{Duty: 1, Prolog: true})
	c.Run(time.Minute)
	m.Links[0].Fault = meshsim.SlowWhenSustained
	for range 2 {
		expectList(t, "blamed in a gap between jobs", idleFor(c, m, 5*time.Minute))
		c.Run(interval)
	}
	expectList(t, "blamed once it stays idle", idleFor(c, m, interval), "gpu10 mlx5_0 probe_slow")
}

func TestASlowPathThatAJobKeptFromItsRetestsLapses(t *testing.T) {
	for duty, want := range map[float64]bool{1: false, 0.5: true} {
		c := settled(t, 2, 1)
		m := c.Hosts[0]
		m.BeginJob(meshsim.Job{Duty: 1, Prolog: true})
		c.Run(time.Minute)
		m.Links[0].Fault = meshsim.HalfSpeed
		idleFor(c, m, 2*time.Minute)
		m.BeginJob(meshsim.Job{Duty: duty, Prolog: true})
		expect(t, "bad as the job begins", pathTo(t, m, c.Hosts[1]).Bad, true)
		c.Run(24 * time.Minute)
		expect(t, "bad later, which takes pauses in which bursts can show it", pathTo(t, m, c.Hosts[1]).Bad, want)
	}
}

func TestAPortsBandwidthIsConfirmedByThreeRounds(t *testing.T) {
	c := settled(t, 8, 1)
	c.Run(interval)
	expect(t, "confirmed after two", c.Hosts[0].Node.View().Ports[0].ConfirmedWrite > 0, false)
	c.Run(interval)
	expect(t, "confirmed after three", c.Hosts[0].Node.View().Ports[0].ConfirmedWrite > 0, true)
}

func TestOneLostProbeLeavesASlowPathSlow(t *testing.T) {
	c := settled(t, 2, 1)
	link := &c.Hosts[0].Links[0]
	link.Fault = meshsim.HalfSpeed
	c.Run(2 * interval)
	link.Fault = meshsim.Dead
	for failures := range uint64(3) {
		for count(c.Hosts[0], probe.Latency, probe.Unreachable) < failures {
			c.Run(time.Second)
		}
		path := pathTo(t, c.Hosts[0], c.Hosts[1])
		expect(t, "bad", path.Bad, true)
		expect(t, fmt.Sprint("dead after failures: ", failures), path.Dead(), failures == 2)
	}
}

func TestAPortThatWasSlowAsItsJobBeganIsBlamedWhenItDies(t *testing.T) {
	c := settled(t, 20, 1)
	m := c.Hosts[9]
	m.Links[0].Fault = meshsim.Laggy
	c.Run(2 * time.Minute)
	m.BeginJob(meshsim.Job{Duty: 1, Prolog: true})
	m.Links[0].Fault = meshsim.Sound
	c.Run(5 * time.Minute)
	m.Links[0].Fault = meshsim.Dead
	c.Run(5 * time.Minute)
	expectList(t, "blamed", blamed(c), "gpu10 mlx5_0 probe_unreachable")
}

func TestAPortThatRestartsGainsNoFifthCaller(t *testing.T) {
	c := meshsim.New(meshsim.Options{Machines: 64, Rails: 1, LeafHosts: 16, Seed: 1, KnownSwitches: true, ShuffledNames: true, Settings: mesh.DefaultSettings()})
	t.Cleanup(c.Close)
	c.Start()
	c.Run(interval)
	for _, m := range c.Hosts {
		c.After(c.Within(interval), m.Start)
	}
	c.Run(2 * interval)
	for _, m := range c.Hosts {
		if callers := m.Node.View().Ports[0].Callers; callers > 4 {
			t.Errorf("%s has %d callers", m.Name, callers)
		}
	}
}

func TestAPathSaysHowLongItHasBeenBad(t *testing.T) {
	c := settled(t, 2, 1)
	link := &c.Hosts[0].Links[0]
	path := func() probe.Path { return pathTo(t, c.Hosts[0], c.Hosts[1]) }
	for range 2 {
		link.Fault = meshsim.HalfSpeed
		for !path().Bad {
			c.Run(time.Second)
		}
		c.Run(2 * interval)
		expect(t, "while it is slow", path().BadFor.Truncate(time.Minute), 2*interval)
		link.Fault = meshsim.Sound
		c.Run(2 * interval)
		expect(t, "after the repair", path().BadFor, 0)
	}
}

func TestAPortThatIsSlowFromTheRailsFirstStartIsBlamedAfterOneSpell(t *testing.T) {
	for seed := range uint64(4) {
		c := meshsim.New(meshsim.Options{Machines: 12, Rails: 1, Seed: seed, KnownSwitches: true, Settings: mesh.DefaultSettings()})
		t.Cleanup(c.Close)
		c.Hosts[3].Links[0].Fault = meshsim.HalfSpeed
		c.Start()
		expectList(t, "blamed while it may be a spell", everBlamed(c, 5*time.Minute))
		expectList(t, "blamed", everBlamed(c, 3*time.Minute+30*time.Second), "gpu4 mlx5_0 probe_slow")
	}
}

func TestBusyPortsBehindSlowUplinksClearEachOtherWithBursts(t *testing.T) {
	c := meshsim.New(meshsim.Options{Machines: 96, Rails: 1, LeafHosts: 8, Seed: 1, ShuffledNames: true, Settings: mesh.DefaultSettings()})
	t.Cleanup(c.Close)
	c.Start()
	c.Run(interval)
	for _, m := range c.Hosts[8:16] {
		m.BeginJob(meshsim.Job{Duty: 0.6})
	}
	c.Fabric[0].Uplinks = map[int]meshsim.Fault{1: meshsim.HalfSpeed}
	expectList(t, "blamed", everBlamed(c, 2*interval))
}

func TestAProbeThatWasNeverSentIsNotListedAsRefused(t *testing.T) {
	c := settled(t, 2, 1)
	caller, called := c.Hosts[0], c.Hosts[1]
	called.Stop()
	c.Run(interval)
	for pathTo(t, caller, called).Latency.NextTry.Sub(caller.Node.View().Time) < 4*time.Minute {
		c.Run(time.Second)
	}
	latest := caller.Node.View().Recent[0].Time
	c.Run(3 * time.Minute)
	expect(t, "the latest row", caller.Node.View().Recent[0].Time, latest)
	called.Start()
	c.Run(2 * time.Minute)
	expect(t, "a next try once the peer is back", pathTo(t, caller, called).Latency.NextTry.IsZero(), true)
}
