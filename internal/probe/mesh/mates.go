package mesh

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// mates are the other ports of a port's switch, by their entries in the peer list.
type mates struct {
	*env
	rail string

	mu sync.Mutex
	// ring is in the order of the rail's ring.
	ring []mate
	// apart are the peers that were taken for mates, and have since reported another switch.
	apart map[string]bool
	// askAt is when to ask for introductions again, and pause how long to wait after that.
	askAt time.Time
	pause time.Duration
}

type mate struct {
	address string
	key     uint64
	// heardOf is when the peer, or an introducer, last said that it is on this switch.
	heardOf time.Time
}

// reset starts again, as for a port that has moved to another switch.
func (m *mates) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ring = nil
	m.apart = nil
	m.askAt = time.Time{}
	m.pause = 0
}

// askSoon makes introductions due at once, and starts again from the shortest pause.
func (m *mates) askSoon() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.askAt = time.Time{}
	m.pause = 0
}

// nextAsk is when introductions are due. The zero time is at once.
func (m *mates) nextAsk() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.askAt
}

// asked schedules the next request for introductions. The pause starts short, since the other exporters
// may be starting too, and doubles up to the interval. It also forgets mates that have not been heard of
// for long.
func (m *mates) asked() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pause = min(max(2*m.pause, 2*time.Second), max(m.Interval, 2*time.Second))
	m.askAt = m.now().Add(m.pause)
	m.ring = slices.DeleteFunc(m.ring, func(other mate) bool {
		return m.now().Sub(other.heardOf) > m.evidenceLifetime()
	})
}

// introduced adds those of the entries that are acceptable, and reports whether any is new.
func (m *mates) introduced(entries []string, acceptable func(string) bool) (changed bool) {
	for _, address := range entries {
		if m.has(address) || acceptable(address) {
			m.mu.Lock()
			if !m.apart[address] && m.add(address) {
				changed = true
			}
			m.mu.Unlock()
		}
	}
	return changed
}

// noteSwitch adds or removes a peer according to the switch that it has reported, and reports whether
// the mates changed.
func (m *mates) noteSwitch(address string, relation link.Relation) (changed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if relation == link.SameSwitch {
		delete(m.apart, address)
		return m.add(address)
	}
	i := m.index(address)
	if i < 0 {
		return false
	}
	m.ring = slices.Delete(m.ring, i, i+1)
	if m.apart == nil {
		m.apart = map[string]bool{}
	}
	m.apart[address] = true
	return true
}

func (m *mates) index(address string) int {
	return slices.IndexFunc(m.ring, func(other mate) bool { return other.address == address })
}

func (m *mates) add(address string) bool {
	if i := m.index(address); i >= 0 {
		m.ring[i].heardOf = m.now()
		return false
	}
	if len(m.ring) >= 2*peer.MaxIntroduced {
		return false
	}
	key := roster.RingKey(m.rail, address)
	m.ring = slices.Insert(m.ring, m.position(key), mate{address, key, m.now()})
	return true
}

func (m *mates) position(key uint64) int {
	i, _ := slices.BinarySearchFunc(m.ring, key, func(other mate, key uint64) int {
		return cmp.Compare(other.key, key)
	})
	return i
}

func (m *mates) has(address string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.index(address) >= 0
}

func (m *mates) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.ring)
}

// after lists the mates in the order of the ring, starting after place. So each port of a switch is the
// first mate of exactly one other.
func (m *mates) after(place string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.ring) == 0 {
		return nil
	}
	first := m.position(roster.RingKey(m.rail, place))
	addresses := make([]string, len(m.ring))
	for i := range addresses {
		addresses[i] = m.ring[(first+i)%len(m.ring)].address
	}
	return addresses
}

// keepOnly drops the peers that have left the list.
func (m *mates) keepOnly(listed func(string) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ring = slices.DeleteFunc(m.ring, func(other mate) bool { return !listed(other.address) })
	maps.DeleteFunc(m.apart, func(address string, _ bool) bool { return !listed(address) })
	m.askAt = time.Time{} // Other nodes may be the introducers now.
}
