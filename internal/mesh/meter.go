package mesh

import "time"

const (
	// shortestWindow is the least time over which traffic is judged.
	shortestWindow = 500 * time.Millisecond
	// counterLag is how long a packet may take to be counted. bnxt_re's firmware
	// writes its counters once a second, and the netdev of an mlx5 switchdev
	// uplink gives the values that the read before had it fetch.
	counterLag = 2 * time.Second
	// controlPackets allows for a session's own requests, which may share the port.
	controlPackets = 64
	// mostLatencyPackets is 1,000 iterations of both operations with their
	// acknowledgements, counted twice.
	mostLatencyPackets = 16_000
	// telling is how many packets it takes to see how often each is counted.
	telling = 1000
	// misfitsAllowed is how many probes running may look counted twice before that is believed.
	misfitsAllowed = 2
)

// meter tells a port's other traffic from the probes' own, by its packet counters.
type meter struct {
	// busyPackets and holdDown are those of Settings.
	busyPackets float64
	holdDown    time.Duration

	// reading is the counters' latest total, which came at readAt; zero if there is none.
	reading uint64
	readAt  time.Time
	// seen and allowed only grow: they are all packets, and those that probes account for.
	seen, allowed uint64

	// The window opened at since. unexplained of its packets are not known to be the probes'.
	since       time.Time
	unexplained uint64
	// recent is for the probes that ended after aged, and earlier for those of the period before.
	recent, earlier allowance
	aged            time.Time

	// countedOnce is true once the total has shown that it does not count a
	// probe's packets a second time, in the netdev. Drivers differ in that.
	countedOnce bool
	misfits     int

	// lastBusy is the end of the last window with too many; zero once the port is idle.
	lastBusy time.Time
	// judged is false until a window has been, at the start and after an overlap.
	judged bool
}

// allowance is the packets of one period's probes.
type allowance struct {
	// declared is what the probes say they moved, and left what the counters may yet show of it.
	declared, left uint64
	// seen is all that the counters showed in the period.
	seen uint64
}

// read takes in a total that was asked for at one time and came at another.
func (m *meter) read(total uint64, known bool, asked, now time.Time) {
	switch {
	case !known:
		m.readAt, m.since, m.lastBusy = time.Time{}, time.Time{}, time.Time{}
		return
	case m.readAt.IsZero():
		m.since, m.unexplained = now, 0
	case total >= m.reading:
		grown := total - m.reading
		m.seen, m.unexplained, m.recent.seen = m.seen+grown, m.unexplained+grown, m.recent.seen+grown
	case asked.Before(m.readAt): // A later read overtook this one. Otherwise the counters were reset.
		return
	}
	m.reading, m.readAt = total, now
	m.explain()
}

func (m *meter) explain() {
	for _, period := range [...]*allowance{&m.earlier, &m.recent} {
		own := min(period.left, m.unexplained)
		period.left, m.unexplained = period.left-own, m.unexplained-own
	}
}

// declare allows for a session that has ended. twice says that the netdev may count its packets again.
func (m *meter) declare(packets uint64, twice bool) {
	own := packets + controlPackets
	if twice && !m.countedOnce {
		own += packets
	}
	m.recent.declared, m.recent.left, m.allowed = m.recent.declared+packets, m.recent.left+own, m.allowed+own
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
	if m.judged = true; underWay > 0 {
		return
	}
	m.since, m.unexplained = now, 0
	if now.Sub(m.aged) >= counterLag {
		m.age(now)
	}
}

// age drops what is left of the earlier allowance, which the counters have had time and a read to show.
func (m *meter) age(now time.Time) {
	if m.earlier.declared >= telling && m.earlier.seen+m.recent.seen <= m.earlier.declared {
		m.countedOnce = true
	}
	m.earlier, m.recent, m.aged = m.recent, allowance{}, now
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
	return mark{at: now, counted: !m.readAt.IsZero(), seen: m.seen, allowed: m.allowed, owed: m.earlier.left + m.recent.left}
}

// overlapped reports whether other traffic came during a bandwidth session that has declared its packets.
func (m *meter) overlapped(start mark, packets uint64, now time.Time) bool {
	seen, own, elapsed := m.seen-start.seen, m.allowed-start.allowed+start.owed, now.Sub(start.at)
	switch {
	case !start.counted || m.readAt.IsZero():
		return false
	case packets == 0: // It broke off, so nobody knows how many were its own.
		m.since, m.unexplained = now, 0
		return false
	case !m.tooMany(seen, own, elapsed):
		m.misfits = 0
		return false
	case !m.tooMany(seen, own+packets, elapsed):
		if m.misfits++; m.misfits > misfitsAllowed {
			m.countedOnce, m.misfits = false, 0
		}
	}
	m.since, m.unexplained, m.judged = now, 0, false // A job may have begun: the next probe waits for a new verdict.
	return true
}

// crowded reports whether other traffic may have slowed a burst that has declared
// its packets. Counters that do not show the burst itself lag too much to rule that out.
func (m *meter) crowded(start mark, packets uint64, now time.Time) bool {
	seen := m.seen - start.seen
	return !start.counted || m.busy() && seen < packets/2 || m.tooMany(seen, m.allowed-start.allowed, now.Sub(start.at))
}
