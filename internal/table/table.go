// Package table renders rows of text as aligned columns, Markdown or CSV. Cells
// may hold foreign text: each format keeps it from being anything but text.
package table

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Table is a header and its rows.
type Table struct {
	titles []string
	right  []bool
	rows   [][]string
}

// New returns a table with these column titles and no rows.
func New(titles ...string) *Table {
	return &Table{titles: printable(titles, len(titles)), right: make([]bool, len(titles))}
}

// AlignRight aligns the columns with these titles to the right.
func (t *Table) AlignRight(titles ...string) *Table {
	for column, title := range t.titles {
		t.right[column] = t.right[column] || slices.Contains(titles, title)
	}
	return t
}

// Add appends a row of at most one cell per column; the rest are empty.
func (t *Table) Add(cells ...string) {
	t.rows = append(t.rows, printable(cells, len(t.titles)))
}

func printable(cells []string, columns int) []string {
	row := make([]string, columns)
	for column, cell := range cells {
		row[column] = text.Printable(cell)
	}
	return row
}

// Titles returns the header. The caller must not change it.
func (t *Table) Titles() []string { return t.titles }

// Rows returns the cells, printable but not escaped. The caller must not change them.
func (t *Table) Rows() [][]string { return t.rows }

// RightAligned reports on the column with this index.
func (t *Table) RightAligned(column int) bool { return t.right[column] }

// DropEmpty removes the columns in which no row has anything.
func (t *Table) DropEmpty() {
	for column := len(t.titles) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.rows, func(cells []string) bool { return cells[column] != "" }) {
			continue
		}
		t.titles, t.right = slices.Delete(t.titles, column, column+1), slices.Delete(t.right, column, column+1)
		for row := range t.rows {
			t.rows[row] = slices.Delete(t.rows[row], column, column+1)
		}
	}
}

// Markdown returns a GitHub-flavored table.
func (t *Table) Markdown() string {
	var out strings.Builder
	writeMarkdownRow(&out, t.titles)
	for _, right := range t.right {
		if right {
			out.WriteString("| ---: ")
		} else {
			out.WriteString("| --- ")
		}
	}
	out.WriteString("|\n")
	for _, cells := range t.rows {
		writeMarkdownRow(&out, cells)
	}
	return out.String()
}

func writeMarkdownRow(out *strings.Builder, cells []string) {
	for _, cell := range cells {
		out.WriteString("| " + EscapeMarkdown(cell) + " ")
	}
	out.WriteString("|\n")
}

// WriteCSV writes the header and the rows. A cell that a spreadsheet would run
// as a formula gets a leading apostrophe.
func (t *Table) WriteCSV(w io.Writer) error {
	var records [][]string
	for _, cells := range slices.Concat([][]string{t.titles}, t.rows) {
		record := make([]string, len(cells))
		for column, cell := range cells {
			record[column] = defuseFormula(cell)
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func defuseFormula(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
