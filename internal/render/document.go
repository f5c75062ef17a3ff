// Package render writes a document as text, Markdown or HTML, and a table as
// CSV. Every string may be foreign text: each format keeps it from being anything else.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// Document is a report laid out for people. In its sentences, backticks mark a command.
type Document struct {
	// Level is empty for a report that gives no verdict.
	Level problem.Level
	// Verdict, unless it is empty, opens the headline in place of the level's name.
	Verdict  string
	Headline string
	// Subject names what the report is about in a browser's tab. The default is the headline.
	Subject string
	// Byline says from what it was made. Write adds when, and by which version.
	Byline string
	// Links follow the byline, in HTML only.
	Links []Link
	// Live is true for a page that shows the present. It says so when it has been open for a minute.
	Live bool
	// Long is true when the text may well scroll its headline away. Its tables
	// then have a line per row however wide, and a verdict is repeated at the end.
	Long     bool
	Sections []Section
}

// Link is relative to the page.
type Link struct{ Text, Address string }

// Section shows its parts in the order of its fields. Charts, wirings and links are for HTML only.
type Section struct {
	Title, Caption string
	Cards          []Card
	Charts         []Chart
	Wirings        []Wiring
	Links          []Link
	Items          []Item
	Tables         []*Table
}

// Card is a headline figure.
type Card struct{ Title, Value, Detail string }

// String is the card as a line of text.
func (c Card) String() string { return c.Title + ": " + c.Value + " (" + c.Detail + ")" }

// Item is a finding, with a level and a label, or else a plain note.
type Item struct {
	Level       problem.Level
	Label       string
	Text, Since string
	Advice      string
}

// Notes makes a plain item of each sentence.
func Notes(sentences ...string) (items []Item) {
	for _, sentence := range sentences {
		items = append(items, Item{Text: sentence})
	}
	return items
}

// Add appends sections. It drops empty columns, then tables that have only their naming columns left,
// and then sections that have nothing left.
func (d *Document) Add(sections ...Section) {
	for _, s := range sections {
		for _, t := range s.Tables {
			t.DropEmpty()
		}
		s.Tables = slices.DeleteFunc(s.Tables, func(t *Table) bool { return len(t.titles) < 2 })
		if len(s.Cards)+len(s.Charts)+len(s.Wirings)+len(s.Links)+len(s.Items)+len(s.Tables) > 0 {
			d.Sections = append(d.Sections, s)
		}
	}
}

func (d *Document) verdict() string { return cmp.Or(d.Verdict, levelWord(d.Level)) }

func (d *Document) title() string { return text.Join(": ", d.verdict(), d.Headline) }

// written leaves out the sections that have only what a page can show.
func (d *Document) written() []Section {
	return slices.DeleteFunc(slices.Clone(d.Sections), func(s Section) bool {
		return len(s.Cards)+len(s.Items)+len(s.Tables) == 0
	})
}

// span is a piece of a sentence.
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

func levelWord(level problem.Level) string { return strings.ToUpper(string(level)) }

// OneLine is a verdict for Nagios, which reads what follows a "|" as performance data.
func OneLine(level problem.Level, summary string) string {
	return levelWord(level) + ": " + strings.ReplaceAll(text.Printable(summary), "|", "/") + "\n"
}

// FirstSeen is the sentence for an Item's Since. It is empty for the zero time.
func FirstSeen(since, now time.Time) string {
	age := now.Sub(since)
	switch {
	case since.IsZero():
		return ""
	case age < time.Second:
		return "First seen just now."
	default:
		return fmt.Sprintf("First seen %s ago, at %s.", unit.Age(age.Seconds()), unit.Time(since))
	}
}

// Document lets a document that has no JSON be written as it is.
func (d *Document) Document() *Document { return d }
