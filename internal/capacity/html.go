package capacity

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html.tmpl
var pageTemplate string

// maxChartGroups is as many lines as stay readable, and as the page has colours.
const maxChartGroups = 8

type page struct {
	*Report
	Scope    string
	Notes    []string
	Sections []pageSection
}

type pageSection struct {
	Title  string
	Cards  []card
	Charts []chart
	Tables []sheet
}

// card is a headline figure.
type card struct{ Title, Value, Detail string }

// WriteHTML writes one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	content := page{Report: r, Scope: r.scope(), Notes: notes}
	for _, v := range r.views() {
		content.Sections = append(content.Sections, pageSection{v.title, v.cards(), v.charts(), v.sheets()})
	}
	return template.Must(template.New("page").Parse(pageTemplate)).Execute(w, content)
}

func (v view) cards() []card {
	var cards []card
	total := v.All.Total
	covered := func(coverage float64) string { return "; coverage " + percent(coverage, 1) }
	if s := total.State; s != nil {
		cards = append(cards,
			card{"Availability", percent(s.Availability, 3), hours(s.DownHours) + " " + v.unit + "-hours down" + covered(s.Coverage)},
			card{"Capacity lost", percent(s.LostRatio, 3), hours(s.DegradedHours) + " " + v.unit + "-hours degraded" + covered(s.Coverage)})
	}
	if t := total.Traffic; t != nil {
		cards = append(cards, card{"Mean utilisation", percent(t.Mean, 1), "p95 " + percent(t.P95, 1) + covered(t.Coverage)})
		if v.All.Trend != nil {
			cards = append(cards, card{"Utilisation trend", points(v.All.Trend), "per 30 days" + covered(t.Coverage)})
		}
	}
	if p := total.Probes; p != nil {
		cards = append(cards, card{"Measured of ceiling", percent(p.Ratio, 1), "RDMA write" + covered(p.Coverage)})
	}
	return cards
}

func (v view) charts() []chart {
	var charts []chart
	add := func(title, note string, s scale, curves ...curve) {
		if drawn, ok := v.report.plot(title, note, s, curves...); ok {
			charts = append(charts, drawn)
		}
	}
	add("Bandwidth", "summed over the "+v.unit+"s that have each figure", rateScale(),
		curve{"expected", v.All, ofState(func(s *State) float64 { return s.Expected })},
		curve{"negotiated", v.All, ofState(func(s *State) float64 { return s.Negotiated })},
		curve{"used", v.All, ofTraffic(func(t *Traffic) float64 { return t.Used })},
		curve{"measured", v.All, ofProbes(func(p *Probes) float64 { return p.Measured })})
	add("Capacity lost", "share of the expected rate", percentScale(0, 0.1),
		v.curves(ofState(func(s *State) float64 { return s.LostRatio }))...)
	add("Availability", "share of "+v.unit+"-hours up, at any rate", percentScale(99.9, 100),
		v.curves(ofState(func(s *State) float64 { return s.Availability }))...)
	add("Coverage", "share of "+v.unit+"-hours with data", percentScale(0, 100),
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
