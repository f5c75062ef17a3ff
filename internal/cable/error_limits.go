package cable

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// BitErrorLimits are errors per bit that the link could have carried. A zero field means the default.
type BitErrorLimits struct {
	Warning  float64 `json:"warning,omitempty"`
	Critical float64 `json:"critical,omitempty"`
}

const (
	// FewestErrors keeps a stray error from being a rate.
	FewestErrors = 3
	// RetryLimit is retries per packet sent.
	RetryLimit = 1e-4
	// FewestRetriesPerSecond is above the retries that an idle port makes when it probes a dead peer.
	FewestRetriesPerSecond = 1
)

// WithDefaults fills in the defaults. The links with strong error correction are held to NVIDIA's limits, and the
// others to the specifications'.
func (l BitErrorLimits) WithDefaults(layer link.Layer, rate link.Rate) BitErrorLimits {
	usual := BitErrorLimits{1e-12, 1e-10}
	newerThanKnown := rate.Speed == link.UnknownSpeed && rate.Gbps >= link.NewRate(4, link.HDR).Gbps
	switch {
	case layer != link.InfiniBand:
	case rate.Speed >= link.HDR || newerThanKnown:
		usual = BitErrorLimits{1e-14, 1e-12}
	case rate.Speed == link.EDR:
		usual = BitErrorLimits{1e-13, 1e-12}
	}
	critical := cmp.Or(l.Critical, max(usual.Critical, l.Warning))
	return BitErrorLimits{cmp.Or(l.Warning, min(usual.Warning, critical)), critical}
}

// exceeded reports whether so many errors in a window are worth a warning.
func (l BitErrorLimits) exceeded(count uint64, rate link.Rate, window time.Duration) bool {
	return count >= FewestErrors && float64(count) > l.Warning*(rate.Gbps*1e9*window.Seconds())
}

// fill gives the verdict on a counter of symbol errors that has filled. The worst cables do that too soon for their
// rate to be judged, and then look clean.
func (l *ErrorLog) fill(count uint64) {
	if l.Severity != problem.Critical {
		l.ErrorVerdict = ErrorVerdict{
			Cause: SymbolErrors, Severity: problem.Critical, Count: count, Filled: true, WasCritical: true,
			RetryRatio: l.RetryRatio, RetryProbation: l.RetryProbation,
		}
	}
	l.Stuck = true
}

// serveProbation counts watched seconds off each warning's probation, or begins that for a new warning. One burst
// keeps the warning of errors up for a whole window, and that of retries for up to a third.
func (l *ErrorLog) serveProbation(before ErrorVerdict, seconds float64) {
	left := func(stands, stood bool, was, thirds float64) float64 {
		switch {
		case !stands:
			return 0
		case !stood:
			return l.Window.Seconds() * thirds / 3
		}
		return max(was-seconds, 0)
	}
	l.Probation = left(l.Severity == problem.Warning, before.Cause != "", before.Probation, 4)
	l.RetryProbation = left(l.RetryRatio > 0, before.RetryRatio > 0, before.RetryProbation, 2)
}

// judge sets the log's verdict from its spans. If the verdict's counter is stuck, only a worse verdict replaces it.
func (l *ErrorLog) judge(limits BitErrorLimits, rate link.Rate) {
	thirds, whole := l.thirds()
	l.RetryRatio = l.retryRatio(thirds, whole)
	bitsPerSecond := rate.Gbps * 1e9
	above := func(third ErrorSpan, limit float64) bool {
		return float64(third.Symbol) > limit*bitsPerSecond*third.Seconds
	}
	critical := whole.Symbol >= FewestErrors && above(thirds[0], limits.Critical) &&
		above(thirds[1], limits.Critical) && above(thirds[2], limits.Critical) &&
		l.mostly(func(span ErrorSpan) bool { return above(span, limits.Critical/2) })
	// A rate that wavers around the limit is one page, not many.
	critical = critical || l.Severity == problem.Critical && above(thirds[0], limits.Critical/2)
	if l.Stuck && (l.Cause == SymbolErrors || !critical) {
		return
	}
	cleanOfLate := thirds[0].Symbol < FewestErrors || !above(thirds[0], limits.Warning)
	if l.WasCritical && !critical && cleanOfLate {
		// The link has been repaired. Drop its earlier errors, which would otherwise raise a warning next.
		for i := range l.Spans {
			l.Spans[i].Symbol = 0
			l.Spans[i].Receive = 0
			l.Spans[i].Retrains = 0
		}
		l.WasCritical = false
		whole = ErrorSpan{}
	}
	verdict := ErrorVerdict{WasCritical: l.WasCritical || critical, RetryRatio: l.RetryRatio}
	bits := bitsPerSecond * l.Window.Seconds()
	raise := func(cause ErrorCause, severity problem.Severity, count uint64, limit float64) {
		verdict.Cause = cause
		verdict.Severity = severity
		verdict.Count = count
		verdict.Ratio = float64(count) / bits
		verdict.Limit = limit
	}
	exceeds := func(count uint64) bool { return limits.exceeded(count, rate, l.Window) }
	switch {
	case critical:
		raise(SymbolErrors, problem.Critical, whole.Symbol, limits.Critical)
		verdict.Ratio = float64(whole.Symbol) / (bitsPerSecond * whole.Seconds)
	case exceeds(whole.Symbol):
		raise(SymbolErrors, problem.Warning, whole.Symbol, limits.Warning)
	case exceeds(whole.Receive):
		raise(ReceiveErrors, problem.Warning, whole.Receive, limits.Warning)
	case whole.Retrains >= FewestErrors:
		raise(Retraining, problem.Warning, whole.Retrains, 0)
	}
	l.ErrorVerdict = verdict
}

func (l *ErrorLog) retryRatio(thirds [3]ErrorSpan, whole ErrorSpan) float64 {
	for _, third := range thirds {
		retries := float64(third.Retries)
		frequent := retries >= max(FewestErrors, FewestRetriesPerSecond*third.Seconds)
		aboveLimit := third.Packets > 0 && retries > RetryLimit*float64(third.Packets)
		if !frequent || !aboveLimit {
			return 0
		}
	}
	retrying := func(span ErrorSpan) bool { return float64(span.Retries) > RetryLimit/2*float64(span.Packets) }
	if !l.mostly(retrying) {
		return 0
	}
	return float64(whole.Retries) / float64(whole.Packets)
}
