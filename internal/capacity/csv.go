package capacity

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/render"
)

// csvColumns follow section, row, the labels of --by, link, from and to. They
// are named as in JSON. Scripts depend on them: add only at the end.
var csvColumns = []string{
	"state_coverage", "availability", "down_hours", "degraded_hours",
	"expected_bytes_per_second", "negotiated_bytes_per_second", "lost_bytes_per_second", "lost_ratio",
	"traffic_coverage", "used_bytes_per_second", "mean_utilisation", "p95_utilisation",
	"probe_coverage", "measured_bytes_per_second", "ceiling_bytes_per_second", "measured_ratio",
	"utilisation_trend_per_30_days",
}

// WriteCSV writes one table, in which a gap is an empty cell. Its row column is
// period or total for a group, all_period or all_total for the sum of the
// groups, and link for one of the worst links.
func (r *Report) WriteCSV(w io.Writer) error {
	result := render.NewTable(slices.Concat([]string{"section", "row"}, r.By, []string{"link", "from", "to"}, csvColumns)...)
	for _, v := range r.views() {
		add := func(row string, labels map[string]string, link string, span Range, values []string) {
			cells := []string{v.key, row}
			for _, label := range r.By {
				cells = append(cells, labels[label])
			}
			result.Add(slices.Concat(cells, []string{link, span.From.Format(time.RFC3339), span.To.Format(time.RFC3339)}, values)...)
		}
		addGroup := func(prefix string, group Group) {
			for _, figures := range group.Periods {
				add(prefix+"period", group.Labels, "", figures.Range, figures.values())
			}
			total := group.Total.values()
			if group.Trend != nil {
				total = append(total, numbers(*group.Trend)...)
			}
			add(prefix+"total", group.Labels, "", group.Total.Range, total)
		}
		for _, group := range v.Groups {
			addGroup("", group)
		}
		addGroup("all_", v.All)
		for _, link := range v.Worst {
			values := slices.Concat(make([]string, 2), numbers(link.DownHours, link.DegradedHours), make([]string, 2), numbers(link.Lost))
			add("link", link.Labels, link.Name, link.Impaired, values)
		}
	}
	return result.WriteCSV(w)
}

func (f Figures) values() []string {
	blank := func(columns int) []string { return append([]string{"0"}, make([]string, columns-1)...) }
	state, traffic, probes := blank(8), blank(4), blank(4)
	if s := f.State; s != nil {
		state = numbers(s.Coverage, s.Availability, s.DownHours, s.DegradedHours, s.Expected, s.Negotiated, s.Lost, s.LostRatio)
	}
	if t := f.Traffic; t != nil {
		traffic = numbers(t.Coverage, t.Used, t.Mean, t.P95)
	}
	if p := f.Probes; p != nil {
		probes = numbers(p.Coverage, p.Measured, p.Ceiling, p.Ratio)
	}
	return slices.Concat(state, traffic, probes)
}

func numbers(values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return cells
}
