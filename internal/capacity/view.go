package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/unit"
)

// view is a section with the words that describe it.
type view struct {
	*Section
	report *Report
	// key is the section's name in JSON and CSV; noun is what it calls a link.
	key, title, noun string
	// by is the labels that its groups have.
	by []string
}

func (r *Report) views() []view {
	return slices.DeleteFunc([]view{
		{r.Hosts, r, "hosts", "Host ports", "port", r.By},
		{r.SwitchLinks, r, "switch_links", "Switch links", "cable", nil},
	}, func(v view) bool { return v.Section == nil })
}

func newSheet(title string, names []string, numbers ...string) *render.Table {
	sheet := render.NewTable(slices.Concat(names, numbers)...).AlignRight(numbers...).NamedBy(len(names))
	sheet.Title = title
	return sheet
}

func trendCell(change *float64) string {
	if change == nil {
		return "-"
	}
	return unit.Points(*change)
}

func (v view) sheets() []*render.Table {
	sheets := []*render.Table{v.bandwidthSheet(), v.periodSheet()}
	if len(v.Worst) > 0 {
		sheets = append(sheets, v.worstSheet())
	}
	return sheets
}

// rows is the groups, then their sum unless it would repeat the only one.
func (v view) rows() []Group {
	if len(v.Groups) == 1 {
		return v.Groups
	}
	return append(slices.Clone(v.Groups), v.All)
}

func (v view) groupTitle() string { return cmp.Or(strings.Join(v.by, " / "), "Group") }

func (v view) groupName(group Group) string {
	if len(group.Labels) == 0 {
		return "all"
	}
	values := make([]string, len(v.by))
	for i, label := range v.by {
		values[i] = cmp.Or(group.Labels[label], "(none)")
	}
	return text.Printable(strings.Join(values, " / "))
}

// probed is false for switch links, and for a fleet that runs no RDMA probes.
func (v view) probed() bool { return v.All.Total.Probes != nil }

// gap fills the columns of a part that has no data. The last is its coverage.
func gap(columns int) []string { return append(slices.Repeat([]string{"-"}, columns-1), "no data") }

func (v view) bandwidthSheet() *render.Table {
	columns := []string{"Links", "Expected", "Negotiated", "Lost", "Coverage", "Used", "Trend/30d", "Coverage"}
	if v.probed() {
		columns = append(columns, "Measured", "Ceiling", "Coverage")
	}
	result := newSheet("Mean bandwidth", []string{v.groupTitle()}, columns...)
	for _, group := range v.rows() {
		state, traffic, probes := gap(4), gap(3), gap(3)
		if s := group.Total.State; s != nil {
			state = []string{unit.BitRate(s.Expected), unit.BitRate(s.Negotiated), unit.BitRate(s.Lost), unit.Percent(s.Coverage, 1)}
		}
		if t := group.Total.Traffic; t != nil {
			traffic = []string{unit.BitRate(t.Used), trendCell(group.Trend), unit.Percent(t.Coverage, 1)}
		}
		if p := group.Total.Probes; p != nil {
			probes = []string{unit.BitRate(p.Measured), unit.BitRate(p.Ceiling), unit.Percent(p.Coverage, 1)}
		}
		row := slices.Concat([]string{v.groupName(group), fmt.Sprintf("%.0f", group.PeakLinks)}, state, traffic, probes)
		result.Add(row...)
	}
	return result
}

func (v view) periodSheet() *render.Table {
	columns := []string{"Available", "Down h", "Degraded h", "Lost", "Coverage", "Mean use", "p95 use", "Coverage"}
	if v.probed() {
		columns = append(columns, "Of ceiling", "Coverage")
	}
	period := v.report.Period
	result := newSheet("By "+string(period), []string{v.groupTitle(), "Period"}, columns...)
	for _, group := range v.rows() {
		add := func(name string, figures Figures) {
			result.Add(append([]string{v.groupName(group), name}, figures.cells()...)...)
		}
		for _, figures := range group.Periods {
			add(period.describe(figures.Range), figures)
		}
		if len(group.Periods) > 1 {
			add("total", group.Total)
		}
	}
	return result
}

func (f Figures) cells() []string {
	state, traffic, probes := gap(5), gap(3), gap(2)
	if s := f.State; s != nil {
		state = []string{unit.Percent(s.Availability, 3), unit.Hours(s.DownHours), unit.Hours(s.DegradedHours), unit.Percent(s.LostRatio, 3), unit.Percent(s.Coverage, 1)}
	}
	if t := f.Traffic; t != nil {
		traffic = []string{unit.Percent(t.Mean, 1), unit.Percent(t.P95, 1), unit.Percent(t.Coverage, 1)}
	}
	if p := f.Probes; p != nil {
		probes = []string{unit.Percent(p.Ratio, 1), unit.Percent(p.Coverage, 1)}
	}
	return slices.Concat(state, traffic, probes)
}

func (v view) worstSheet() *render.Table {
	title := fmt.Sprintf("Worst links (%d of %d that lost capacity)", len(v.Worst), v.ImpairedLinks)
	result := newSheet(title, []string{"Link", "First loss", "Last loss"}, "Down h", "Degraded h", "Mean loss")
	for _, link := range v.Worst {
		result.Add(link.Name, link.Impaired.From.Format(minuteLayout), link.Impaired.To.Format(minuteLayout),
			unit.Hours(link.DownHours), unit.Hours(link.DegradedHours), unit.BitRate(link.Lost))
	}
	return result
}
