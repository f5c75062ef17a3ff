package cable

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// DefaultErrorWindow is long enough for three errors to exceed the warning limit of an NDR link.
const DefaultErrorWindow = 15 * time.Minute

// ErrorReadings is how often in a window the counters must be read.
const ErrorReadings = 12

// ErrorCounts are what a port's counters rose by.
type ErrorCounts struct {
	Symbol   uint64 `json:"symbol_errors,omitempty"`
	Receive  uint64 `json:"receive_errors,omitempty"`
	Retrains uint64 `json:"retrains,omitempty"`
	Retries  uint64 `json:"retries,omitempty"`
	// Packets are those sent.
	Packets uint64 `json:"packets,omitempty"`
}

// ErrorSpan is a stretch of time in which a link was up and watched.
type ErrorSpan struct {
	Seconds float64 `json:"seconds"`
	ErrorCounts
}

func (s *ErrorSpan) add(other ErrorSpan) {
	s.Seconds += other.Seconds
	s.Symbol += other.Symbol
	s.Receive += other.Receive
	s.Retrains += other.Retrains
	s.Retries += other.Retries
	s.Packets += other.Packets
}

func (s *ErrorSpan) clean() bool { return s.Symbol+s.Receive+s.Retrains+s.Retries == 0 }

// ErrorLog is the last window's errors at one end of a link, and the verdict on
// them. Only time in which the link was watched counts, so a restart leaves no
// clean gap in it. It is zero while the link is clean.
type ErrorLog struct {
	// Spans begin with the oldest that has an error.
	Spans  []ErrorSpan   `json:"spans,omitempty"`
	Window time.Duration `json:"window_ns,omitempty"`
	// Until is when the last span ended.
	Until time.Time `json:"until,omitzero"`
	ErrorVerdict
}

// ErrorVerdict is kept with its log, so that a command says just what the exporter does.
type ErrorVerdict struct {
	Cause    ErrorCause       `json:"cause,omitempty"`
	Severity problem.Severity `json:"severity,omitempty"`
	// Count is how many errors of that cause the window held. For errors of bits,
	// Ratio is their share of the bits, and Limit the share that they passed.
	Count uint64  `json:"count,omitempty"`
	Ratio float64 `json:"ratio,omitempty"`
	Limit float64 `json:"limit,omitempty"`
	// Stuck is true once the cause's counter is at its maximum. The verdict then stands until that is reset.
	Stuck bool `json:"stuck,omitempty"`
	// Filled is true if the counter of symbol errors was seen to fill. Count is then the least that there were.
	Filled bool `json:"filled,omitempty"`
	// WasCritical is true from a critical verdict until the link is clean.
	WasCritical bool `json:"was_critical,omitempty"`
	// RetryRatio is the share of packets that were sent again; 0 unless that is a problem.
	RetryRatio float64 `json:"retry_ratio,omitempty"`
	// Probation and RetryProbation are the seconds for which each warning must still stand before one passing burst
	// can no longer explain it.
	Probation      float64 `json:"probation_seconds,omitempty"`
	RetryProbation float64 `json:"retry_probation_seconds,omitempty"`
}

// ErrorCause is a kind of error, in the words of a message.
type ErrorCause string

// The causes, the most telling first.
const (
	SymbolErrors  ErrorCause = "symbol error"
	ReceiveErrors ErrorCause = "receive error"
	Retraining    ErrorCause = "retraining"
)

// Open reports whether the log shows a problem.
func (l *ErrorLog) Open() bool { return l.Cause != "" || l.RetryRatio > 0 }

// ErrorWatch is how errors are judged on one link.
type ErrorWatch struct {
	Window time.Duration
	Limits BitErrorLimits
	// Paused is true while a rate of errors says nothing of the cable, as during a boot. A counter that fills does.
	Paused bool
}

