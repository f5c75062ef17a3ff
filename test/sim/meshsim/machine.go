package meshsim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Machine is one host. It implements mesh.Host and mesh.Network for its exporter.
type Machine struct {
	Index         int
	Name, Address string
	// Node is the exporter, or nil while that is down.
	Node *mesh.Node
	// NeverRuns is true if a Scenario never starts the machine's exporter.
	NeverRuns bool
	// Silent makes calls to it time out, not be refused, while its exporter is down.
	Silent bool
	// Links has one entry per rail.
	Links []Link
	// LacksVerbs is true while the verbs library is not installed.
	LacksVerbs bool
	// Inhibit is whether its inhibit directory holds a file.
	Inhibit bool
	// Starved keeps its exporter off the CPU, which slows most of its probes and stops some.
	Starved bool
	// Intrusions counts the bandwidth probes that began while a job had it.
	Intrusions int
	// Collisions counts the bandwidth probes that began while the machine was in another one.
	Collisions int

	cluster   *Cluster
	ports     []engine.Port
	starts    int
	startedAt time.Duration
	stop      context.CancelFunc
	streaming int
	// hiddenCeiling, unless 0, is a limit in bytes per second that the exporter cannot see.
	hiddenCeiling float64
	// view is the last copy of what it serves, and changed is true if a probe may have changed that.
	view    *probe.Evidence
	changed bool
	// saved is what its state file holds.
	saved []probe.Blame
	job   Job
	// traffic is the packets per second on each port since trafficSince.
	traffic      float64
	trafficSince time.Duration
}

// Link is one port of a machine with its cable.
type Link struct {
	Fault Fault
	// Repaired ends the fault, and leaves it on record.
	Repaired bool
	// Partition must be the same at both ends of a path.
	Partition int
	// Network must be the same too, but nothing tells the ends so.
	Network int
	PortTime
	// Counters is how the port's driver counts packets.
	Counters Counters

	packets uint64
	// shown is what lagging counters give, as of shownAt.
	shown   uint64
	shownAt time.Duration
}

// PortTime is how long probes have had a port, in either role.
type PortTime struct {
	// Streamed is that of bandwidth probes, of which Scheduled were neither retests nor the extra round of a restart.
	Streamed, Scheduled time.Duration
	Pinged, InBursts    time.Duration
}

func newMachine(c *Cluster, index int, name string) *Machine {
	m := &Machine{Index: index, Name: name, Address: fmt.Sprintf("%s:%d", name, peer.DefaultPort), cluster: c, Links: make([]Link, c.Rails)}
	rate := link.NewRate(4, link.NDR)
	for rail := range c.Rails {
		m.ports = append(m.ports, engine.Port{
			ID: PortID(rail), Rail: railName(rail), Layer: link.InfiniBand, Rate: rate, Ceiling: rate.BytesPerSecond(),
		})
		if c.KnownSwitches {
			m.ports[rail].Switch.Measured = LeafName(m.Leaf())
		}
	}
	return m
}

// Leaf is the leaf that the machine is on, on every rail.
func (m *Machine) Leaf() int { return m.Index / m.cluster.LeafHosts }

// LeafName is a leaf's id.
func LeafName(leaf int) string { return fmt.Sprintf("leaf-%03d", leaf) }

func railName(rail int) string { return fmt.Sprintf("mlx5_%d:1", rail) }

// PortID names every machine's port on a rail.
func PortID(rail int) host.PortID {
	return host.PortID{Device: fmt.Sprintf("mlx5_%d", rail), Number: 1}
}

// RailOf is the inverse of PortID, for up to ten rails.
func RailOf(id host.PortID) int { return int(id.Device[len(id.Device)-1] - '0') }

// Start starts the exporter, or restarts it.
func (m *Machine) Start() {
	m.Stop()
	m.view = nil
	c := m.cluster
	m.starts, m.startedAt = m.starts+1, c.Elapsed()
	m.Node = mesh.New(mesh.Config{
		Settings: c.Settings, Name: m.Name, Instance: fmt.Sprintf("%d/%d", m.Index, m.starts), ListenPort: peer.DefaultPort,
		Host: m, Network: m, Clock: &c.clock, Random: rand.New(rand.NewPCG(c.Random.Uint64(), 0)), Logger: log.NewNopLogger(),
	})
	m.Node.SetPeers(c.roster)
	m.Node.Restore(m.saved)
	ctx, cancel := context.WithCancel(context.Background())
	m.stop = cancel
	for i, task := range m.Node.Tasks() {
		c.After(time.Duration(i), func() { task(ctx) })
	}
}

// Stop kills the exporter.
func (m *Machine) Stop() {
	if m.Node != nil {
		m.stop()
		m.saved, m.Node = m.Node.Blames(), nil
	}
}

// ChangePorts edits what the machine offers to its exporter.
func (m *Machine) ChangePorts(edit func([]engine.Port) []engine.Port) {
	m.ports = edit(slices.Clone(m.ports))
}

// Ports implements mesh.Host.
func (m *Machine) Ports() []engine.Port { return m.ports }

// Usable implements mesh.Host.
func (m *Machine) Usable(port engine.Port) error {
	if m.LacksVerbs {
		return probe.Errorf(probe.NoVerbs, "cannot load the verbs library")
	}
	if port.Layer == link.UnknownLayer {
		return probe.Errorf(probe.Unsupported, "%s has no reliable connections", port.ID.Device)
	}
	return nil
}

// Carrier implements mesh.Host.
func (m *Machine) Carrier(netip.Addr) engine.Port { return engine.Port{} }

// Inhibited implements mesh.Host.
func (m *Machine) Inhibited() bool { return m.Inhibit }
