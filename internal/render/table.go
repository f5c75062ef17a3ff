package render

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Table is a header and its rows.
type Table struct {
	// Title is needed only to tell several tables of one section apart.
	Title string

	titles []string
	right  []bool
	rows   [][]string
	// levels color the rows.
	levels []problem.Level
	// marks color single cells, by row and column.
	marks map[[2]int]problem.Level
	// names counts the columns on the left that say what a row is about.
	names int
	// units go by a column's title.
	units map[string]string
	grid  bool
}

// NewTable returns a table with these column titles and no rows.
func NewTable(titles ...string) *Table {
	return &Table{titles: printable(titles, len(titles)), right: make([]bool, len(titles)), names: 1}
}

// AlignRight aligns the columns with these titles to the right.
func (t *Table) AlignRight(titles ...string) *Table {
	for column, title := range t.titles {
		t.right[column] = t.right[column] || slices.Contains(titles, title)
	}
	return t
}

// In gives the columns with these titles a unit, and aligns them to the right. A page shows the unit with the
// figures. Text has no room for it, so a caption must say it too.
func (t *Table) In(unit string, titles ...string) *Table {
	if t.units == nil {
		t.units = map[string]string{}
	}
	for _, title := range titles {
		t.units[title] = unit
	}
	return t.AlignRight(titles...)
}

// Grid says that the columns after the naming ones are all of one kind, so that a page may cut them into bands.
func (t *Table) Grid() *Table {
	t.grid = true
	return t
}

// NamedBy sets how many columns on the left identify a row. The default is one.
func (t *Table) NamedBy(columns int) *Table {
	t.names = columns
	return t
}

// Add appends a row. Missing cells are empty, and those past the last column are dropped.
func (t *Table) Add(cells ...string) { t.AddAt("", cells...) }

// AddAt appends a row that is colored by a level.
func (t *Table) AddAt(level problem.Level, cells ...string) {
	t.rows = append(t.rows, printable(cells, len(t.titles)))
	t.levels = append(t.levels, level)
}

// Mark colors one cell of the last row by a level. Marks go by column number, so a table that has any
// must have no empty column for DropEmpty to remove.
func (t *Table) Mark(column int, level problem.Level) {
	if level == "" {
		return
	}
	if t.marks == nil {
		t.marks = map[[2]int]problem.Level{}
	}
	t.marks[[2]int{len(t.rows) - 1, column}] = level
}

// levelOf is that of a row, or else the worst of its marks.
func (t *Table) levelOf(row int) problem.Level {
	level := t.levels[row]
	for column := range t.titles {
		if mark, marked := t.marks[[2]int{row, column}]; marked {
			level = level.Worse(mark)
		}
	}
	return level
}

func printable(cells []string, columns int) []string {
	row := make([]string, columns)
	for column, cell := range cells[:min(len(cells), columns)] {
		row[column] = text.Printable(cell)
	}
	return row
}

// DropEmpty removes the columns in which no row has anything.
func (t *Table) DropEmpty() {
	for column := len(t.titles) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.rows, func(cells []string) bool { return cells[column] != "" }) {
			continue
		}
		t.titles = slices.Delete(t.titles, column, column+1)
		t.right = slices.Delete(t.right, column, column+1)
		if column < t.names {
			t.names--
		}
		for row := range t.rows {
			t.rows[row] = slices.Delete(t.rows[row], column, column+1)
		}
	}
}
