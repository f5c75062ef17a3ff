package render

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Widths are in em of a cell's font. A character's is that of DejaVu Sans, the widest of the usual fonts.
const (
	characterWidth, titleCharacterWidth, cellPadding = 0.62, 0.58, 1.1
	// paperWidth is that of A4 within its margins, at the 7.5 pt in which tables are printed.
	paperWidth = 70
)

const (
	// longestUnbroken is the most characters of a cell that are kept on one line, where there is room.
	longestUnbroken = 24
	// longCell is the fewest characters that a longer cell is wrapped to.
	longCell = 14
	// mostOpenRows is the longest table that a page shows before it is asked to.
	mostOpenRows = 500
)

// sheet is some rows and columns of a table, as one HTML table.
type sheet struct {
	*Table
	rows, columns []int
	// Width is the least room in which it has columns. With less, each row becomes a block of titled values.
	Width float64
	// Tight is true if even short cells wrap at spaces.
	Tight bool
}

// sheets is a table as a page shows it. A table of thousands of rows is in Folded, and Open has its rows
// that stand out.
type sheets struct {
	Open   []sheet
	Folded []fold
	Rows   int
}

// fold is as many rows as a browser lays out in a moment.
type fold struct {
	Title string
	Bands []sheet
}

func (t *Table) sheets() sheets {
	rows := upTo(len(t.rows))
	if len(rows) <= mostOpenRows {
		return sheets{Open: t.bands(rows)}
	}
	folded := sheets{Rows: len(rows)}
	for part := range slices.Chunk(rows, mostOpenRows) {
		first := text.Join(" ", t.rows[part[0]][:t.names]...)
		title := fmt.Sprintf("Rows %d to %d, from %s", part[0]+1, part[len(part)-1]+1, first)
		folded.Folded = append(folded.Folded, fold{title, t.bands(part)})
	}
	flagged := slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return t.levelOf(row) == "" || t.levelOf(row) == problem.LevelOK
	})
	if len(flagged) > 0 && len(flagged) <= mostOpenRows {
		folded.Open = t.bands(flagged)
	}
	return folded
}

func upTo(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// bands cuts a grid into the fewest even bands that fit on paper, each with the naming columns. Any other table
// is one band.
func (t *Table) bands(rows []int) (bands []sheet) {
	columns := upTo(len(t.titles))
	values := columns[t.names:]
	if !t.grid || len(values) == 0 {
		return []sheet{t.sheet(rows, columns)}
	}
	tooWide := func(band sheet) bool { return band.Width > paperWidth }
	for count := 1; ; count++ {
		bands = nil
		for band := range slices.Chunk(values, (len(values)+count-1)/count) {
			bands = append(bands, t.sheet(rows, slices.Concat(columns[:t.names], band)))
		}
		if count == len(values) || !slices.ContainsFunc(bands, tooWide) {
			return bands
		}
	}
}

func (t *Table) sheet(rows, columns []int) sheet {
	s := sheet{Table: t, rows: rows, columns: columns}
	s.Width = s.leastWidth()
	if s.Width > paperWidth {
		s.Tight = true
		s.Width = s.leastWidth()
	}
	return s
}

func (s sheet) leastWidth() (width float64) {
	for _, column := range s.columns {
		characters := 0
		for _, row := range s.rows {
			characters = max(characters, s.leastCharacters(s.Table.rows[row][column]))
		}
		title := longestWord(strings.ReplaceAll(s.titles[column], "/", "/ "))
		width += cellPadding + max(characterWidth*float64(characters), titleCharacterWidth*float64(title))
	}
	return math.Ceil(width)
}

func (s sheet) leastCharacters(cell string) int {
	switch {
	case Width(cell) > longestUnbroken:
		return max(longCell, min(longestWord(cell), longestName))
	case s.Tight:
		return longestWord(cell)
	default:
		return Width(cell)
	}
}

// Class says how the sheet is laid out.
func (s sheet) Class() string {
	classes := []string{"sheet"}
	if s.grid {
		classes = append(classes, "grid")
	}
	if s.Tight {
		classes = append(classes, "tight")
	}
	return strings.Join(classes, " ")
}

// Head is the header's cells. A title may break after a slash, as a rail's name needs to.
func (s sheet) Head() template.HTML {
	var out strings.Builder
	for _, column := range s.columns {
		title := s.titles[column]
		out.WriteString(`<th scope="col"` + attribute("class", s.classOf(column, "")) + ">")
		out.WriteString(strings.ReplaceAll(html.EscapeString(title), "/", "/<wbr>"))
		if unit := s.units[title]; unit != "" {
			out.WriteString("<small>" + html.EscapeString(unit) + "</small>")
		}
		out.WriteString("</th>")
	}
	return template.HTML(out.String())
}

// Body is written here, since a template takes seconds over the cells of a large fabric. Each cell repeats its
// column's title and unit, for where there is no room for a header.
func (s sheet) Body() template.HTML {
	var out strings.Builder
	for _, row := range s.rows {
		out.WriteString("\n<tr" + attribute("class", string(s.levels[row])) + ">")
		for _, column := range s.columns {
			cell := s.Table.rows[row][column]
			title := s.titles[column]
			class := s.classOf(column, cell)
			if level, marked := s.marks[[2]int{row, column}]; marked {
				class = text.Join(" ", class, "marked", string(level))
			}
			out.WriteString("<td" + attribute("data-title", title) + attribute("data-unit", s.units[title]))
			out.WriteString(attribute("class", class) + ">" + string(htmlWords(cell)) + "</td>")
		}
		out.WriteString("</tr>")
	}
	return template.HTML(out.String())
}

func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + html.EscapeString(value) + `"`
}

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
