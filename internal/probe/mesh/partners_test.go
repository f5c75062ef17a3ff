package mesh_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func expectThreeEachWay(t *testing.T, machines []*meshsim.Machine) {
	t.Helper()
	for _, m := range machines {
		for _, port := range m.Node.View().Ports {
			if port.Partners != 3 || port.Callers != 3 {
				t.Errorf("%s %s has %d partners and %d callers, want 3 of each", m.Name, port.ID, port.Partners, port.Callers)
			}
		}
	}
}

func allPaths(c *meshsim.Cluster) map[string]bool {
	paths := map[string]bool{}
	for _, m := range c.Hosts {
		if m.Node != nil {
			for _, path := range m.Node.View().Paths {
				paths[fmt.Sprint(m.Name, path.Port, path.Peer)] = true
			}
		}
	}
	return paths
}

func TestEveryPortHasThreePartnersAndThreeCallersAcrossSwitches(t *testing.T) {
	c := settled(t, 160, 2)
	c.Run(20 * time.Minute)
	expectThreeEachWay(t, c.Hosts)
	withinLeaf := 0
	for _, m := range c.Hosts {
		for _, peer := range peersOf(m) {
			other := c.Hosts[slices.IndexFunc(c.Hosts, func(o *meshsim.Machine) bool { return o.Name == peer })]
			if other == m {
				t.Errorf("%s probes itself", m.Name)
			} else if other.Leaf() == m.Leaf() {
				withinLeaf++
			}
		}
	}
	if share := float64(withinLeaf) / (160 * 2 * 3); share > 0.25 {
		t.Errorf("%.0f%% of paths stay inside one of five leaves", 100*share)
	}
}

func TestFirstRoundEndsWithinAboutAMinute(t *testing.T) {
	c := newCluster(t, 12, 8)
	c.Start()
	c.Run(80 * time.Second)
	for _, m := range c.Hosts {
		for _, path := range m.Node.View().Paths {
			if !path.Bandwidth.Succeeded() || !path.Latency.Succeeded() {
				t.Errorf("%s %s has not measured %s", m.Name, path.Port, path.Peer)
			}
		}
	}
}

func TestAJoinMovesThreePathsAndADepartureMovesThemBack(t *testing.T) {
	c := newCluster(t, 30, 1)
	all, newcomer := c.Addresses(), c.Hosts[29]
	c.List(all[:29])
	for _, m := range c.Hosts[:29] {
		m.Start()
	}
	c.Run(time.Minute)
	before := allPaths(c)

	c.List(all)
	newcomer.Start()
	c.Run(time.Minute)
	after, lost := allPaths(c), 0
	for path := range before {
		if !after[path] {
			lost++
		}
	}
	expect(t, "paths lost to a join", lost, 3)

	newcomer.Stop()
	c.List(all[:29])
	for _, m := range c.Hosts[:29] {
		if slices.Contains(peersOf(m), newcomer.Name) {
			t.Errorf("%s still shows the departed peer", m.Name)
		}
	}
	c.Run(time.Minute)
	expect(t, "paths after the departure", fmt.Sprint(allPaths(c)), fmt.Sprint(before))
}

func TestUnfitPeersArePassedOver(t *testing.T) {
	for name, spoil := range map[string]func(*meshsim.Machine){
		"exporter down":   (*meshsim.Machine).Stop,
		"host silent":     func(m *meshsim.Machine) { m.Stop(); m.Silent = true },
		"port down":       func(m *meshsim.Machine) { m.ChangePorts(func([]engine.Port) []engine.Port { return nil }) },
		"other partition": func(m *meshsim.Machine) { m.Links[0].Partition = 2 },
	} {
		t.Run(name, func(t *testing.T) {
			c := settled(t, 12, 1)
			spoil(c.Hosts[0])
			expectList(t, "blamed", everBlamed(c, 5*interval))
			expectThreeEachWay(t, c.Hosts[1:])
			steady := fmt.Sprint(allPaths(c))
			for range 100 {
				c.Run(20 * time.Second)
				expect(t, "paths while it is tried again", fmt.Sprint(allPaths(c)), steady)
			}
			for _, m := range c.Hosts[1:] {
				expect(t, m.Name+" shows the unfit peer", slices.Contains(peersOf(m), "gpu1"), false)
			}
		})
	}
}

