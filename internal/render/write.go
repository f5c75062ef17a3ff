package render

import (
	"encoding/json"
	"io"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// Format is a way to write a report.
type Format string

// The formats. Line is the one line that Nagios keeps, and Condition a shorter one for a scheduler.
const (
	Text      Format = "text"
	Markdown  Format = "markdown"
	HTML      Format = "html"
	JSON      Format = "json"
	Line      Format = "line"
	Condition Format = "condition"
)

// Style says how to write a report. The zero Style is plain text.
type Style struct {
	Format Format
	// Color adds terminal escapes to Text.
	Color bool
	// Made ends the byline, unless it is zero.
	Made Stamp
}

// Stamp says when a report was made, and by which version. A report that embeds one has it filled in for its JSON.
type Stamp struct {
	Time    time.Time `json:"time,omitzero"`
	Version string    `json:"version,omitempty"`
}

type stamped interface{ stamp(made Stamp) }

func (s *Stamp) stamp(made Stamp) {
	if !made.Time.IsZero() {
		*s = Stamp{made.Time.UTC().Truncate(time.Second), made.Version}
	}
}

func (s Stamp) sentence() string {
	if s.Time.IsZero() {
		return ""
	}
	return "Made at " + unit.Time(s.Time) + " by " + text.Join(" ", "ib_exporter", s.Version) + "."
}

func (s Style) layOut(report Report) *Document {
	d := *report.Document()
	d.Byline = text.Join(" ", d.Byline, s.Made.sentence())
	return &d
}

// Report is a value whose JSON is public, and which can lay itself out.
type Report interface {
	Document() *Document
}

// Liner is a Report that has more to say in one line than its headline.
type Liner interface {
	Line() string
}

// Write writes a report.
func Write(w io.Writer, report Report, style Style) (err error) {
	switch style.Format {
	case JSON:
		if embedder, embeds := report.(stamped); embeds {
			embedder.stamp(style.Made)
		}
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	case HTML:
		return style.layOut(report).writeHTML(w)
	case Markdown:
		_, err = io.WriteString(w, style.layOut(report).markdown())
	case Line:
		_, err = io.WriteString(w, lineOf(report))
	case Condition:
		_, err = io.WriteString(w, conditionOf(report))
	default:
		_, err = io.WriteString(w, style.layOut(report).text(style.Color))
	}
	return err
}

func lineOf(report Report) string {
	if liner, has := report.(Liner); has {
		return liner.Line()
	}
	d := report.Document()
	return OneLine(d.Level, d.Headline)
}
