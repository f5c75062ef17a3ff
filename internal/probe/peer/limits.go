package peer

import (
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/web/lobby"
)

const (
	// maxWaiting is how many connections may be open that are not sessions.
	maxWaiting  = 128
	maxSessions = 64

	// Requests a second, each with a burst of twice as many.
	peerRate            = 200
	unauthenticatedRate = 20

	// maxFailedHandshakes is how many costly handshakes one address may fail in a second.
	maxFailedHandshakes = 20

	dutyShare = 0.25
	dutyBurst = 10 * time.Second
)

// limits is what a responder will do at most, whatever callers ask. A caller that meets one counts a skip with the
// reason rate_limited. The Lease of its engine.Spec bounds each session, and api.go the size of each message.
type limits struct {
	peers, unauthenticated *rate.Limiter
	warnings               rate.Sometimes
	handshakes             failedHandshakes
	sessions               *semaphore.Weighted
	// duty is kept by kind, so that neither can starve the other.
	duty map[probe.Kind]*dutyCycle
	// orders limits the time of the probes that this node makes for a command.
	orders dutyCycle
}

func newLimits() *limits {
	return &limits{
		peers:           rate.NewLimiter(peerRate, 2*peerRate),
		unauthenticated: rate.NewLimiter(unauthenticatedRate, 2*unauthenticatedRate),
		warnings:        rate.Sometimes{Interval: time.Minute},
		sessions:        semaphore.NewWeighted(maxSessions),
		duty:            map[probe.Kind]*dutyCycle{probe.Bandwidth: {}, probe.Latency: {}},
	}
}

// failedHandshakes counts failures by address, so that one host cannot keep the others out. It remembers only the
// current second, which bounds its size.
type failedHandshakes struct {
	mutex  sync.Mutex
	since  time.Time
	counts map[string]int
}

func (f *failedHandshakes) fail(from net.Addr) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if time.Since(f.since) >= time.Second {
		f.since = time.Now()
		f.counts = map[string]int{}
	}
	f.counts[lobby.Client(from)]++
}

func (f *failedHandshakes) exhausted(from net.Addr) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return time.Since(f.since) < time.Second && f.counts[lobby.Client(from)] >= maxFailedHandshakes
}

// dutyCycle keeps sessions to dutyShare of the time, after a first dutyBurst. A session is charged for
// its time when it ends, and later sessions are refused until that time has been earned.
type dutyCycle struct {
	mutex sync.Mutex
	// paidUp is when the time used so far will have been earned.
	paidUp time.Time
}

func (d *dutyCycle) available() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return time.Until(d.paidUp) < earning(dutyBurst)
}

func (d *dutyCycle) charge(used time.Duration) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if start := time.Now().Add(-used); d.paidUp.Before(start) {
		d.paidUp = start
	}
	d.paidUp = d.paidUp.Add(earning(used))
}

// earning is how much time must pass to earn this much session time.
func earning(sessions time.Duration) time.Duration {
	return time.Duration(float64(sessions) / dutyShare)
}
