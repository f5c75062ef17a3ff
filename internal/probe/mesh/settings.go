package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// Settings say whom a node probes and when.
type Settings struct {
	Transport probe.Transport
	// Partners is how many paths each port starts.
	Partners int
	// Interval and LatencyInterval are how often each path is due.
	Interval, LatencyInterval time.Duration
	// BusyPackets is the rate of other packets, per second, above which a port is busy.
	BusyPackets float64
	// SwitchHosts, unless 0, is how many consecutive entries of the sorted peer
	// list share a switch.
	SwitchHosts int
	// BurstSize is the bytes in each transfer of a burst; 0 for no bursts.
	BurstSize int
	// AllowBurnIn lets a command keep the ports under sustained load.
	AllowBurnIn bool
	// Poll is the longest time between two looks at the host's ports and jobs.
	Poll time.Duration
}

// The largest settings that make sense.
const (
	MaxPartners = mostAsked
	MaxInterval = longestKept
)

// DefaultSettings are the defaults of the flags.
func DefaultSettings() Settings {
	return Settings{
		Transport: probe.RDMA, Partners: 3, Interval: 15 * time.Minute, LatencyInterval: 30 * time.Second,
		BusyPackets: 10_000, BurstSize: engine.DefaultBurst, Poll: 5 * time.Second,
	}
}

const (
	// mostAsked is how many peers a port asks when it looks for idle ones, along
	// its ring or on one side of the sorted list.
	mostAsked = 64
	// A peer that is in another session is tried again after a random pause.
	shortestRetry = time.Second
	longestRetry  = 3 * time.Second
	// A port takes part in retestsPerInterval bandwidth probes beyond the schedule, in both roles together,
	// and may save up retestBurst of them. At 250 ms each, those and its six scheduled probes stay within 1%
	// of any two default intervals. It keeps retestReserve of them for the retests that it starts, since its
	// peers wait for those results.
	retestsPerInterval = 12
	retestBurst        = 20
	retestReserve      = 4
	// longestKept is how long a result lasts while probes are being skipped.
	longestKept = 7 * 24 * time.Hour
)

func (s *Settings) interval(kind probe.Kind) time.Duration {
	if kind == probe.Latency {
		return s.LatencyInterval
	}
	return s.Interval
}

// tick is how often a node looks at its ports and their traffic.
func (s *Settings) tick() time.Duration {
	return min(max(min(s.Interval, s.LatencyInterval)/4, 100*time.Millisecond), s.Poll)
}

// confirmDelay is the pause before a bad result is retested: long enough for noise to pass, and for the
// peer to probe another node.
func (s *Settings) confirmDelay() time.Duration {
	return min(max(s.Interval/15, time.Second), time.Minute)
}

// holdDown is how long a port stays busy after its traffic stops, since jobs
// pause between their phases.
func (s *Settings) holdDown() time.Duration { return min(s.Interval/4, 30*time.Second) }

// lifetime is how long a result lasts: three intervals, and at least as long as
// a few stalled probes may hold up the next one.
func (s *Settings) lifetime(kind probe.Kind) time.Duration {
	return max(3*s.interval(kind), 30*time.Second)
}

// evidenceLifetime is how long a bad result counts towards blame.
func (s *Settings) evidenceLifetime() time.Duration {
	return max(3*s.Interval, 3*s.LatencyInterval, 2*time.Minute)
}

// callerLifetime is how long a peer that has stopped calling is still expected to.
func (s *Settings) callerLifetime() time.Duration {
	return s.LatencyInterval*5/4 + 3*longestRetry
}

// stillValid reports whether a result from the time learnt still counts. It counts for lifetime, and for
// up to longestKept while the probes that would replace it are being skipped. skipped is the time of the
// latest skip.
func stillValid(learnt, skipped, now time.Time, lifetime time.Duration) bool {
	age := now.Sub(learnt)
	return age <= lifetime || age <= longestKept && now.Sub(skipped) <= lifetime
}
