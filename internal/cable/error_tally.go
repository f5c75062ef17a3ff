package cable

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// longestSettling is how long after a link comes up its errors are those of training.
const longestSettling = time.Minute

// The totals that are watched. Ethernet drivers count damage among their ethtool statistics.
const (
	SymbolTotal = iota
	SymbolStatistic
	ReceiveTotal
	ReceiveStatistic
	RetrainTotal
	RetryTotal
	PacketTotal
	TotalCount
)

// ErrorFiles are the totals that stick at their maximum, by cause.
var ErrorFiles = map[ErrorCause]string{
	SymbolErrors: "symbol_error", ReceiveErrors: "port_rcv_errors", Retraining: "link_error_recovery",
}

// ErrorReading is one end of a link at one moment.
type ErrorReading struct {
	layer    link.Layer
	training training
	counters []host.Counter
	Totals   [TotalCount]host.Reading[uint64]
}

// training changes whenever a link comes up anew. It is zero while the link is down.
type training struct {
	rate                     link.Rate
	losses, carrier, members uint64
}

// ReadingOfCounters takes the errors of one end of a swept link from its counters.
func ReadingOfCounters(layer link.Layer, rate link.Rate, counters []host.Counter) ErrorReading {
	r := ErrorReading{layer: layer, counters: counters}
	if rate.Known() {
		r.training = training{rate: rate, losses: host.Find(counters, "link_downed").Value}
	}
	r.Totals[SymbolTotal], r.Totals[ReceiveTotal] = host.Find(counters,
		ErrorFiles[SymbolErrors]), host.Find(counters, ErrorFiles[ReceiveErrors])
	r.Totals[RetrainTotal] = host.Find(counters, ErrorFiles[Retraining])
	return r
}

// ReadingOfPort takes the errors and retries of a host's port.
func ReadingOfPort(port *host.Port) ErrorReading {
	r := ReadingOfCounters(port.Layer, port.Rate, port.Counters)
	if port.Layer == link.Ethernet && port.Rate.Known() {
		r.training.carrier = port.Netdev.CarrierLosses.Value
		r.training.members = uint64(len(port.Netdev.Members))
		r.Totals[SymbolStatistic] = host.FindAny(port.Netdev.Statistics, host.SymbolStatistics)
		r.Totals[ReceiveStatistic] = host.FindAny(port.Netdev.Statistics, host.CRCStatistics)
	}
	if retries := host.Retries.Count(port); retries.OK {
		r.Totals[RetryTotal], r.Totals[PacketTotal] = retries, host.PacketsSent.Count(port)
	}
	return r
}

// Stuck reports whether the cause's counter is at its maximum. The result is absent if the counter was not read.
func (r *ErrorReading) Stuck(cause ErrorCause) host.Reading[bool] {
	for _, counter := range r.counters {
		if counter.Name == ErrorFiles[cause] {
			return host.Read(counter.Saturated)
		}
	}
	return host.Reading[bool]{}
}

// ErrorTally turns readings into spans. It is not stored: errors from before this process looked do not count.
type ErrorTally struct {
	training training
	// upSince is zero for a link that was up when it was first seen.
	upSince, readAt time.Time
	seen            bool
	totals          [TotalCount]host.Reading[uint64]
}

// observe gives no span for a reading without counters, after a long silence, or while the link settles.
func (t *ErrorTally) observe(r *ErrorReading, window time.Duration, now time.Time) (span ErrorSpan, ok bool) {
	if t.seen && t.training != r.training {
		t.upSince = now
		t.totals = [TotalCount]host.Reading[uint64]{}
	}
	t.seen = true
	t.training = r.training
	if r.Totals == [TotalCount]host.Reading[uint64]{} {
		return span, false
	}
	before := t.totals
	began := t.readAt
	t.totals = r.Totals
	t.readAt = now
	elapsed := now.Sub(began)
	if before == [TotalCount]host.Reading[uint64]{} || !r.training.rate.Known() || elapsed <= 0 || elapsed > window/2 ||
		began.Sub(t.upSince) < min(longestSettling, window/3) {
		return span, false
	}
	rise := func(total int) uint64 { // A drop is a reset, or a wrap.
		if last, next := before[total], r.Totals[total]; last.OK && next.Value > last.Value {
			return next.Value - last.Value
		}
		return 0
	}
	return ErrorSpan{elapsed.Seconds(), ErrorCounts{
		Symbol: max(rise(SymbolTotal), rise(SymbolStatistic)), Receive: max(rise(ReceiveTotal), rise(ReceiveStatistic)),
		Retrains: rise(RetrainTotal), Retries: rise(RetryTotal), Packets: rise(PacketTotal),
	}}, true
}

// ErrorWatch is how errors are judged on one link.
type ErrorWatch struct {
	Window time.Duration
	Limits BitErrorLimits
	// Paused is true while errors say nothing of the cable, as during a boot.
	Paused bool
}

// Observe brings the log up to date, and reports whether that is worth storing.
func (l *ErrorLog) Observe(tally *ErrorTally, r ErrorReading, watch ErrorWatch, now time.Time) (changed bool) {
	window := cmp.Or(watch.Window, DefaultErrorWindow)
	changed = l.expire(now)
	before := l.ErrorVerdict
	if stuck := r.Stuck(l.Cause); l.Cause != "" && stuck.OK && l.Stuck != stuck.Value {
		l.Stuck = stuck.Value
		if !l.Stuck {
			*l = ErrorLog{}
		}
		changed = true
	}
	span, ok := tally.observe(&r, window, now)
	if !ok || watch.Paused {
		return changed
	}
	unlessStuck := func(cause ErrorCause, count *uint64) {
		if *count > 0 && r.Stuck(cause).Value {
			*count = 0
		}
	}
	unlessStuck(SymbolErrors, &span.Symbol)
	unlessStuck(ReceiveErrors, &span.Receive)
	unlessStuck(Retraining, &span.Retrains)
	if len(l.Spans) == 0 && span.clean() && !l.Open() {
		*l = ErrorLog{}
		return changed
	}
	began := l.append(span, window, now)
	l.judge(watch.Limits.WithDefaults(r.layer, r.training.rate), r.training.rate)
	return changed || began && len(l.Spans) > 0 && l.Open() || l.Cause != before.Cause ||
		l.Severity != before.Severity || (l.RetryRatio > 0) != (before.RetryRatio > 0)
}
