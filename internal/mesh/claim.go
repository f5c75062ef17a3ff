package mesh

import (
	"context"
	"errors"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// longestDrain is how long after its start a latency probe is waited for by a
// bandwidth probe that would spoil it. One that takes longer has stalled.
const longestDrain = time.Second

// declines is why the port takes part in no such probe now, or empty. Latency
// probes go on under a job's load, and wait only for the port's own bandwidth probe.
func (n *Node) declines(port *probe.Port, kind measure.Kind) measure.Reason {
	switch {
	case kind == measure.Latency && n.meter(port.ID).streaming:
		return measure.InSession
	case kind == measure.Latency:
		return ""
	case port.LatencyOnly:
		return measure.Disabled
	case n.inhibited:
		return measure.Inhibited
	case n.busy(port.ID):
		return measure.Busy
	case n.inSession || n.now().Before(n.meter(port.ID).resting):
		return measure.InSession
	default:
		return ""
	}
}

// declined puts one of the reasons of declines into words.
func declined(reason measure.Reason) error {
	switch reason {
	case measure.Disabled:
		return errors.New("the config allows only latency probes on the port")
	case measure.Inhibited:
		return errors.New("the inhibit directory holds a file")
	case measure.Busy:
		return errors.New("the port is busy with other traffic")
	default:
		return errors.New("another probe is under way")
	}
}

// available looks at the host afresh and says why the port declines, or nil.
func (n *Node) available(port *probe.Port, kind measure.Kind) error {
	n.readInhibited()
	if kind == measure.Bandwidth {
		n.sample(port.ID)
		if m := n.meter(port.ID); !m.judged && !m.since.IsZero() {
			n.pause(shortestWindow - n.now().Sub(m.since))
			n.sample(port.ID)
		}
	}
	if reason := n.declines(port, kind); reason != "" {
		if kind == measure.Latency {
			n.meter(port.ID).latencyWaits = true
		}
		return &measure.Error{Reason: reason, Err: declined(reason)}
	}
	return nil
}

// claim is one session's hold on a port, in either role.
type claim struct {
	id    host.PortID
	kind  measure.Kind
	meter *meter
	// copies is how often the port's total counts each of the session's packets.
	copies uint64
	// awaited is true for a latency session that bandwidth sessions wait for.
	awaited bool
	// These are as they were when it began.
	began                            time.Time
	packets, streams, latencyPackets uint64
	counted                          bool
}

// claim takes the port for a session if it is available. Release it once.
// failing says that the last such session with this peer stalled.
func (n *Node) claim(port *probe.Port, kind measure.Kind, transport measure.Transport, failing bool) (claim, error) {
	if err := n.available(port, kind); err != nil {
		return claim{}, err
	}
	m := n.meter(port.ID)
	c := claim{id: port.ID, kind: kind, meter: m, copies: 1}
	// The netdev counts IPoIB's packets again, and with some drivers RoCE's.
	if transport == measure.TCP || port.Layer != link.InfiniBand {
		c.copies = 2
	}
	m.sessions++
	m.changes++
	if c.awaited = kind == measure.Latency && !failing; c.awaited {
		m.awaited++
		m.drained = n.now().Add(longestDrain)
	}
	if kind == measure.Bandwidth {
		n.inSession, m.streaming = true, true
		for m.awaited > 0 && n.now().Before(m.drained) {
			n.pause(longestDrain / 50)
		}
		m.streams++
		c.packets, c.counted = n.readPackets(port.ID)
	}
	c.began, c.streams, c.latencyPackets = n.now(), m.streams, m.latencyPackets
	return c, nil
}

// release ends a session that sent and received at most so many packets, 0 if it
// broke off, and reports whether other traffic overlapped it.
func (n *Node) release(c *claim, packets uint64) (overlapped bool) {
	m, own := c.meter, packets*c.copies+controlPackets
	if c.kind == measure.Latency {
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
		if m.latencyWaits {
			m.resting = n.now().Add(2 * longestLatencyRetry)
		}
		n.inSession, m.streaming, m.latencyWaits = false, false, false
	}
	if c.awaited {
		m.awaited--
	}
	m.sessions--
	m.changes++
	return overlapped
}

// pause sleeps for a moment that is too short to need cancelling.
func (n *Node) pause(d time.Duration) {
	n.unlocked(func() { n.config.Clock.Sleep(context.Background(), max(d, 0)) })
}
