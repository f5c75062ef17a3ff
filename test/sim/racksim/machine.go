package racksim

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Exporter is what runs on a machine.
type Exporter int

// The exporters.
const (
	Current Exporter = iota
	// NoBurnIn lacks the flag.
	NoBurnIn
	// Stopped refuses connections, and Silent lets them time out.
	Stopped
	Silent
)

// Machine is one host. It implements mesh.Host and mesh.Network.
type Machine struct {
	Name, Address string
	Exporter      Exporter
	Links         []Link
	// Inhibit is whether its inhibit directory holds a file.
	Inhibit bool
	// Restarts changes the instance that the command sees.
	Restarts int
	// Peers, unless nil, replaces its peer list.
	Peers []string
	Node  *mesh.Node
	// Intruded is for how long bandwidth probes had it during a job, and Collisions counts the ordinary ones that met another.
	Intruded   time.Duration
	Collisions int

	cluster *Cluster
	index   int
	ports   []engine.Port
	// traffic is a job's packets a second on each port, since trafficSince.
	traffic      float64
	trafficSince time.Time
	streams      int
	// answered and ordered are the responder's duty cycles.
	answered, ordered duty
}

func (m *Machine) start(peers *roster.Roster) {
	c := m.cluster
	for rail, l := range m.Links {
		rate := link.NewRate(4, link.NDR)
		if l.Fault == HalfRate {
			rate = link.NewRate(2, link.NDR)
		}
		port := engine.Port{
			ID:          PortID(rail),
			Rail:        PortID(rail).Short(),
			Layer:       link.InfiniBand,
			Rate:        rate,
			Ceiling:     rate.BytesPerSecond(),
			LatencyOnly: l.LatencyOnly,
			Limits:      l.Limits, Caveats: l.Caveats,
		}
		if !c.UnknownSwitches {
			port.Switch = link.SwitchIDs{Measured: m.Leaf(rail).String()}
		}
		if l.Fault != Down && l.Fault != Missing {
			m.ports = append(m.ports, port)
		}
	}
	for len(m.Peers) < c.Knows {
		if other := c.Machines[c.random.IntN(c.Hosts)]; other != m && !slices.Contains(m.Peers, other.Address) {
			m.Peers = append(m.Peers, other.Address)
		}
	}
	if m.Peers != nil {
		peers = roster.New(m.Peers)
	}
	settings := mesh.DefaultSettings()
	settings.AllowBurnIn = m.Exporter == Current
	m.Node = mesh.New(mesh.Config{
		Settings:   settings,
		Name:       m.Name,
		Instance:   fmt.Sprint("instance ", m.index),
		ListenPort: peer.DefaultPort,
		Host:       m,
		Network:    m,
		Clock:      mesh.SystemClock{},
		Random:     rand.New(rand.NewPCG(c.random.Uint64(), 0)),
		Logger:     log.NewNopLogger(),
	})
	m.Node.SetPeers(peers)
	m.Node.Restore(nil)
}

// Leaf is the switch of a machine's port.
func (m *Machine) Leaf(rail int) Leaf { return Leaf{rail, m.index / m.cluster.LeafHosts} }

// Ports implements mesh.Host.
func (m *Machine) Ports() []engine.Port { return m.ports }

// Usable implements mesh.Host.
func (m *Machine) Usable(engine.Port) error { return nil }

// Carrier implements mesh.Host.
func (m *Machine) Carrier(netip.Addr) engine.Port { return engine.Port{} }

// Inhibited implements mesh.Host.
func (m *Machine) Inhibited() bool {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	return m.Inhibit
}

// PortID names every machine's port on a rail.
func PortID(rail int) host.PortID { return host.PortID{Device: fmt.Sprint("mlx5_", rail), Number: 1} }

func railOf(id host.PortID) int {
	rail, _ := strconv.Atoi(strings.TrimPrefix(id.Device, "mlx5_")) // PortID has made the name.
	return rail
}

// SetTraffic has a job put so many packets a second on each port.
func (m *Machine) SetTraffic(packetsPerSecond float64) {
	for i := range m.Links {
		m.Links[i].packets += m.jobPackets()
	}
	m.traffic = packetsPerSecond
	m.trafficSince = time.Now()
}

func (m *Machine) jobPackets() float64 {
	if m.traffic == 0 {
		return 0
	}
	return m.traffic * time.Since(m.trafficSince).Seconds()
}

// Packets implements mesh.Host.
func (m *Machine) Packets(id host.PortID) (uint64, bool) {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	l := &m.Links[railOf(id)]
	total := l.packets + m.jobPackets()
	if l.LateCounters {
		l.recent = slices.DeleteFunc(l.recent, func(c carried) bool { return time.Since(c.at) >= time.Second })
		for _, c := range l.recent {
			total -= c.packets
		}
	}
	return uint64(total), true
}
