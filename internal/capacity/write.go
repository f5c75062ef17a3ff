package capacity

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/table"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// notes explain the columns to a reader who has only the report.
var notes = []string{
	"Available: share of link-hours up, at any rate. Down h and Degraded h are link-hours; a missing card is down.",
	"Lost: expected rate minus negotiated rate. Use: each link's busier direction, against its payload rate.",
	"Trend: change of mean use in percentage points. Of ceiling: best RDMA write, against what its path allows.",
	"Coverage: share of link-hours behind the figures to its left. Time without data is neither up nor down.",
}

// scope says what the report covers.
func (r *Report) scope() string {
	scope := fmt.Sprintf("%s, sampled every %s, from %s", r.Range, model.Duration(time.Duration(r.StepSeconds)*time.Second), r.Server)
	if r.Selector != "" {
		scope += ", for {" + r.Selector + "}"
	}
	return text.Printable(scope)
}

// WriteText writes aligned columns for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "RDMA capacity, %s\n", r.scope())
	for _, warning := range r.Warnings {
		fmt.Fprintf(&out, "Prometheus warns: %s\n", warning)
	}
	for _, v := range r.views() {
		for _, s := range v.sheets() {
			fmt.Fprintf(&out, "\n%s: %s\n%s", v.title, s.Title, s.Text())
		}
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n", &out, strings.Join(notes, "\n"))
	return err
}

// WriteMarkdown writes GitHub-flavored Markdown.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# RDMA capacity\n\n%s\n", table.EscapeMarkdown(r.scope()))
	for _, warning := range r.Warnings {
		fmt.Fprintf(&out, "\n> Prometheus warns: %s\n", table.EscapeMarkdown(warning))
	}
	for _, v := range r.views() {
		fmt.Fprintf(&out, "\n## %s\n", v.title)
		for _, s := range v.sheets() {
			fmt.Fprintf(&out, "\n### %s\n\n%s", s.Title, s.Markdown())
		}
	}
	_, err := fmt.Fprintf(w, "%s\n## How to read this\n\n- %s\n", &out, strings.Join(notes, "\n- "))
	return err
}

// WriteJSON writes every figure, unrounded.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
