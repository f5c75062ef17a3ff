package render

import (
	"math"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const (
	columns = 100
	indent  = "  "
)

// Select Graphic Rendition parameters.
const (
	plain = ""
	bold  = "1"
	faint = "2"
)

func colorOf(level problem.Level) string {
	switch level {
	case problem.LevelOK:
		return "1;32"
	case problem.LevelWarning:
		return "1;33"
	case problem.LevelCritical:
		return "1;31"
	case problem.LevelUnknown:
		return "1;35"
	default:
		return plain
	}
}

type terminal struct {
	strings.Builder
	color bool
}

func (d *Document) text(color bool) string {
	t := &terminal{color: color}
	t.paragraph(colorOf(d.Level), "", "", d.title())
	t.paragraph(faint, "", "", d.Byline)
	for _, s := range d.written() {
		t.WriteString("\n")
		t.paragraph(bold, "", "", s.Title)
		t.paragraph(faint, indent, indent, s.Caption)
		for _, card := range s.Cards {
			t.paragraph(plain, indent, indent, card.String())
		}
		for i, item := range s.Items {
			if i > 0 && item.Advice != "" {
				t.WriteString("\n")
			}
			t.item(item)
		}
		for i, table := range s.Tables {
			if i > 0 || len(s.Items)+len(s.Cards) > 0 {
				t.WriteString("\n")
			}
			t.table(table, d.Long)
		}
	}
	if d.Long && d.Level != "" {
		t.WriteString("\n")
		t.paragraph(colorOf(d.Level), "", "", d.title())
	}
	return t.String()
}

func (t *terminal) item(i Item) {
	if i.Label == "" {
		t.paragraph(plain, indent+"- ", indent+indent, i.Text)
		return
	}
	t.paragraph(colorOf(i.Level), indent, indent, levelWord(i.Level)+" "+i.Label)
	t.paragraph(plain, indent+indent, indent+indent, i.Text)
	t.paragraph(plain, indent+indent, indent+indent, i.Since)
	if i.Advice != "" {
		t.paragraph(plain, indent+indent, indent+indent, "What to do: "+i.Advice)
	}
}

func (t *terminal) table(table *Table, unwrapped bool) {
	room := columns - len(indent)
	if unwrapped {
		room = math.MaxInt
	}
	t.paragraph(bold, indent, indent, table.Title)
	for row, lines := range table.fit(room) {
		rendition := faint
		if row > 0 {
			rendition = colorOf(table.levelOf(row - 1))
		}
		for _, line := range lines {
			t.line(rendition, indent+line)
		}
	}
}

// paragraph takes the margins of its first and its later lines, of equal width.
func (t *terminal) paragraph(rendition, margin, laterMargin, words string) {
	for _, line := range Wrap(words, columns-len(margin)) {
		t.line(rendition, margin+line)
		margin = laterMargin
	}
}

func (t *terminal) line(rendition, line string) {
	if t.color && rendition != plain {
		line = "\x1b[" + rendition + "m" + line + "\x1b[0m"
	}
	t.WriteString(line + "\n")
}
