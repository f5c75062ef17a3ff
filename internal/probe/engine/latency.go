package engine

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	maxIterations = 1000
	minIterations = 5
	// latencyBudget is CPU time, since both ends poll. It holds 250 round trips of 4 µs. Each counts as long as the
	// fastest, so that an end that was kept off the CPU for a moment does not leave only a few samples.
	latencyBudget = time.Millisecond
	// latencyLimit ends an operation whose round trips are mostly held up.
	latencyLimit = 10 * time.Millisecond
)

// enoughSamples reports whether a latency operation may stop.
func enoughSamples(count int, fastest, elapsed time.Duration) bool {
	spent := time.Duration(count)*fastest >= latencyBudget || elapsed >= latencyLimit
	return count == maxIterations || count >= minIterations && spent
}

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
	fastest := latencyLimit
	for !enoughSamples(len(samples), fastest, last) {
		if err := roundTrip(); err != nil {
			return probe.Sample{}, err
		}
		now := time.Since(start)
		samples = append(samples, now-last)
		fastest = min(fastest, now-last)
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
