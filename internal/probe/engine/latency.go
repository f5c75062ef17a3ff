package engine

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// A latency operation stops at maxIterations, or after latencyBudget once it has minIterations. Both ends poll
// meanwhile, so the budget is CPU time. It holds some 250 round trips of 4 µs.
const (
	maxIterations = 1000
	minIterations = 5
	latencyBudget = time.Millisecond
)

// latency times round trips one after another. As in perftest, a write's
// latency is half of a ping-pong and a read's is the whole round trip.
func latency(op operation, roundTrip func() error) (probe.Sample, error) {
	// The first one fills caches on both adapters, and is not timed.
	if err := roundTrip(); err != nil {
		return probe.Sample{}, err
	}
	samples := make([]time.Duration, 0, maxIterations)
	start := time.Now()
	var last time.Duration
	for len(samples) < maxIterations && (len(samples) < minIterations || last < latencyBudget) {
		if err := roundTrip(); err != nil {
			return probe.Sample{}, err
		}
		now := time.Since(start)
		samples = append(samples, now-last)
		last = now
	}
	slices.Sort(samples)
	sample := probe.Sample{Median: percentile(samples, 50), P99: percentile(samples, 99)}
	if op == write {
		sample.Median /= 2
		sample.P99 /= 2
	}
	return sample, nil
}

// percentile is the nearest-rank percentile of sorted samples.
func percentile(sorted []time.Duration, percent int) time.Duration {
	return sorted[(len(sorted)*percent+99)/100-1]
}
