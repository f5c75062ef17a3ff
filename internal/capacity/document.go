package capacity

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// notes explain the columns to a reader who has only the report.
var notes = []string{
	"Available: share of link-hours up, at any rate. Down h and Degraded h are link-hours; a missing card is down.",
	"Incident: a link goes down or slows, until it is next seen healthy. " +
		"A dead switch makes one for each of its links.",
	"Median repair: of the incidents that began and ended within the data. " +
		"Mean loss: over the time in which the link has data.",
	"Lost: expected rate minus negotiated rate. Use: each link's busier direction, against its payload rate.",
	"Trend: change of mean use in percentage points. Of ceiling: best RDMA write, against what its path allows.",
	"Coverage: share of link-hours with data. Time without data is neither up nor down, and grey in a chart.",
}

// scope says what the report covers.
func (r *Report) scope() string {
	scope := fmt.Sprintf("%s, sampled every %s, from %s", r.Range,
		model.Duration(time.Duration(r.StepSeconds)*time.Second), r.Server)
	if r.Selector != "" {
		scope += ", for {" + r.Selector + "}"
	}
	return text.Printable(scope) + "."
}

// Document implements render.Report.
func (r *Report) Document() *render.Document {
	d := &render.Document{
		Headline: "RDMA capacity", Subject: fmt.Sprint("RDMA capacity, ", r.Range), Byline: r.scope(), Long: true,
	}
	d.Add(render.Section{Title: "Prometheus warns", Items: render.Notes(r.Warnings...)})
	worst := render.Section{Title: "Worst links"}
	for _, v := range r.views() {
		worst.Tables = append(worst.Tables, v.worstSheet())
	}
	d.Add(worst)
	for _, v := range r.views() {
		d.Add(render.Section{Title: v.title, Cards: v.cards(), Charts: v.charts(), Tables: v.sheets()})
	}
	d.Add(render.Section{Title: "How to read this", Items: render.Notes(notes...)})
	return d
}
