package capacity

import (
	"io"
	"maps"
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
	"lost_down_ratio", "lost_degraded_ratio", "incidents", "open_incidents", "median_repair_seconds",
}

// WriteCSV writes one table, in which a gap is an empty cell. Its row column is
// period or total for a group, all_period or all_total for the sum of the
// groups, and link for one of the worst links.
func (r *Report) WriteCSV(w io.Writer) error {
	header := slices.Concat([]string{"section", "row"}, r.By, []string{"link", "from", "to"}, csvColumns)
	result := render.NewTable(header...)
	for _, v := range r.views() {
		add := func(row string, labels map[string]string, link string, span Range, values csvValues) {
			cells := []string{v.key, row}
			for _, label := range r.By {
				cells = append(cells, labels[label])
			}
			cells = append(cells, link, span.From.Format(time.RFC3339), span.To.Format(time.RFC3339))
			result.Add(append(cells, values.cells()...)...)
		}
		addGroup := func(prefix string, group Group) {
			for _, figures := range group.Periods {
				add(prefix+"period", group.Labels, "", figures.Range, figures.values())
			}
			total := group.Total.values()
			total.setKnown("utilisation_trend_per_30_days", group.Trend)
			total.setKnown("median_repair_seconds", group.Incidents.MedianRepairSeconds)
			total["incidents"] = float64(group.Incidents.Count)
			total["open_incidents"] = float64(group.Incidents.Open)
			add(prefix+"total", group.Labels, "", group.Total.Range, total)
		}
		for _, group := range v.Groups {
			addGroup("", group)
		}
		addGroup("all_", v.All)
		for _, link := range v.Worst {
			add("link", link.Labels, link.Name, link.Impaired, csvValues{
				"down_hours":            link.DownHours,
				"degraded_hours":        link.DegradedHours,
				"lost_bytes_per_second": link.Lost,
				"incidents":             float64(link.Incidents),
			})
		}
	}
	return result.WriteCSV(w)
}

// csvValues holds the columns of a row that are not empty.
type csvValues map[string]float64

func (v csvValues) setKnown(column string, value *float64) {
	if value != nil {
		v[column] = *value
	}
}

func (v csvValues) cells() []string {
	cells := make([]string, len(csvColumns))
	for i, column := range csvColumns {
		if value, known := v[column]; known {
			cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	return cells
}

func (f Figures) values() csvValues {
	values := csvValues{"state_coverage": 0, "traffic_coverage": 0, "probe_coverage": 0}
	if s := f.State; s != nil {
		maps.Copy(values, csvValues{
			"state_coverage":              s.Coverage,
			"availability":                s.Availability,
			"down_hours":                  s.DownHours,
			"degraded_hours":              s.DegradedHours,
			"expected_bytes_per_second":   s.Expected,
			"negotiated_bytes_per_second": s.Negotiated,
			"lost_bytes_per_second":       s.Lost,
			"lost_ratio":                  s.LostRatio,
			"lost_down_ratio":             s.LostDownRatio,
			"lost_degraded_ratio":         s.LostDegradedRatio,
		})
	}
	if t := f.Traffic; t != nil {
		maps.Copy(values, csvValues{
			"traffic_coverage":      t.Coverage,
			"used_bytes_per_second": t.Used,
			"mean_utilisation":      t.Mean,
			"p95_utilisation":       t.P95,
		})
	}
	if p := f.Probes; p != nil {
		maps.Copy(values, csvValues{
			"probe_coverage":            p.Coverage,
			"measured_bytes_per_second": p.Measured,
			"ceiling_bytes_per_second":  p.Ceiling,
			"measured_ratio":            p.Ratio,
		})
	}
	return values
}
