package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// The confirmed bandwidth is the best of the last confirmingRounds rounds that had a good result. A host
// is now and then slow for minutes, and in a large fleet some hosts are slow for two rounds in a row.
const confirmingRounds = 3

// bests are the highest bandwidths of the probes that a port has started.
type bests struct {
	// round is the best of the last round, or any better result since.
	round rates
	// open is true during a round. The fields below it say what the round has brought so far.
	open                         bool
	current                      rates
	skipped, failed, unreachable bool

	// good are the best results that met the limits in each of the latest rounds, oldest first.
	good []rates
	// bursts are the bursts of the last interval that no later burst has beaten.
	bursts []rates
}

// rates are in bytes per second.
type rates struct {
	write, read float64
	at          time.Time
}

func bestOf(all ...rates) (best rates) {
	for _, r := range all {
		best = rates{max(best.write, r.write), max(best.read, r.read), later(best.at, r.at)}
	}
	return best
}

func (b *bests) add(a *attempt, now time.Time, interval time.Duration) {
	got := rates{a.result.Write.BytesPerSecond, a.result.Read.BytesPerSecond, now}
	switch {
	case a.kind == probe.Burst && a.err == nil:
		b.bursts = slices.DeleteFunc(b.bursts, func(old rates) bool {
			beaten := old.write <= got.write && old.read <= got.read
			return beaten || now.Sub(old.at) > interval
		})
		b.bursts = append(b.bursts, got)
	case a.kind != probe.Bandwidth:
	case a.skipped():
		b.skipped = true
	case a.err != nil:
		b.failed = true
		b.unreachable = b.unreachable || a.grade == probe.GradeUnreachable
	default:
		b.current = bestOf(b.current, got)
		b.round = bestOf(b.round, got)
		peerFillsPort := a.ceiling == 0 || a.ceiling >= a.local.Ceiling
		if a.grade == probe.GradeGood && peerFillsPort {
			b.keepGood(got, interval)
		}
	}
}

// keepGood adds a good result. Results within a third of an interval count as one round, which has the
// time of the first.
func (b *bests) keepGood(got rates, interval time.Duration) {
	if last := len(b.good) - 1; last >= 0 && got.at.Sub(b.good[last].at) < interval/3 {
		got.at = b.good[last].at
		b.good[last] = bestOf(b.good[last], got)
		return
	}
	if len(b.good) == confirmingRounds {
		b.good = slices.Delete(b.good, 0, 1)
	}
	b.good = append(b.good, got)
}

func (b *bests) beginRound() {
	b.endRound()
	b.open = true
	b.current = rates{}
	b.skipped = false
	b.failed = false
	b.unreachable = false
}

// endRound replaces the last round's best with this round's. A round without a result withdraws the old
// value if a path was unreachable, or if probes failed and none was skipped.
func (b *bests) endRound() {
	measured := !b.current.at.IsZero()
	withdrawn := b.unreachable || b.failed && !b.skipped
	if b.open && (measured || withdrawn) {
		b.round = b.current
	}
	b.open = false
}

func (b *bests) confirmed() rates {
	if len(b.good) < confirmingRounds {
		return rates{}
	}
	return bestOf(b.good...)
}

func (b *bests) burst(since time.Time) (best rates) {
	for _, burst := range b.bursts {
		if !burst.at.Before(since) {
			best = bestOf(best, burst)
		}
	}
	return best
}
