package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

const (
	// shortestWindow is the least time over which traffic is judged.
	shortestWindow = 500 * time.Millisecond
	// controlPackets allows for a session's own requests, which may share the port.
	controlPackets = 64
	// mostLatencyPackets is 1,000 iterations of both operations with their
	// acknowledgements, counted twice.
	mostLatencyPackets = 16_000
)

// meter tells a port's other traffic from the probes' own.
type meter struct {
	// A window opened at since, when the port had carried packets. Both move on
	// to leave out what probes have done meanwhile.
	since   time.Time
	packets uint64
	// lastBusy is the end of the last window with too many; zero once the port is idle.
	lastBusy time.Time
	// judged is false until a window has been, at the start and after an overlap.
	judged bool

	// sessions are under way, of which one measures bandwidth if streaming.
	sessions  uint64
	streaming bool
	// awaited of them measure latency and should be over by the time drained.
	awaited int
	drained time.Time
	// changes counts the times that a session began or ended.
	changes uint64
	// streams counts the bandwidth sessions that have begun.
	streams uint64
	// latencyPackets is the total of the latency sessions that have ended.
	latencyPackets uint64
	// latencyWaits is true once a latency probe has found the port streaming. The
	// next bandwidth probe then leaves it room, until resting.
	latencyWaits bool
	resting      time.Time
}

func (n *Node) meter(id host.PortID) *meter {
	m := n.meters[id]
	if m == nil {
		m = &meter{}
		n.meters[id] = m
	}
	return m
}

func (n *Node) readPackets(id host.PortID) (packets uint64, known bool) {
	if id != (host.PortID{}) {
		n.unlocked(func() { packets, known = n.config.Host.Packets(id) })
	}
	return packets, known
}

func (n *Node) readInhibited() {
	var inhibited bool
	n.unlocked(func() { inhibited = n.config.Host.Inhibited() })
	n.inhibited = inhibited
}

// sample judges the port's window, unless it is too short. Latency probes that
// are under way have yet to declare their packets, so the window then stays open.
func (n *Node) sample(id host.PortID) {
	m := n.meter(id)
	if m.streaming || n.now().Sub(m.since) < shortestWindow {
		return
	}
	changes, since := m.changes, m.since
	packets, known := n.readPackets(id)
	if m.changes != changes || !m.since.Equal(since) {
		return
	}
	now := n.now()
	switch {
	case !known:
		m.since, m.lastBusy = time.Time{}, time.Time{}
		return
	case since.IsZero():
	case n.tooMany(packets, m.packets+m.sessions*mostLatencyPackets, now.Sub(since)):
		m.lastBusy = now
	case !n.tooMany(packets, m.packets, now.Sub(since)) && now.Sub(m.lastBusy) >= n.config.holdDown():
		m.lastBusy = time.Time{}
	}
	m.judged = m.judged || !since.IsZero()
	if m.sessions == 0 || since.IsZero() {
		m.since, m.packets = now, packets
	}
}

// tooMany reports whether a total is further past what was expected than an
// idle port's would be. A counter that was reset is not.
func (n *Node) tooMany(total, expected uint64, elapsed time.Duration) bool {
	return total > expected && float64(total-expected) > n.config.BusyPackets*elapsed.Seconds()
}

func (n *Node) busy(id host.PortID) bool { return !n.meter(id).lastBusy.IsZero() }

// loaded reports whether a job has the host or the port.
func (n *Node) loaded(id host.PortID) bool { return n.inhibited || n.busy(id) }
