package render

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

//go:embed page.html
var pageSource string

// PagePolicy lets a page load and run nothing, should text ever pass for markup.
const PagePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"spans":     spans,
		"word":      levelWord,
		"printable": text.Printable,
		"cells":     (*Table).htmlRows,
		"draw":      Chart.draw,
		"policy":    func() string { return PagePolicy },
	}).Parse(pageSource))
})

// writeHTML writes one page that needs nothing else.
func (d *Document) writeHTML(w io.Writer) error { return page().Execute(w, d) }

type htmlRow struct {
	Level problem.Level
	Cells []htmlCell
}

// htmlCell repeats its column's title, for screens too narrow for a header.
type htmlCell struct{ Title, Text, Class string }

// htmlRows begins with the header.
func (t *Table) htmlRows() []htmlRow {
	rows := make([]htmlRow, len(t.rows)+1)
	for row, cells := range slices.Concat([][]string{t.titles}, t.rows) {
		if row > 0 {
			rows[row].Level = t.levels[row-1]
		}
		for column, cell := range cells {
			class := t.classOf(column, cell)
			if level, marked := t.marks[[2]int{row - 1, column}]; marked {
				class = text.Join(" ", class, "marked", string(level))
			}
			rows[row].Cells = append(rows[row].Cells, htmlCell{t.titles[column], cell, class})
		}
	}
	return rows
}

// longestUnbroken is the most characters of a cell that are kept on one line.
const longestUnbroken = 24

func (t *Table) classOf(column int, cell string) string {
	var classes []string
	if column < t.names {
		classes = append(classes, "name")
	}
	if t.right[column] {
		classes = append(classes, "number")
	}
	if Width(cell) > longestUnbroken {
		classes = append(classes, "long")
	}
	return strings.Join(classes, " ")
}
