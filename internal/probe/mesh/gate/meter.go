package gate

import (
	"time"
)

const (
	// shortestWindow is the least time over which traffic is judged.
	shortestWindow = 500 * time.Millisecond
	// counterLag is how long a packet may take to be counted. bnxt_re's firmware writes its counters once a
	// second, and the netdev of an mlx5 switchdev uplink returns the values as of the previous read.
	counterLag = 2 * time.Second
	// controlPackets allows for a session's own requests, which may share the port.
	controlPackets = 64
	// mostLatencyPackets is 1,000 iterations of both operations with their
	// acknowledgements, counted twice.
	mostLatencyPackets = 16_000
	// calibrationPackets is how many probe packets it takes to see whether each is counted once or twice.
	calibrationPackets = 1000
	// doubleCountsAllowed is how many probes in a row may look as if they were counted twice before
	// countedOnce is withdrawn.
	doubleCountsAllowed = 2
)

// meter tells a port's other traffic from the probes' own, by its packet counters.
type meter struct {
	// busyPackets and holdDown are those of Settings.
	busyPackets float64
	holdDown    time.Duration

	// reading is the counters' latest total, which came at readAt; zero if there is none.
	reading uint64
	readAt  time.Time
	// seen is the total of all packets, and allowed the total that probes account for. Both only grow.
	seen, allowed uint64

	// since is when the current window of observation opened. unexplained is how many of its packets no
	// probe accounts for.
	since       time.Time
	unexplained uint64
	// recent is the allowance of the probes that ended after the time aged, and earlier that of the period before.
	recent, earlier allowance
	aged            time.Time

	// countedOnce is true once the total has shown that it does not count a
	// probe's packets a second time, in the netdev. Drivers differ in that.
	countedOnce  bool
	doubleCounts int

	// lastBusy is the end of the last window with too many unexplained packets; zero once the port is idle.
	lastBusy time.Time
	// judged is false at the start, and after an overlap, until a full window has been judged.
	judged bool
}

// allowance is the packets that the probes of one period account for.
type allowance struct {
	// declared is the packets that the probes say they moved. left is how many of their packets the counters
	// may still show.
	declared, left uint64
	// seen is all that the counters showed in the period.
	seen uint64
}

// read takes a reading of the counters, which was requested at asked and arrived at now.
func (m *meter) read(total uint64, known bool, asked, now time.Time) {
	switch {
	case !known:
		m.readAt = time.Time{}
		m.since = time.Time{}
		m.lastBusy = time.Time{}
		return
	case m.readAt.IsZero():
		m.since = now
		m.unexplained = 0
	case total >= m.reading:
		grown := total - m.reading
		m.seen += grown
		m.unexplained += grown
		m.recent.seen += grown
	case asked.Before(m.readAt): // A later read overtook this one. Otherwise the counters were reset.
		return
	}
	m.reading = total
	m.readAt = now
	m.explain()
}

// explain sets unexplained packets off against what is left of the allowances.
func (m *meter) explain() {
	for _, period := range [...]*allowance{&m.earlier, &m.recent} {
		own := min(period.left, m.unexplained)
		period.left -= own
		m.unexplained -= own
	}
}

// declare adds the packets of a finished session to the allowance. twice is true if the netdev may count
// them a second time.
func (m *meter) declare(packets uint64, twice bool) {
	own := packets + controlPackets
	if twice && !m.countedOnce {
		own += packets
	}
	m.recent.declared += packets
	m.recent.left += own
	m.allowed += own
	m.explain()
}

// judge decides whether the port is busy. Latency sessions that are under way
// have yet to declare their packets, so the window then stays open.
func (m *meter) judge(now time.Time, underWay int) {
	elapsed := now.Sub(m.since)
	if m.since.IsZero() || elapsed < shortestWindow {
		return
	}
	switch {
	case m.tooMany(m.unexplained, uint64(underWay)*mostLatencyPackets, elapsed):
		m.lastBusy = now
	case !m.tooMany(m.unexplained, 0, elapsed) && now.Sub(m.lastBusy) >= m.holdDown:
		m.lastBusy = time.Time{}
	}
	m.judged = true
	if underWay > 0 {
		return
	}
	m.since = now
	m.unexplained = 0
	if now.Sub(m.aged) >= counterLag {
		m.age(now)
	}
}

// age starts a new period. It drops what is left of the earlier allowance, since the counters must have
// shown those packets by now.
func (m *meter) age(now time.Time) {
	if m.earlier.declared >= calibrationPackets && m.earlier.seen+m.recent.seen <= m.earlier.declared {
		m.countedOnce = true
	}
	m.earlier = m.recent
	m.recent = allowance{}
	m.aged = now
}

func (m *meter) tooMany(packets, own uint64, elapsed time.Duration) bool {
	return packets > own && float64(packets-own) > m.busyPackets*elapsed.Seconds()
}

func (m *meter) busy() bool { return !m.lastBusy.IsZero() }

// mark is a meter's state as a session begins.
type mark struct {
	at                  time.Time
	counted             bool
	seen, allowed, owed uint64
}

func (m *meter) mark(now time.Time) mark {
	return mark{
		at: now, counted: !m.readAt.IsZero(), seen: m.seen, allowed: m.allowed, owed: m.earlier.left + m.recent.left,
	}
}

// overlapped reports whether other traffic came during a bandwidth session that has declared its packets.
func (m *meter) overlapped(start mark, packets uint64, now time.Time) bool {
	seen := m.seen - start.seen
	own := m.allowed - start.allowed + start.owed
	elapsed := now.Sub(start.at)
	switch {
	case !start.counted || m.readAt.IsZero():
		return false
	case packets == 0: // The session broke off, so its share of the packets is unknown.
		m.since = now
		m.unexplained = 0
		return false
	case !m.tooMany(seen, own, elapsed):
		m.doubleCounts = 0
		return false
	case !m.tooMany(seen, own+packets, elapsed):
		m.doubleCounts++
		if m.doubleCounts > doubleCountsAllowed {
			m.countedOnce = false
			m.doubleCounts = 0
		}
	}
	// A job may have begun: the next probe waits for a new verdict.
	m.since = now
	m.unexplained = 0
	m.judged = false
	return true
}

// crowded reports whether other traffic may have slowed a burst that has declared
// its packets. Counters that do not show the burst itself lag too much to rule that out.
func (m *meter) crowded(start mark, packets uint64, now time.Time) bool {
	seen := m.seen - start.seen
	lagging := m.busy() && seen < packets/2
	return !start.counted || lagging || m.tooMany(seen, m.allowed-start.allowed, now.Sub(start.at))
}
