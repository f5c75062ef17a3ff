package fabric

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// errors is the worse of the two ends' findings.
func (c judgedLink) errors() (worst problem.Finding) {
	if c.history == nil {
		return worst
	}
	for end := range min(len(c.history.Errors), len(c.Ends)) {
		finding := c.history.Errors[end].Finding(c.Ends[end].String(), c.Cable().String())
		graver := finding.Severity == problem.Critical && worst.Severity != problem.Critical
		surer := worst.Passing && !finding.Passing
		if finding.Message != "" && (worst.Message == "" || graver || surer) {
			worst = finding
			worst.Message += "; cabled to " + c.Ends[1-end].String()
		}
	}
	return worst
}

// ErrorsUnknown holds while a lack of errors says nothing of the link: the counter of symbol errors is full at one
// end, or was read at neither.
func (l *Link) ErrorsUnknown() bool {
	near := host.TotalsOf(l.Counters(0)).SymbolErrors
	far := host.TotalsOf(l.Counters(1)).SymbolErrors
	return near.Saturated || far.Saturated || !near.OK && !far.OK
}

// seenWithoutErrors is false while a link settles. It is also false for a mere warning, since it takes a whole window
// to tell whether errors are critical again.
func (l *Link) seenWithoutErrors() bool {
	if l.history == nil || l.ErrorsUnknown() {
		return false
	}
	measured := l.history.errorTallies[0].Measured() || l.history.errorTallies[1].Measured()
	return measured && l.problem(problem.LinkErrors) == nil
}

// observeErrors keeps a log only for a cable that has errors, since a fabric has tens of thousands.
func (c *CableHistory) observeErrors(l *Link, watch cable.ErrorWatch, now time.Time) (changed bool) {
	var logs [2]cable.ErrorLog
	copy(logs[:], c.Errors)
	for end := range logs {
		reading := cable.ReadingOfCounters(l.Rate, l.Counters(end))
		if logs[end].Observe(&c.errorTallies[end], reading, watch, now) {
			changed = true
		}
	}
	c.Errors = nil
	if logs[0].Open() || logs[1].Open() || len(logs[0].Spans)+len(logs[1].Spans) > 0 {
		c.Errors = slices.Clone(logs[:])
	}
	return changed
}
