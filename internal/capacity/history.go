package capacity

import (
	"slices"
	"sort"
	"time"
)

// timeline is a tally for each of some consecutive spans.
type timeline struct {
	spans   []Range
	tallies []tally
}

func newTimeline(spans []Range) timeline { return timeline{spans, make([]tally, len(spans))} }

// at finds the tally whose span holds t.
func (l timeline) at(t time.Time) *tally {
	return &l.tallies[sort.Search(len(l.spans)-1, func(i int) bool { return t.Before(l.spans[i].To) })]
}

// closeUpTo closes the tallies of the spans that have ended, which frees most of their memory.
func (l timeline) closeUpTo(t time.Time) {
	for i := range l.tallies {
		if !l.spans[i].To.After(t) {
			l.tallies[i].close()
		}
	}
}

func (l timeline) figures(peakLinks float64) []Figures {
	figures := make([]Figures, len(l.spans))
	for i, span := range l.spans {
		figures[i] = l.tallies[i].figures(span, peakLinks)
	}
	return figures
}

// history is everything that is kept of one group while a report is built.
type history struct {
	labels           map[string]string
	peakLinks        float64
	total            tally
	periods, plotted timeline
	trend            trend
	incidents        Incidents
	repairs          []time.Duration
}

// talliesAt returns the tallies whose spans hold t.
func (h *history) talliesAt(t time.Time) [3]*tally {
	return [3]*tally{&h.total, h.periods.at(t), h.plotted.at(t)}
}

// addDay takes a reading for each step of one day.
func (h *history) addDay(day grid, readings []reading) {
	var today tally
	for step, r := range readings {
		if r[links] == 0 {
			continue
		}
		h.peakLinks = max(h.peakLinks, r[links])
		today.add(r, day.seconds(step))
		for _, t := range h.talliesAt(day.sampleTime(step)) {
			t.add(r, day.seconds(step))
		}
	}
	h.trend.add(day.Range, &today)
	h.periods.closeUpTo(day.To)
	h.plotted.closeUpTo(day.To)
}

func (h *history) addLoss(day grid, loss stream) {
	for _, p := range loss.points {
		for _, t := range h.talliesAt(day.sampleTime(p.step)) {
			if isDown(loss) {
				t.downBytes += p.value * day.seconds(p.step)
			} else {
				t.degradedBytes += p.value * day.seconds(p.step)
			}
		}
	}
}

func (h *history) addIncidents(link *linkRecord) {
	h.incidents.Count += link.Incidents
	if !link.openSince.IsZero() {
		h.incidents.Open++
	}
	h.repairs = append(h.repairs, link.repairs...)
}

func (h *history) group(whole Range) Group {
	h.total.close()
	h.periods.closeUpTo(whole.To)
	h.plotted.closeUpTo(whole.To)
	if n := len(h.repairs); n > 0 {
		slices.Sort(h.repairs)
		h.incidents.MedianRepairSeconds = new((h.repairs[(n-1)/2] + h.repairs[n/2]).Seconds() / 2)
	}
	return Group{
		Labels:    h.labels,
		PeakLinks: h.peakLinks,
		Total:     h.total.figures(whole, h.peakLinks),
		Trend:     h.trend.slope(),
		Periods:   h.periods.figures(h.peakLinks),
		Incidents: h.incidents,
		plotted:   h.plotted.figures(h.peakLinks),
	}
}
