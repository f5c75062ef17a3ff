package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Counters is how a driver counts a port's packets.
type Counters int

// The ways of counting.
const (
	// Prompt counts each packet once, at once.
	Prompt Counters = iota
	// Twice counts a probe's packets again in the netdev.
	Twice
	// EverySecond is refreshed by firmware once a second, as bnxt_re's are.
	EverySecond
	// OneReadLate gives the total as of the read before, as a switchdev uplink's netdev does.
	OneReadLate
)

// carry counts packets that a port has moved.
func (m *Machine) carry(rail int, packets uint64) {
	m.refresh(&m.Links[rail])
	m.Links[rail].packets += packets
}

func (m *Machine) carryProbe(rail int, packets uint64) {
	if m.Links[rail].Counters == Twice {
		packets *= 2
	}
	m.carry(rail, packets)
}

func (m *Machine) refresh(l *Link) {
	if second := m.cluster.Elapsed().Truncate(time.Second); l.Counters == EverySecond && second > l.shownAt {
		l.shown, l.shownAt = l.packets+m.recentTraffic(), second
	}
}

// Packets implements mesh.Host.
func (m *Machine) Packets(id host.PortID) (uint64, bool) {
	l := &m.Links[RailOf(id)]
	total := l.packets + m.recentTraffic()
	switch l.Counters {
	case EverySecond:
		m.refresh(l)
		return l.shown, true
	case OneReadLate:
		total, l.shown = l.shown, total
	}
	return total, true
}
