package mesh

import (
	"context"
	"errors"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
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
	// changes counts the times that a session began or ended.
	changes uint64
	// streams counts the bandwidth sessions that have begun.
	streams uint64
	// latencyPackets is the total of the latency sessions that have ended.
	latencyPackets uint64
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

// declines is why the port takes part in no such probe now, or empty. Latency
// probes go on under a job's load, and wait only for the port's own bandwidth probe.
func (n *Node) declines(port *probe.Port, kind probe.Kind) probe.Reason {
	switch {
	case kind == probe.Latency && n.meter(port.ID).streaming:
		return probe.InSession
	case kind == probe.Latency:
		return ""
	case port.LatencyOnly:
		return probe.Disabled
	case n.inhibited:
		return probe.Inhibited
	case n.busy(port.ID):
		return probe.Busy
	case n.inSession:
		return probe.InSession
	default:
		return ""
	}
}

// declined puts one of the reasons of declines into words.
func declined(reason probe.Reason) error {
	switch reason {
	case probe.Disabled:
		return errors.New("the config allows only latency probes on the port")
	case probe.Inhibited:
		return errors.New("the inhibit directory holds a file")
	case probe.Busy:
		return errors.New("the port is busy with other traffic")
	default:
		return errors.New("another bandwidth session is under way")
	}
}

// available looks at the host afresh and says why the port declines, or nil.
func (n *Node) available(port *probe.Port, kind probe.Kind) error {
	n.readInhibited()
	if kind == probe.Bandwidth {
		n.sample(port.ID)
		if m := n.meter(port.ID); !m.judged && !m.since.IsZero() {
			rest := shortestWindow - n.now().Sub(m.since)
			n.unlocked(func() { n.config.Clock.Sleep(context.Background(), max(rest, 0)) })
			n.sample(port.ID)
		}
	}
	if reason := n.declines(port, kind); reason != "" {
		return &probe.Error{Reason: reason, Err: declined(reason)}
	}
	return nil
}

// claim is one session's hold on a port, in either role.
type claim struct {
	id    host.PortID
	kind  probe.Kind
	meter *meter
	// copies is how often the port's total counts each of the session's packets.
	copies uint64
	// These are as they were when it began.
	began                            time.Time
	packets, streams, latencyPackets uint64
	counted                          bool
}

// claim takes the port for a session if it is available. Release it once.
func (n *Node) claim(port *probe.Port, kind probe.Kind, transport probe.Transport) (claim, error) {
	if err := n.available(port, kind); err != nil {
		return claim{}, err
	}
	m := n.meter(port.ID)
	c := claim{id: port.ID, kind: kind, meter: m, copies: 1, began: n.now(), streams: m.streams, latencyPackets: m.latencyPackets}
	// The netdev counts IPoIB's packets again, and with some drivers RoCE's.
	if transport == probe.TCP || port.Layer != link.InfiniBand {
		c.copies = 2
	}
	m.sessions++
	m.changes++
	if kind == probe.Bandwidth {
		n.inSession, m.streaming = true, true
		m.streams++
		c.packets, c.counted = n.readPackets(port.ID)
	}
	return c, nil
}

// release ends a session that sent and received at most so many packets, 0 if it
// broke off, and reports whether other traffic overlapped it.
func (n *Node) release(c *claim, packets uint64) (overlapped bool) {
	m, own := c.meter, packets*c.copies+controlPackets
	if c.kind == probe.Latency {
		m.packets += own
		m.latencyPackets += own
		overlapped = packets > 0 && m.streams != c.streams
	} else {
		total, counted := n.readPackets(c.id)
		elapsed := n.now().Sub(c.began)
		alongside := m.latencyPackets - c.latencyPackets
		overlapped = counted && c.counted && packets > 0 && n.tooMany(total, c.packets+own+alongside, elapsed)
		switch {
		case overlapped: // A job may have begun: the next probe waits for a new verdict.
			m.since, m.packets, m.judged = n.now(), total, false
		case counted && c.counted && total >= c.packets && !m.since.IsZero():
			m.since = m.since.Add(elapsed)
			m.packets += total - c.packets - min(alongside, total-c.packets)
		default:
			m.since = time.Time{}
		}
		n.inSession, m.streaming = false, false
	}
	m.sessions--
	m.changes++
	return overlapped
}
