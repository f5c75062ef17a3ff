package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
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
		{r.SwitchLinks, r, "switch_links", "Switch links", "cable", switchGroups(r.By)},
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
	return []*render.Table{v.repairSheet(), v.bandwidthSheet(), v.periodSheet()}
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

// gap fills the columns of a part that has no data.
func gap(columns int) []string { return slices.Repeat([]string{"-"}, columns) }

func coverageCell(s *State) string {
	if s == nil {
		return "no data"
	}
	return unit.Percent(s.Coverage, 1)
}

func repairCell(incidents Incidents) string {
	if incidents.MedianRepairSeconds == nil {
		return "-"
	}
	return unit.Span(*incidents.MedianRepairSeconds)
}

func (v view) repairSheet() *render.Table {
	result := newSheet("Availability and repairs", []string{v.groupTitle()},
		"Links", "Available", "Lost: down", "Lost: degraded", "Incidents", "Still open", "Median repair")
	for _, group := range v.rows() {
		state := gap(3)
		if s := group.Total.State; s != nil {
			state = []string{
				unit.Percent(s.Availability, 3), unit.Percent(s.LostDownRatio, 3), unit.Percent(s.LostDegradedRatio, 3),
			}
		}
		name := []string{v.groupName(group), fmt.Sprintf("%.0f", group.PeakLinks)}
		incidents := group.Incidents
		repairs := []string{strconv.Itoa(incidents.Count), strconv.Itoa(incidents.Open), repairCell(incidents)}
		result.Add(slices.Concat(name, state, repairs)...)
	}
	return result
}

func (v view) bandwidthSheet() *render.Table {
	columns := []string{"Expected", "Negotiated", "Lost", "Used", "Trend/30d"}
	if v.probed() {
		columns = append(columns, "Measured", "Ceiling")
	}
	result := newSheet("Mean bandwidth", []string{v.groupTitle()}, columns...)
	for _, group := range v.rows() {
		state := gap(3)
		traffic := gap(2)
		probes := gap(2)
		if s := group.Total.State; s != nil {
			state = []string{unit.BitRate(s.Expected), unit.BitRate(s.Negotiated), unit.BitRate(s.Lost)}
		}
		if t := group.Total.Traffic; t != nil {
			traffic = []string{unit.BitRate(t.Used), trendCell(group.Trend)}
		}
		if p := group.Total.Probes; p != nil {
			probes = []string{unit.BitRate(p.Measured), unit.BitRate(p.Ceiling)}
		}
		result.Add(slices.Concat([]string{v.groupName(group)}, state, traffic, probes)...)
	}
	return result
}

func (v view) periodSheet() *render.Table {
	columns := []string{"Available", "Down h", "Degraded h", "Lost", "Mean use", "p95 use"}
	if v.probed() {
		columns = append(columns, "Of ceiling")
	}
	period := v.report.Period
	result := newSheet("By "+string(period), []string{v.groupTitle(), "Period"}, append(columns, "Coverage")...)
	for _, group := range v.rows() {
		add := func(name string, figures Figures) {
			cells := append([]string{v.groupName(group), name}, figures.cells()[:len(columns)]...)
			result.Add(append(cells, coverageCell(figures.State))...)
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
	state := gap(4)
	traffic := gap(2)
	probes := gap(1)
	if s := f.State; s != nil {
		state = []string{
			unit.Percent(s.Availability, 3), unit.Hours(s.DownHours), unit.Hours(s.DegradedHours),
			unit.Percent(s.LostRatio, 3),
		}
	}
	if t := f.Traffic; t != nil {
		traffic = []string{unit.Percent(t.Mean, 1), unit.Percent(t.P95, 1)}
	}
	if p := f.Probes; p != nil {
		probes = []string{unit.Percent(p.Ratio, 1)}
	}
	return slices.Concat(state, traffic, probes)
}

func (v view) worstSheet() *render.Table {
	title := fmt.Sprintf("%s: %d of %d that lost capacity", v.title, len(v.Worst), v.ImpairedLinks)
	figures := []string{"Incidents", "Down h", "Degraded h", "Mean loss"}
	result := newSheet(title, []string{"Link", "At the end", "First loss", "Last loss"}, figures...).NamedBy(1)
	unlisted := v.All.Incidents.Open
	for _, link := range v.Worst {
		level, state := link.ending()
		if link.Still != "" {
			unlisted--
		}
		result.AddAt(level,
			text.Join(": ", link.Labels[clusterLabel], link.Name),
			state,
			link.Impaired.From.Format(minuteLayout),
			link.Impaired.To.Format(minuteLayout),
			strconv.Itoa(link.Incidents),
			unit.Hours(link.DownHours),
			unit.Hours(link.DegradedHours),
			unit.BitRate(link.Lost),
		)
	}
	if unlisted > 0 {
		result.Title += fmt.Sprintf("; %d more still down or degraded, which a higher --worst lists", unlisted)
	}
	return result
}

func (l Link) ending() (problem.Level, string) {
	switch l.Still {
	case "":
		return "", "repaired"
	case "down":
		return problem.LevelCritical, "still down"
	default:
		return problem.LevelWarning, "still " + l.Still
	}
}
