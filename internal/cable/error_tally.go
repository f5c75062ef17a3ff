package cable

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// longestSettling is how long after a link comes up its errors are those of training.
const longestSettling = time.Minute

// ErrorReading is one end of a link at one moment.
type ErrorReading struct {
	layer    link.Layer
	training training
	totals   host.Totals
}

// training changes whenever a link comes up anew. It is zero while the link is down.
type training struct {
	rate                     link.Rate
	losses, carrier, members uint64
}

// ReadingOfCounters takes the errors of one end of a swept link from its counters.
func ReadingOfCounters(rate link.Rate, counters []host.Counter) ErrorReading {
	return ErrorReading{layer: link.InfiniBand, training: trainingOf(rate, counters), totals: host.TotalsOf(counters)}
}

// ReadingOfHost takes the errors and retries of a host's port.
func ReadingOfHost(port *host.Port) ErrorReading {
	reading := ErrorReading{layer: port.Layer, training: trainingOf(port.Rate, port.Counters), totals: port.Totals()}
	if port.Layer == link.Ethernet && port.Rate.Known() {
		reading.training.carrier = port.Netdev.CarrierLosses.Value
		reading.training.members = uint64(len(port.Netdev.Members))
	}
	return reading
}

func trainingOf(rate link.Rate, counters []host.Counter) training {
	if !rate.Known() {
		return training{}
	}
	return training{rate: rate, losses: host.Find(counters, "link_downed").Value}
}

// HasCounters reports whether any counter of errors or retries was read.
func (r *ErrorReading) HasCounters() bool {
	return r.totals.SymbolErrors.OK || r.totals.ReceiveErrors.OK || r.totals.Retrains.OK || r.totals.Retries.OK
}

// CountsErrors reports whether a bad cable would show, so that the absence of errors means health.
// Some Ethernet drivers count only bad checksums.
func (r *ErrorReading) CountsErrors() bool {
	countsSymbols := r.totals.SymbolErrors.OK && !r.totals.SymbolErrors.Saturated
	return countsSymbols || r.totals.WideSymbolErrors.OK || r.totals.ReceiveErrors.FromNetdev
}

// CountsRetries reports whether the share of packets that were sent again can be told.
func (r *ErrorReading) CountsRetries() bool { return r.totals.Retries.OK && r.totals.PacketsSent.OK }

// totalOf returns the total behind a cause. It is absent for no cause.
func (r *ErrorReading) totalOf(cause ErrorCause) host.Total {
	switch cause {
	case SymbolErrors:
		return r.totals.SymbolErrors
	case ReceiveErrors:
		return r.totals.ReceiveErrors
	case Retraining:
		return r.totals.Retrains
	}
	return host.Total{}
}

// lostSightOf holds when the counter behind a cause is full, and no wide one stands in for it.
func (r *ErrorReading) lostSightOf(cause ErrorCause) bool {
	hasStandIn := cause == SymbolErrors && r.totals.WideSymbolErrors.OK
	return r.totalOf(cause).Saturated && !hasStandIn
}

// ErrorTally turns readings into spans. It is not stored: errors from before this process looked do not count.
type ErrorTally struct {
	training training
	// upSince is zero for a link that was up when it was first seen.
	upSince, readAt time.Time
	seen            bool
	// totals are those read at readAt. They are zero if the link has trained since.
	totals host.Totals
	// run counts the symbol errors since the link last trained or was quiet. erredAt is when the last were seen.
	run     uint64
	erredAt time.Time
	// measured is true once a span has counted since the link last trained.
	measured bool
}

// Measured reports whether errors have been counted since the link last came up, so that a lack of them means something.
func (t *ErrorTally) Measured() bool { return t.measured }

// tallied is what happened between two readings.
type tallied struct {
	span ErrorSpan
	// counts is false for a reading without counters, after a long silence, and while the link settles.
	counts bool
	// filledBy is the run of symbol errors that has just filled their counter while the link stayed up, or 0.
	filledBy uint64
}

func (t *ErrorTally) observe(r *ErrorReading, window time.Duration, now time.Time) (result tallied) {
	if t.seen && t.training != r.training {
		*t = ErrorTally{upSince: now}
	}
	t.seen = true
	t.training = r.training
	if !r.HasCounters() {
		return tallied{}
	}
	before := t.totals
	began := t.readAt
	t.totals = r.totals
	t.readAt = now
	if !r.training.rate.Known() || before == (host.Totals{}) {
		return tallied{}
	}

	symbols := r.totals.SymbolErrors.RiseSince(before.SymbolErrors)
	if symbols.Count > 0 {
		if began.Sub(t.erredAt) > window/3 {
			t.run = 0
		}
		t.run += symbols.Count
		t.erredAt = now
	}
	if symbols.Filled {
		result.filledBy = t.run
	}
	elapsed := now.Sub(began)
	watched := elapsed > 0 && elapsed <= window/2
	settled := began.Sub(t.upSince) >= min(longestSettling, window/3)
	result.counts = watched && settled
	t.measured = t.measured || result.counts
	result.span = ErrorSpan{Seconds: elapsed.Seconds(), ErrorCounts: countsBetween(before, r.totals)}
	return result
}

func countsBetween(before, after host.Totals) ErrorCounts {
	counts := ErrorCounts{
		Symbol:   after.SymbolErrors.RiseSince(before.SymbolErrors).Count,
		Receive:  after.ReceiveErrors.RiseSince(before.ReceiveErrors).Count,
		Retrains: after.Retrains.RiseSince(before.Retrains).Count,
	}
	if wide := after.WideSymbolErrors.RiseSince(before.WideSymbolErrors); wide.OK {
		counts.Symbol = wide.Count
	}
	if after.Retries.OK {
		counts.Retries = after.Retries.RiseSince(before.Retries).Count
		counts.Packets = after.PacketsSent.RiseSince(before.PacketsSent).Count
	}
	return counts
}
