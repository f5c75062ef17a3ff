package report

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/table"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Format is a way to print a report.
type Format string

// The formats. Line is the one line that schedulers and Nagios keep.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	Line     Format = "line"
)

// Style says how to print a report.
type Style struct {
	Format Format
	// Color adds terminal escapes to Text.
	Color bool
	// Unfolded lists every host and path of a large fleet.
	Unfolded bool
}

// document is a report laid out for people. Its strings are plain text, which
// each format escapes; in an item, backticks mark a command.
type document struct {
	Level    health.Level
	Headline string
	Sections []section
}

// section holds items, then tables. One that has neither is left out.
type section struct {
	Title   string
	Caption string
	Items   []item
	Tables  []*grid
}

// item is a problem, with a level and a label, or a plain note.
type item struct {
	Level        health.Level
	Label        string
	Text, Advice string
}

// grid is a table whose rows may have a level.
type grid struct {
	*table.Table
	Levels []health.Level
}

func newGrid(titles ...string) *grid { return &grid{Table: table.New(titles...)} }

func (g *grid) add(level health.Level, cells ...string) {
	g.Add(cells...)
	g.Levels = append(g.Levels, level)
}

func (d *document) add(sections ...section) {
	for _, s := range sections {
		for _, g := range s.Tables {
			g.DropEmpty()
		}
		s.Tables = slices.DeleteFunc(s.Tables, func(g *grid) bool { return len(g.Titles()) < 2 })
		if len(s.Items)+len(s.Tables) > 0 {
			d.Sections = append(d.Sections, s)
		}
	}
}

func plainItems(sentences []string) (items []item) {
	for _, sentence := range sentences {
		items = append(items, item{Text: sentence})
	}
	return items
}

// span is a piece of an item's text.
type span struct {
	Text string
	Code bool
}

func spans(sentence string) (spans []span) {
	pieces := strings.Split(text.Printable(sentence), "`")
	if len(pieces)%2 == 0 {
		return []span{{Text: text.Printable(sentence)}}
	}
	for i, piece := range pieces {
		if piece != "" {
			spans = append(spans, span{piece, i%2 == 1})
		}
	}
	return spans
}

func levelWord(level health.Level) string { return strings.ToUpper(string(level)) }

// OneLine is a verdict for Nagios, which reads what follows a "|" as performance data.
func OneLine(level health.Level, summary string) string {
	return levelWord(level) + ": " + strings.ReplaceAll(text.Printable(summary), "|", "/") + "\n"
}

// subject is a Host or a Fleet.
type subject interface {
	document(unfolded bool) *document
	line() string
}

func write(w io.Writer, report subject, style Style) (err error) {
	switch style.Format {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	case Line:
		_, err = io.WriteString(w, report.line())
	case Markdown:
		_, err = io.WriteString(w, report.document(style.Unfolded).markdown())
	default:
		_, err = io.WriteString(w, report.document(style.Unfolded).text(style.Color))
	}
	return err
}
