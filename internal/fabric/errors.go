package fabric

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// errors is the worse of the two ends' findings.
func (c judgedLink) errors() (worst problem.Finding) {
	for end := 0; c.history != nil && end < min(len(c.history.Errors), len(c.Ends)); end++ {
		found := c.history.Errors[end].Finding(c.Ends[end].String(), c.Cable().String())
		if found.Message != "" &&
			(worst.Message == "" || found.Severity == problem.Critical && worst.Severity != problem.Critical) {
			worst = found
			worst.Message += "; cabled to " + c.Ends[1-end].String()
		}
	}
	return worst
}

// observeErrors keeps a log only for a cable that has errors, since a fabric has tens of thousands.
func (c *CableHistory) observeErrors(l *Link, watch cable.ErrorWatch, now time.Time) (changed bool) {
	var logs [2]cable.ErrorLog
	copy(logs[:], c.Errors)
	for end := range logs {
		changed = logs[end].Observe(&c.errorTallies[end],
			cable.ReadingOfCounters(link.InfiniBand, l.Rate, l.Counters(end)), watch, now) || changed
	}
	c.Errors = nil
	if logs[0].Open() || logs[1].Open() || len(logs[0].Spans)+len(logs[1].Spans) > 0 {
		c.Errors = slices.Clone(logs[:])
	}
	return changed
}
