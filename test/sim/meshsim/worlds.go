package meshsim

import (
	"math"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// change shapes a cluster, or breaks it.
type change = func(*Cluster)

// effect changes the condition of a probe between two machines, on every rail.
type effect func(path *condition, from, to *Machine)

func (c *Cluster) add(e effect) { c.effects = append(c.effects, e) }

// some gives so many ports each fault in turn.
func some(count int, faults ...Fault) change {
	return func(c *Cluster) { ports((float64(count)-0.5)/float64(len(c.Hosts)*c.Rails), faults...)(c) }
}

// allRun starts the exporters that would never have run, among the first machines of a leaf.
func allRun(leaf, count int) change {
	return func(c *Cluster) {
		for _, m := range c.Hosts[leaf*c.LeafHosts:][:count] {
			if m.NeverRuns {
				m.NeverRuns = false
				m.Start()
			}
		}
	}
}

func leavesFaultyLeaf(from, to *Machine) bool {
	return from.Leaf() != to.Leaf() && (from.Leaf() == faultyLeaf || to.Leaf() == faultyLeaf)
}

// corruptUplink slows half of the probes that cross one uplink of 16, and stops a tenth. Data takes the uplink that
// its receiver selects, as with InfiniBand's static routes.
func corruptUplink(c *Cluster) {
	c.add(func(path *condition, from, to *Machine) {
		writes := to.Index%16 == 5
		reads := from.Index%16 == 5
		if !leavesFaultyLeaf(from, to) || !writes && !reads {
			return
		}
		path.dead = path.dead || c.chance(0.1)
		if c.chance(0.5) {
			path.slowEachWay(writes, reads, 0.3)
		}
	})
}

// deadUplinkUnderECMP stops an eighth of the probes that leave a leaf, since each has new queue pairs.
func deadUplinkUnderECMP(c *Cluster) {
	c.add(func(path *condition, from, to *Machine) {
		path.dead = path.dead || leavesFaultyLeaf(from, to) && c.chance(1.0/8)
	})
}

// deadSpine drops all that is routed to an eighth of the hosts from other leaves.
func deadSpine(c *Cluster) {
	c.add(func(path *condition, from, to *Machine) {
		crossesIt := from.Leaf() != to.Leaf() && (to.Index%Spines == 5 || from.Index%Spines == 5)
		path.dead = path.dead || crossesIt
	})
}

// tenants fill each of a leaf's 4 uplinks for a share of the time, in spells of an hour. A probe that shares one
// gets half.
func tenants(share float64) change {
	return func(c *Cluster) {
		full := func(leaf int, receiver *Machine) bool {
			return c.spell(time.Hour, leaf*4+receiver.Index%4, 0, 20) < share
		}
		c.add(func(path *condition, from, to *Machine) {
			if from.Leaf() != to.Leaf() {
				writes := full(from.Leaf(), to) || full(to.Leaf(), to)
				reads := full(from.Leaf(), from) || full(to.Leaf(), from)
				path.slowEachWay(writes, reads, 0.5)
			}
		})
	}
}

// lowResults makes a share of the results low by 30% or more, with a tail down to nothing.
func lowResults(share float64) change {
	return func(c *Cluster) {
		c.add(func(path *condition, _, _ *Machine) {
			if c.chance(share) {
				path.slow(0.7 * math.Cbrt(c.Random.Float64()))
			}
		})
	}
}

// lowHosts lowers a tenth of the results as much, by five-minute spells of the hosts.
func lowHosts(c *Cluster) {
	const share = 0.1 / 2
	c.add(func(path *condition, from, to *Machine) {
		luck := min(c.spell(5*time.Minute, from.Index, 0, 21), c.spell(5*time.Minute, to.Index, 0, 21))
		if luck < share {
			path.slow(0.7 * math.Cbrt(luck/share))
		}
	})
}

// heldTo keeps one machine in every so many to a share of its ceiling, as a setting of the host would.
func heldTo(share float64, every int) change {
	return func(c *Cluster) {
		c.add(func(path *condition, from, to *Machine) {
			if from.Index%every == 0 || to.Index%every == 0 {
				path.slow(share / healthyShare)
			}
		})
	}
}

func (m *Machine) changeEachPort(edit func(*engine.Port)) {
	m.ChangePorts(func(ports []engine.Port) []engine.Port {
		for i := range ports {
			edit(&ports[i])
		}
		return ports
	})
}

func (m *Machine) setRate(rate link.Rate) {
	m.changeEachPort(func(port *engine.Port) {
		port.Rate = rate
		port.Ceiling = rate.BytesPerSecond()
	})
}

// mostlyHDR leaves a quarter of the leaves at NDR.
func mostlyHDR(c *Cluster) {
	for _, m := range c.Hosts {
		if m.Leaf()%4 != 1 {
			m.setRate(link.NewRate(4, link.HDR))
		}
	}
}

// guests have 800 Gb/s ports behind a PCIe link that they cannot see, and that carries 403.
func guests(c *Cluster) {
	for _, m := range c.Hosts {
		m.setRate(link.NewRate(4, link.XDR))
		m.changeEachPort(func(port *engine.Port) { port.Caveats.UnknownPCIe = true })
		m.hiddenCeiling = 403e9 / 8
	}
}

// bonds makes every port a bond of two members.
func bonds(c *Cluster) {
	c.bonded = true
	for _, m := range c.Hosts {
		m.changeEachPort(func(port *engine.Port) { port.Caveats.MemberRate = port.Ceiling / 2 })
	}
}

// staleTopology knows the switches from a file, which still has two hosts of the faulty leaf on other leaves.
func staleTopology(c *Cluster) {
	first := running(c, faultyLeaf*c.LeafHosts)
	moved := []*Machine{first, running(c, first.Index+1)}
	for _, m := range c.Hosts {
		leaf := m.Leaf() + 1 + slices.Index(moved, m)
		if c.KnownSwitches {
			m.changeEachPort(func(port *engine.Port) { port.Switch = link.SwitchIDs{Declared: LeafName(leaf)} })
		}
	}
}

// starve keeps the exporters of one machine in eight off the CPU.
func starve(c *Cluster) {
	for _, m := range c.Hosts {
		m.Starved = m.Index%8 == 3
	}
}

// repairWhilePeersWork mends every port. The machines that were faulty stay drained, and all others get jobs.
func repairWhilePeersWork(c *Cluster) {
	for _, m := range c.Hosts {
		if m.Links[0].Fault == Sound {
			m.BeginJob(Job{ID: m.Index / 8, Duty: 0.6, Prolog: true})
		}
		m.Links[0].Repaired = m.Links[0].Fault != Sound
	}
}

func mixQueues(c *Cluster) { c.mixedQueues = true }

// beginJobs gives every machine a job that pauses often enough for bursts.
func beginJobs(c *Cluster) {
	for _, m := range c.Hosts {
		m.BeginJob(Job{ID: m.Index / 8, Duty: 0.6, Prolog: true})
	}
}
