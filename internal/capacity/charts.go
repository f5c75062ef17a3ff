package capacity

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// maxChartGroups is as many lines as stay readable, and as the page has colours.
const maxChartGroups = 8

// cards are the headline figures at the top of a section.
func (v view) cards() []render.Card {
	var cards []render.Card
	add := func(title, value, detail string) {
		cards = append(cards, render.Card{Title: title, Value: value, Detail: detail})
	}
	total := v.All.Total
	incidents := v.All.Incidents
	hours := " " + v.noun + "-hours"
	if s := total.State; s != nil {
		add("Availability", unit.Percent(s.Availability, 3),
			"of the "+unit.Percent(s.Coverage, 1)+" of"+hours+" that have data")
		add("Lost to down links", unit.Percent(s.LostDownRatio, 3), "of capacity; "+unit.Hours(s.DownHours)+hours)
		add("Lost to degraded links", unit.Percent(s.LostDegradedRatio, 3),
			"of capacity; "+unit.Hours(s.DegradedHours)+hours)
	}
	add("Incidents", strconv.Itoa(incidents.Count), strconv.Itoa(incidents.Open)+" still open")
	if incidents.MedianRepairSeconds != nil {
		add("Median time to repair", repairCell(incidents), "until the link was next seen healthy")
	} else {
		add("Median time to repair", "none", "no incident began and ended in the range")
	}
	covered := func(coverage float64) string { return unit.Percent(coverage, 1) + " of" + hours + " have data" }
	if t := total.Traffic; t != nil {
		add("Mean utilisation", unit.Percent(t.Mean, 1), "p95 "+unit.Percent(t.P95, 1)+"; "+covered(t.Coverage))
		if v.All.Trend != nil {
			add("Utilisation trend", trendCell(v.All.Trend), "per 30 days")
		}
	}
	if p := total.Probes; p != nil {
		add("Measured of ceiling", unit.Percent(p.Ratio, 1), "RDMA write; "+covered(p.Coverage))
	}
	return cards
}

func (v view) charts() []render.Chart {
	var charts []render.Chart
	add := func(title, note string, s scale, curves ...curve) {
		if drawn, ok := v.report.plot(title, note, s, curves...); ok {
			charts = append(charts, drawn)
		}
	}
	add("Bandwidth", "summed over the "+v.noun+"s that have each figure", rateScale(),
		curve{"expected", v.All, ofState(func(s *State) float64 { return s.Expected })},
		curve{"negotiated", v.All, ofState(func(s *State) float64 { return s.Negotiated })},
		curve{"used", v.All, ofTraffic(func(t *Traffic) float64 { return t.Used })},
		curve{"measured", v.All, ofProbes(func(p *Probes) float64 { return p.Measured })})
	add("Capacity lost", "share of the expected rate", percentScale(0, 0.1),
		v.curves(ofState(func(s *State) float64 { return s.LostRatio }))...)
	add("Availability", "share of "+v.noun+"-hours up, at any rate", percentScale(99.9, 100),
		v.curves(ofState(func(s *State) float64 { return s.Availability }))...)
	add("Coverage", "share of "+v.noun+"-hours with data", percentScale(0, 100),
		v.curves(ofState(func(s *State) float64 { return s.Coverage }))...)
	add("Mean utilisation", "busier direction", percentScale(0, 1),
		v.curves(ofTraffic(func(t *Traffic) float64 { return t.Mean }))...)
	add("p95 utilisation", "exceeded 5% of the time", percentScale(0, 1),
		v.curves(ofTraffic(func(t *Traffic) float64 { return t.P95 }))...)
	add("Measured of ceiling", "best RDMA write", percentScale(50, 100),
		v.curves(ofProbes(func(p *Probes) float64 { return p.Ratio }))...)
	return charts
}

// curves has one for each group, or only their sum when they are too many.
func (v view) curves(value figure) []curve {
	groups := v.Groups
	if len(groups) == 0 || len(groups) > maxChartGroups {
		groups = []Group{v.All}
	}
	curves := make([]curve, len(groups))
	for i, group := range groups {
		curves[i] = curve{v.groupName(group), group, value}
	}
	return curves
}

func ofState(pick func(*State) float64) figure {
	return func(f Figures) (float64, bool) { return pickFrom(f.State, pick) }
}

func ofTraffic(pick func(*Traffic) float64) figure {
	return func(f Figures) (float64, bool) { return pickFrom(f.Traffic, pick) }
}

func ofProbes(pick func(*Probes) float64) figure {
	return func(f Figures) (float64, bool) { return pickFrom(f.Probes, pick) }
}

func pickFrom[Part any](part *Part, pick func(*Part) float64) (float64, bool) {
	if part == nil {
		return 0, false
	}
	return pick(part), true
}

// figure picks one value out of Figures, or reports false for a gap.
type figure func(Figures) (float64, bool)

// curve is one figure of one group over the periods.
type curve struct {
	name  string
	group Group
	value figure
}

// scale is how a kind of figure is shown on an axis.
type scale struct {
	// factor turns a figure into the axis's unit.
	factor    float64
	low, high float64
	label     func(float64) string
}

func percentScale(low, high float64) scale {
	label := func(percent float64) string { return strconv.FormatFloat(percent, 'g', 6, 64) + "%" }
	return scale{factor: 100, low: low, high: high, label: label}
}

func rateScale() scale {
	label := func(gbps float64) string { return unit.BitRate(gbps * link.BytesPerGigabit) }
	return scale{factor: 1 / link.BytesPerGigabit, low: 0, high: 1, label: label}
}

// plotSpans is the parts of a range that each get a point in a chart, and how to
// name one. They are the periods, unless those are too few to make a line.
func plotSpans(whole Range, period Period, step time.Duration) (spans []Range, name func(time.Time) string) {
	const fewest, most = 5, 48
	for _, p := range []Period{period, Day} {
		spans = whole.split(p)
		if len(spans) >= fewest {
			return spans, p.name
		}
	}
	stepsPerPart := (grid{whole, step}.len() + most - 1) / most
	parts := grid{whole, step * time.Duration(stepsPerPart)}
	spans = make([]Range, parts.len())
	for i := range spans {
		spans[i] = Range{parts.start(i), parts.end(i)}
	}
	layout := "Jan 2 15:04"
	if whole.duration() <= 24*time.Hour {
		layout = "15:04"
	}
	return spans, func(t time.Time) string { return t.Format(layout) }
}

// plot lays curves over the report's range. It reports false when none of them has a value.
func (r *Report) plot(title, note string, s scale, curves ...curve) (chart render.Chart, hasData bool) {
	chart = render.Chart{Title: title, Note: note, Low: s.low, High: s.high, Label: s.label}
	share := func(t time.Time) float64 { return float64(t.Sub(r.From)) / float64(r.duration()) }
	spans, name := plotSpans(r.Range, r.Period, time.Duration(r.StepSeconds)*time.Second)
	for _, span := range spans {
		chart.Periods = append(chart.Periods, render.Period{
			Name: name(span.From), From: share(span.From), To: share(span.To),
		})
	}
	for _, c := range curves {
		values := slices.Repeat([]float64{math.NaN()}, len(c.group.plotted))
		for i, figures := range c.group.plotted {
			if value, known := c.value(figures); known {
				values[i] = value * s.factor
				hasData = true
			}
		}
		chart.Curves = append(chart.Curves, render.Curve{Name: c.name, Values: values})
	}
	return chart, hasData
}
