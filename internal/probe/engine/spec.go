package engine

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// MaxDuration caps the timed part of one bandwidth operation.
	MaxDuration = 5 * time.Second
	// MaxSustained caps it in a burn-in, whose load can stop for a job only between two sessions.
	MaxSustained = time.Second
	// StallTimeout is how long a path may deliver nothing before it counts as
	// unreachable. Soft-RoCE never gives up by itself.
	StallTimeout = 2500 * time.Millisecond
)

// Spec says what to measure.
type Spec struct {
	Kind probe.Kind `json:"kind"`
	// Duration is the timed part of one bandwidth operation.
	Duration time.Duration `json:"duration_ns"`
	// MessageSize is the size in bytes to which messages grow.
	MessageSize int `json:"message_size"`
	// BurstSize, unless 0, ends a latency probe with a burst of transfers of so many
	// bytes. A responder that grants no burst leaves it out of what it accepts.
	BurstSize int `json:"burst_size,omitempty"`
	// Sustained marks a bandwidth probe as one slice of a burn-in.
	Sustained bool `json:"sustained,omitempty"`
	// Queues, unless 0, replaces BandwidthQueues for the caller. The responder connects as many as it is offered.
	Queues int `json:"-"`
}

// Capped returns the spec with each value brought within its limits.
func (s Spec) Capped() Spec {
	s.Duration = min(max(s.Duration, time.Millisecond), MaxDuration)
	s.Sustained = s.Sustained && s.Kind == probe.Bandwidth
	if s.Sustained {
		s.Duration = min(s.Duration, MaxSustained)
	}
	if s.MessageSize <= 0 {
		s.MessageSize = MaxMessage
	}
	s.MessageSize = min(max(s.MessageSize, MinMessage), MaxMessage)
	if s.Kind != probe.Latency || s.BurstSize < MinBurst {
		s.BurstSize = 0
	}
	s.BurstSize = min(s.BurstSize, MaxMessage)
	return s
}

// Lease is the longest that the measurement may take: both operations with
// their warm-up, and time to find out that the path has stalled.
func (s Spec) Lease() time.Duration {
	if s.Kind == probe.Latency {
		return 3 * StallTimeout
	}
	return s.Duration*5/2 + 3*StallTimeout
}

// measureBandwidth measures write, then read.
func measureBandwidth(p pipe, spec Spec) (result probe.Result, err error) {
	if result.Write.BytesPerSecond, err = bandwidth(p, write, spec.Duration, spec.MessageSize); err != nil {
		return probe.Result{}, err
	}
	if result.Read.BytesPerSecond, err = bandwidth(p, read, spec.Duration, spec.MessageSize); err != nil {
		return probe.Result{}, err
	}
	return result, nil
}
