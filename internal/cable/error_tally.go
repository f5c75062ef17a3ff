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
	return countsSymbols || r.totals.ReceiveErrors.FromNetdev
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

// ErrorTally turns readings into spans. It is not stored: errors from before this process looked do not count.
type ErrorTally struct {
	training training
	// upSince is zero for a link that was up when it was first seen.
	upSince, readAt time.Time
	seen            bool
	// totals are those read at readAt. They are zero if the link has trained since.
	totals host.Totals
}

// observe gives no span for a reading without counters, after a long silence, or while the link settles.
func (t *ErrorTally) observe(r *ErrorReading, window time.Duration, now time.Time) (span ErrorSpan, ok bool) {
	if t.seen && t.training != r.training {
		t.upSince = now
		t.totals = host.Totals{}
	}
	t.seen = true
	t.training = r.training
	if !r.HasCounters() {
		return ErrorSpan{}, false
	}
	before := t.totals
	began := t.readAt
	t.totals = r.totals
	t.readAt = now

	elapsed := now.Sub(began)
	watched := before != host.Totals{} && elapsed > 0 && elapsed <= window/2
	settled := r.training.rate.Known() && began.Sub(t.upSince) >= min(longestSettling, window/3)
	if !watched || !settled {
		return ErrorSpan{}, false
	}
	return ErrorSpan{Seconds: elapsed.Seconds(), ErrorCounts: countsBetween(before, r.totals)}, true
}

func countsBetween(before, after host.Totals) ErrorCounts {
	counts := ErrorCounts{
		Symbol:   errorsBetween(before.SymbolErrors, after.SymbolErrors),
		Receive:  errorsBetween(before.ReceiveErrors, after.ReceiveErrors),
		Retrains: errorsBetween(before.Retrains, after.Retrains),
	}
	if after.Retries.OK {
		counts.Retries = after.Retries.RiseSince(before.Retries).Count
		counts.Packets = after.PacketsSent.RiseSince(before.PacketsSent).Count
	}
	return counts
}

// errorsBetween counts nothing for a counter that ends at its maximum, since its rise then gives no rate.
func errorsBetween(before, after host.Total) uint64 {
	if after.Saturated {
		return 0
	}
	return after.RiseSince(before).Count
}
