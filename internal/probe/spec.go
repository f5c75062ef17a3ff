package probe

import (
	"math"
	"time"
)

const (
	// MaxDuration caps the timed part of one bandwidth operation.
	MaxDuration = 5 * time.Second
	// StallTimeout is how long a path may deliver nothing before it counts as
	// unreachable. Soft-RoCE never gives up by itself.
	StallTimeout = 2500 * time.Millisecond
)

// Spec says what to measure.
type Spec struct {
	Kind Kind `json:"kind"`
	// Duration is the timed part of one bandwidth operation.
	Duration time.Duration `json:"duration_ns"`
	// MessageSize is the size in bytes to which messages grow.
	MessageSize int `json:"message_size"`
}

// Capped brings whatever was asked within the limits.
func (s Spec) Capped() Spec {
	s.Duration = min(max(s.Duration, time.Millisecond), MaxDuration)
	if s.MessageSize <= 0 {
		s.MessageSize = MaxMessage
	}
	s.MessageSize = min(max(s.MessageSize, MinMessage), MaxMessage)
	return s
}

// Lease is the longest that the measurement may take: both operations with
// their warm-up, and time to find out that the path has stalled.
func (s Spec) Lease() time.Duration {
	if s.Kind == Latency {
		return 3 * StallTimeout
	}
	return s.Duration*5/2 + 3*StallTimeout
}

// measureBandwidth measures write, then read.
func measureBandwidth(p pipe, spec Spec) (result Result, err error) {
	if result.Write.BytesPerSecond, err = bandwidth(p, write, spec.Duration, spec.MessageSize); err != nil {
		return Result{}, err
	}
	if result.Read.BytesPerSecond, err = bandwidth(p, read, spec.Duration, spec.MessageSize); err != nil {
		return Result{}, err
	}
	return result, nil
}

// Check refuses a result that cannot be true. wire is the rate of the slower
// end in bytes per second, or 0 when it is unknown.
func (r Result) Check(kind Kind, transport Transport, wire float64) error {
	if kind == Latency {
		if r.Write.Median <= 0 || transport == RDMA && r.Read.Median <= 0 {
			return Errorf(Implausible, "measured a latency of zero")
		}
		return nil
	}
	for _, rate := range [...]float64{r.Write.BytesPerSecond, r.Read.BytesPerSecond} {
		if !(rate > 0) || math.IsInf(rate, 0) {
			return Errorf(Implausible, "measured %g bytes per second", rate)
		}
		if wire > 0 && rate > wire {
			return Errorf(Implausible, "measured %.4g bytes per second on a wire that carries %.4g", rate, wire)
		}
	}
	return nil
}