// Observe brings the log up to date, and reports whether that is worth storing.
func (l *ErrorLog) Observe(tally *ErrorTally, r ErrorReading, watch ErrorWatch, now time.Time) (changed bool) {
	window := cmp.Or(watch.Window, DefaultErrorWindow)
	changed = l.expire(now)
	before := l.ErrorVerdict
	if total := r.totalOf(l.Cause); l.Stuck && total.OK && !total.Saturated {
		*l = ErrorLog{} // Someone has reset the counter, which ends the verdict.
	}
	limits := watch.Limits.WithDefaults(r.layer, r.training.rate)
	tallied := tally.observe(&r, window, now)
	switch {
	case !tallied.counts || watch.Paused:
	case len(l.Spans) == 0 && tallied.span.clean() && !l.Open():
		*l = ErrorLog{}
	default:
		began := l.append(tallied.span, window, now)
		l.judge(limits, r.training.rate)
		l.serveProbation(before, tallied.span.Seconds)
		changed = changed || began && len(l.Spans) > 0 && l.Open()
	}
	if limits.exceeded(tallied.filledBy, r.training.rate, window) {
		l.fill(tallied.filledBy)
	}
	l.Stuck = l.Stuck || r.lostSightOf(l.Cause)
	return changed || !l.saysTheSame(before)
}

// saysTheSame reports whether two verdicts raise the same problems, whatever their figures.
func (v ErrorVerdict) saysTheSame(other ErrorVerdict) bool {
	sameErrors := v.Cause == other.Cause && v.Severity == other.Severity && v.Stuck == other.Stuck &&
		v.Filled == other.Filled && (v.Probation > 0) == (other.Probation > 0)
	sameRetries := (v.RetryRatio > 0) == (other.RetryRatio > 0) && (v.RetryProbation > 0) == (other.RetryProbation > 0)
	return sameErrors && sameRetries
}

// append adds a span and drops those that have left the window. It reports whether it began a new span.
// Short readings are joined, so that the verdict does not depend on how often anyone scrapes.
func (l *ErrorLog) append(next ErrorSpan, window time.Duration, now time.Time) (began bool) {
	last := len(l.Spans) - 1
	if last >= 0 && l.Spans[last].Seconds+next.Seconds/2 < window.Seconds()/ErrorReadings {
		l.Spans[last].add(next)
	} else if last >= 0 || !next.clean() {
		l.Spans = append(l.Spans, next)
		began = true
	}
	l.Window = window
	l.Until = clock.Storable(now)
	keep := len(l.Spans)
	age := 0.0
	for i := len(l.Spans) - 1; i >= 0 && age+l.Spans[i].Seconds/2 < window.Seconds(); i-- {
		age += l.Spans[i].Seconds
		if !l.Spans[i].clean() {
			keep = i
		}
	}
	l.Spans = l.Spans[keep:]
	return began
}

// thirds sums the spans by where their middle lies, the newest third first.
func (l *ErrorLog) thirds() (thirds [3]ErrorSpan, whole ErrorSpan) {
	age := 0.0
	third := l.Window.Seconds() / 3
	for i := len(l.Spans) - 1; i >= 0; i-- {
		span := l.Spans[i]
		thirds[min(int((age+span.Seconds/2)/third), 2)].add(span)
		whole.add(span)
		age += span.Seconds
	}
	thirds[2].Seconds = max(thirds[2].Seconds, third) // The link was clean before the first span.
	return thirds, whole
}

// mostly reports whether the spans that are bad make up two thirds of the window. Sums cannot tell that: three short
// bursts put any number of errors into every third.
func (l *ErrorLog) mostly(bad func(ErrorSpan) bool) bool {
	seconds := 0.0
	for _, span := range l.Spans {
		if bad(span) {
			seconds += span.Seconds
		}
	}
	return seconds >= l.Window.Seconds()*2/3
}

// expire drops what is older than a window, as after a long outage.
func (l *ErrorLog) expire(now time.Time) (changed bool) {
	if l.Until.IsZero() || clock.Within(l.Window, l.Until, now) {
		return false
	}
	changed = l.RetryRatio > 0 || l.Open() && !l.Stuck
	stuck := l.ErrorVerdict
	*l = ErrorLog{}
	if stuck.Stuck {
		l.ErrorVerdict = stuck
		l.RetryRatio = 0
		l.RetryProbation = 0
	}
	return changed
}
