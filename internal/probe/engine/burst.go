package engine

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// DefaultBurst takes 5 µs at 400 Gb/s: long enough to time beside a round
	// trip, and short enough to fall into the gaps in a job's traffic.
	DefaultBurst = 256 << 10
	// MinBurst is the smallest that may be asked for.
	MinBurst = MinMessage
	// burstTransfers is how many transfers a burst makes in each direction, unless burstBudget runs out first.
	burstTransfers = 4
	burstBudget    = 10 * time.Millisecond
)

// burst makes a few single transfers each way. The result's Took is set even if there is an error.
func burst(p pipe, size int) (result probe.BurstResult, err error) {
	if result.Write, err = bestTransfer(p, write, size, &result.Took); err == nil {
		result.Read, err = bestTransfer(p, read, size, &result.Took)
	}
	if err != nil {
		return probe.BurstResult{Took: result.Took}, err
	}
	return result, nil
}

// bestTransfer is the rate of the fastest transfer, since other traffic can only
// slow one: its bytes, divided by its time minus one round trip.
func bestTransfer(p pipe, op operation, size int, took *time.Duration) (float64, error) {
	s := stream{pipe: p, op: op}
	if err := s.ping(); err != nil {
		return 0, err
	}
	var fastest, spent time.Duration
	for count := 0; count < burstTransfers && spent < burstBudget; count++ {
		start := time.Now()
		err := once(p, op, size)
		elapsed := max(time.Since(start), 1)
		*took += elapsed
		spent += elapsed
		if err != nil {
			return 0, err
		}
		if count == 0 || elapsed < fastest {
			fastest = elapsed
		}
	}
	return float64(size) / max(fastest-s.roundTrip, fastest/4, 1).Seconds(), nil
}