func TestAPeerUnreachableOnlyOverRDMAIsKept(t *testing.T) {
	c := settled(t, 12, 1)
	before := fmt.Sprint(allPaths(c))
	c.Hosts[0].Links[0].Fault = meshsim.Dead
	c.Run(2 * interval)
	expect(t, "paths", fmt.Sprint(allPaths(c)), before)
}

// One port is repaired just as another dies, so the two never pass data although each has reached others.
func TestADeadPortTakesNoPeerForAnotherNetwork(t *testing.T) {
	for dying := 1; dying < 6; dying++ {
		c := newCluster(t, 6, 1)
		c.Hosts[0].Links[0].Fault = meshsim.Dead
		c.Start()
		c.Run(2 * time.Minute)
		c.Hosts[0].Links[0].Fault, c.Hosts[dying].Links[0].Fault = meshsim.Sound, meshsim.Dead
		c.Run(2 * interval)
		expect(t, "peers that "+c.Hosts[dying].Name+" puts on another network", c.Hosts[dying].Node.View().Ports[0].Strangers, 0)
	}
}

func TestPassingOverHasABoundedRate(t *testing.T) {
	c := newCluster(t, 10_000, 1)
	c.Hosts[0].Start()
	c.Run(10 * time.Minute)
	if c.Hellos < 100 || c.Hellos > 600+64+16+8 {
		t.Errorf("%d greetings in 600 s, want about one a second and one search for stand-ins", c.Hellos)
	}
	expectList(t, "paths to peers that never answered", peersOf(c.Hosts[0]))
	expect(t, "failures are counted", count(c.Hosts[0], probe.Latency, probe.PeerDown) > 0, true)
}

func TestARareRailFindsItsFewPeers(t *testing.T) {
	c := newCluster(t, 200, 1)
	var members []*meshsim.Machine
	for i, m := range c.Hosts {
		if i%50 == 0 {
			members = append(members, m)
		} else {
			m.ChangePorts(func([]engine.Port) []engine.Port { return nil })
		}
	}
	c.Start()
	c.Run(3 * interval)
	expectThreeEachWay(t, members)
}

func TestANodeFindsItselfUnderAnyName(t *testing.T) {
	c := newCluster(t, 40, 1)
	var entries []string
	for i, m := range c.Hosts {
		entries = append(entries, fmt.Sprintf("192.0.2.%d:19316", i+1))
		c.Alias(m, entries[i])
	}
	c.List(entries)
	c.Start()
	c.Run(2 * interval)
	for i, m := range c.Hosts {
		expect(t, m.Name+"'s entry", m.Node.View().Entry, entries[i])
	}
	expectThreeEachWay(t, c.Hosts)
}

func TestAPeerListedTwiceIsOnePartner(t *testing.T) {
	c := newCluster(t, 3, 1)
	entries := c.Addresses()
	for _, m := range c.Hosts {
		entries = append(entries, m.Name+".example.org:19316")
		c.Alias(m, entries[len(entries)-1])
	}
	c.List(entries)
	c.Start()
	c.Run(2 * interval)
	expectList(t, "peers", peersOf(c.Hosts[0]), "gpu2", "gpu3")
}

func TestPeersThatShareANameStayApart(t *testing.T) {
	c := newCluster(t, 3, 1)
	c.Hosts[2].Name = "gpu2"
	c.Start()
	c.Run(time.Minute)
	if peers := peersOf(c.Hosts[0]); len(peers) != 2 || peers[0] == peers[1] {
		t.Errorf("the peers are labelled %q", peers)
	}
}

func TestAPortWithoutReliableConnectionsSaysSo(t *testing.T) {
	c := newCluster(t, 2, 1)
	c.Hosts[0].ChangePorts(func(ports []engine.Port) []engine.Port { ports[0].Layer = link.UnknownLayer; return ports })
	c.Start()
	c.Run(2 * time.Minute)
	expect(t, "bandwidth skips", count(c.Hosts[0], probe.Bandwidth, probe.Unsupported), 1)
	expect(t, "its peer skips it", count(c.Hosts[1], probe.Latency, probe.NoRail) > 0, true)
	expect(t, "paths", len(allPaths(c)), 0)
}
