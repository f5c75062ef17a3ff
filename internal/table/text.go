package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const gutter = "  "

// Text returns aligned columns, a line per row, with "-" in each empty cell.
func (t *Table) Text() string { return strings.Join(t.Fit(math.MaxInt), "") }

// Fit is Text within so many columns: it wraps the cells of the widest ones as
// needed. It returns the lines of the header, then those of each row.
func (t *Table) Fit(columns int) []string {
	rows := slices.Concat([][]string{t.titles}, t.rows)
	widths := make([]int, len(t.titles))
	for _, cells := range rows {
		for column, cell := range cells {
			widths[column] = max(widths[column], Width(cell), 1)
		}
	}
	narrow(widths, columns-len(gutter)*(len(widths)-1))
	lines := make([]string, len(rows))
	for row, cells := range rows {
		lines[row] = t.align(cells, widths)
	}
	return lines
}

func narrow(widths []int, room int) {
	const widestRune = 2
	total := 0
	for _, width := range widths {
		total += width
	}
	for ; total > room && slices.Max(widths) > widestRune; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}

func (t *Table) align(cells []string, widths []int) string {
	lines := [][]string{make([]string, len(cells))}
	for column, cell := range cells {
		parts := []string{cmp.Or(cell, "-")}
		if Width(cell) > widths[column] {
			parts = Wrap(cell, widths[column])
		}
		for i, part := range parts {
			if i == len(lines) {
				lines = append(lines, make([]string, len(cells)))
			}
			lines[i][column] = part
		}
	}
	var out strings.Builder
	for _, parts := range lines {
		for column, part := range parts {
			padding := strings.Repeat(" ", widths[column]-Width(part))
			if t.right[column] {
				parts[column] = padding + part
			} else {
				parts[column] = part + padding
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(parts, gutter), " ") + "\n")
	}
	return out.String()
}
