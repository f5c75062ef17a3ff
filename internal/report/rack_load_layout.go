package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// A table over time has mostTimes columns, and mostCurves ports that did not pass have a row and a curve.
	mostTimes, mostCurves = 8, 8
	// mostCounted is how many ports are listed with their errors.
	mostCounted = 64
)

// loadCurve combines the ports' values for each period. The result is NaN for a period in which no port has a value.
func (r *Rack) loadCurve(
	name string, ports []hostRackPort, value func(RackPeriod) float64, combine func([]float64) float64,
) render.Curve {
	curve := render.Curve{Name: name}
	for period := range r.BurnIn.PeriodEnds {
		var values []float64
		for _, port := range ports {
			values = append(values, value(port.Load.Periods[period]))
		}
		curve.Values = append(curve.Values, combineKnown(values, combine))
	}
	return curve
}

func combineKnown(values []float64, combine func([]float64) float64) float64 {
	known := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return !(value > 0) })
	if len(known) == 0 {
		return math.NaN()
	}
	return combine(known)
}

func hasValues(curve render.Curve) bool {
	return slices.ContainsFunc(curve.Values, func(value float64) bool { return !math.IsNaN(value) })
}

func (r *Rack) loadCurves() (rails, named, heat []render.Curve) {
	all := r.ports()
	gigabits := func(p RackPeriod) float64 { return p.Bandwidth / link.BytesPerGigabit }
	add := func(curves *[]render.Curve, curve render.Curve) {
		if hasValues(curve) {
			*curves = append(*curves, curve)
		}
	}
	for _, rail := range r.rails() {
		onRail := slices.DeleteFunc(slices.Clone(all), func(p hostRackPort) bool { return p.Rail != rail })
		add(&rails, r.loadCurve("rail "+rail, onRail, gigabits, stats.Median))
	}
	for _, port := range all {
		level := port.Status.Level()
		failed := level == problem.LevelWarning || level == problem.LevelCritical
		if failed && len(named) < mostCurves {
			add(&named, r.loadCurve(port.label(), []hostRackPort{port}, gigabits, stats.Median))
		}
	}
	adapter := func(p RackPeriod) float64 { return float64(p.Adapter) }
	module := func(p RackPeriod) float64 { return float64(p.Module) }
	add(&heat, r.loadCurve("hottest adapter", all, adapter, slices.Max))
	add(&heat, r.loadCurve("median adapter", all, adapter, stats.Median))
	add(&heat, r.loadCurve("hottest module", all, module, slices.Max))
	add(&heat, r.loadCurve("median module", all, module, stats.Median))
	return rails, named, heat
}

func (r *Rack) overTimeSection() render.Section {
	rails, named, heat := r.loadCurves()
	ends := r.BurnIn.PeriodEnds
	s := render.Section{
		Title: "Under load",
		Caption: "Bandwidth is in Gb/s, and a rail's is the median of its ports. " +
			"Each column stands for the time up to its title.",
	}
	if r.BurnIn.CrossSpines {
		s.Caption += " Every second period is between switches, where pairs may share an uplink."
	}
	var periods []render.Period
	from := 0.0
	for _, end := range ends {
		to := end / r.BurnIn.Seconds
		periods = append(periods, render.Period{Name: unit.Span(end), From: from, To: to})
		from = to
	}
	chart := func(title, unitName string, curves []render.Curve) {
		if len(curves) > 0 {
			s.Charts = append(s.Charts, render.Chart{
				Title: title, Periods: periods, Curves: curves, High: 1e-3,
				Label: func(value float64) string { return cmp.Or(unit.Figure(value), "0") + " " + unitName },
			})
		}
	}
	chart("Bandwidth by rail", "Gb/s", rails)
	chart("Ports that did not pass", "Gb/s", named)
	chart("Temperature", "°C", heat)

	each := (len(ends) + mostTimes - 1) / mostTimes
	var times []string
	for group := range slices.Chunk(ends, each) {
		times = append(times, unit.Span(group[len(group)-1]))
	}
	table := render.NewTable(append([]string{"WHAT"}, times...)...).AlignRight(times...).Grid()
	table.Title = "Over time"
	rows := func(curves []render.Curve, suffix string, combine func([]float64) float64) {
		for _, curve := range curves {
			cells := []string{curve.Name + suffix}
			for group := range slices.Chunk(curve.Values, each) {
				cells = append(cells, unit.Figure(combineKnown(group, combine)))
			}
			table.Add(cells...)
		}
	}
	rows(rails, "", stats.Median)
	rows(named, "", stats.Median)
	rows(heat, ", °C", slices.Max)
	s.Tables = []*render.Table{table}
	return s
}

var countTitles = [...]string{
	"LINK LOSSES", "RETRAINS", "SYMBOL ERRORS", "RECEIVE ERRORS", "PCIE ERRORS", "DISCARDS", "RETRIES",
}

// countsSection begins with the totals, so that a clean run shows its zeros.
func (r *Rack) countsSection() render.Section {
	figures := append(countTitles[:], "STALLS", "ADAPTER °C", "MODULE °C")
	table := render.NewTable(append([]string{"PORT"}, figures...)...).AlignRight(figures...)
	total := RackLoad{Counts: map[probe.LoadCount]uint64{}}
	stalls := 0
	var listed []hostRackPort
	for _, port := range r.ports() {
		rose := port.Status == rack.PortHot || port.Load.stalls() > 0
		for name, count := range port.Load.Counts {
			total.Counts[name] += count
			rose = rose || count > 0
		}
		total.Adapter.Highest = max(total.Adapter.Highest, port.Load.Adapter.Highest)
		total.Module.Highest = max(total.Module.Highest, port.Load.Module.Highest)
		stalls += port.Load.stalls()
		if rose {
			listed = append(listed, port)
		}
	}
	slices.SortStableFunc(listed, func(a, b hostRackPort) int {
		return problem.CompareUrgency(a.Status.Level(), b.Status.Level())
	})
	table.Add(total.cells("all ports", stalls)...)
	for _, port := range listed[:min(len(listed), mostCounted)] {
		level := port.Status.Level()
		if level == problem.LevelOK {
			level = ""
		}
		table.AddAt(level, port.Load.cells(port.label(), port.Load.stalls())...)
	}
	caption := "Counts are what the load added, and temperatures are the highest. " +
		"A stall is a probe in which nothing got through, and counts at both ends. " +
		"What no port could read has no column."
	if more := len(listed) - mostCounted; more > 0 {
		caption += fmt.Sprintf(" `--format=json` has %d more ports with a count.", more)
	}
	return render.Section{Title: "Errors, losses and temperatures", Caption: caption, Tables: []*render.Table{table}}
}

func (l *RackLoad) stalls() (count int) {
	for _, period := range l.Periods {
		count += int(period.Stalls)
	}
	return count
}

func (l *RackLoad) cells(name string, stalls int) []string {
	cells := []string{name}
	for _, name := range probe.LoadCounts() {
		cell := ""
		if count, has := l.Counts[name]; has {
			cell = strconv.FormatUint(count, 10)
		}
		cells = append(cells, cell)
	}
	return append(cells, strconv.Itoa(stalls), unit.Figure(math.Round(l.Adapter.Highest)),
		unit.Figure(math.Round(l.Module.Highest)))
}
