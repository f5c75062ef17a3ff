package capacity

import (
	"maps"
	"math"
	"slices"
	"time"
)

// reading is every measure of a group in one step.
type reading [measureCount]float64

// utilisationBins sets the resolution of the 95th percentile. Bins keep the
// memory of a long report independent of its number of steps.
const utilisationBins = 1000

// tally integrates readings over time.
type tally struct {
	// integral is each measure times hours.
	integral reading
	// The hours in which any link was seen, metered and measured.
	stateHours, trafficHours, probeHours float64
	// binHours is the hours spent at each utilisation, until close turns it into p95.
	binHours map[int]float64
	p95      float64
}

func (t *tally) add(r reading, hours float64) {
	for m, value := range r {
		t.integral[m] += value * hours
	}
	t.stateHours += hours
	if r[usable] > 0 {
		t.trafficHours += hours
		if t.binHours == nil {
			t.binHours = map[int]float64{}
		}
		// A rate looks back 5 minutes, so it can exceed a link that has just slowed.
		t.binHours[int(math.Round(min(r[used]/r[usable], 1)*utilisationBins))] += hours
	}
	if r[ceiling] > 0 {
		t.probeHours += hours
	}
}

// close finds the lowest utilisation that was not exceeded 95% of the time.
func (t *tally) close() {
	const roundingSlack = 1e-9
	remaining := (0.95 - roundingSlack) * t.trafficHours
	for _, bin := range slices.Sorted(maps.Keys(t.binHours)) {
		if remaining -= t.binHours[bin]; remaining <= 0 {
			t.p95 = float64(bin) / utilisationBins
			break
		}
	}
	t.binHours = nil
}

func (t *tally) figures(span Range, peakLinks float64) Figures {
	figures, sum := Figures{Range: span}, t.integral
	coverage := func(m measure) float64 { return min(sum[m]/(peakLinks*span.duration().Hours()), 1) }
	if sum[links] > 0 && sum[expected] > 0 {
		figures.State = &State{
			Coverage:      coverage(links),
			Availability:  1 - sum[linksDown]/sum[links],
			DownHours:     sum[linksDown],
			DegradedHours: sum[linksDegraded],
			Expected:      sum[expected] / t.stateHours,
			Negotiated:    sum[negotiated] / t.stateHours,
			Lost:          sum[lost] / t.stateHours,
			LostRatio:     sum[lost] / sum[expected],
		}
	}
	if t.trafficHours > 0 {
		figures.Traffic = &Traffic{
			Coverage: coverage(linksMetered),
			Used:     sum[used] / t.trafficHours,
			Mean:     sum[used] / sum[usable],
			P95:      t.p95,
		}
	}
	if t.probeHours > 0 {
		figures.Probes = &Probes{
			Coverage: coverage(linksMeasured),
			Measured: sum[measured] / t.probeHours,
			Ceiling:  sum[ceiling] / t.probeHours,
			Ratio:    sum[measured] / sum[ceiling],
		}
	}
	return figures
}

// trend fits a least-squares line through the mean utilisation of whole days.
// Part of a day is left out: it would bend the line by the daily cycle.
type trend struct {
	origin          time.Time
	n, x, y, xx, xy float64
}

const (
	minTrendDays     = 7
	minTrendDayHours = 20
	trendHorizon     = 30 * 24 * time.Hour
)

func (t *trend) add(day Range, traffic *tally) {
	if traffic.trafficHours < minTrendDayHours {
		return
	}
	if t.n == 0 {
		t.origin = day.From
	}
	x := float64(day.From.Sub(t.origin)) / float64(trendHorizon)
	y := traffic.integral[used] / traffic.integral[usable]
	t.n, t.x, t.y, t.xx, t.xy = t.n+1, t.x+x, t.y+y, t.xx+x*x, t.xy+x*y
}

func (t *trend) slope() *float64 {
	if t.n < minTrendDays {
		return nil
	}
	return new((t.n*t.xy - t.x*t.y) / (t.n*t.xx - t.x*t.x))
}

// history is everything that is kept of one group while a report is built.
type history struct {
	labels    map[string]string
	peakLinks float64
	total     tally
	periods   []tally
	trend     trend
}

// addDay takes a reading for each step of one day, which lies in the given period.
func (h *history) addDay(period int, day grid, readings []reading) {
	var today tally
	for step, r := range readings {
		if r[links] == 0 {
			continue
		}
		h.peakLinks = max(h.peakLinks, r[links])
		for _, t := range []*tally{&today, &h.periods[period], &h.total} {
			t.add(r, day.hours(step))
		}
	}
	h.trend.add(day.Range, &today)
}

func (h *history) group(whole Range, periods []Range) Group {
	h.total.close()
	group := Group{Labels: h.labels, PeakLinks: h.peakLinks, Total: h.total.figures(whole, h.peakLinks), Trend: h.trend.slope()}
	for i, span := range periods {
		group.Periods = append(group.Periods, h.periods[i].figures(span, h.peakLinks))
	}
	return group
}
