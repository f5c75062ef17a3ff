package render

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const gutter = "  "

// fit aligns the columns within so many characters, with "-" in each empty
// cell. It returns the lines of the header, then those of each row.
//
// Cells wrap at spaces. A word that is still too long for its column, such as a
// long name, is never cut: it gets a line to itself, and the row goes on below.
func (t *Table) fit(columns int) [][]string {
	rows := slices.Concat([][]string{t.titles}, t.rows)
	widths := t.widths(rows, columns-len(gutter)*(len(t.titles)-1))
	lines := make([][]string, len(rows))
	for row, cells := range rows {
		first := 0  // The first column that has not been written.
		offset := 0 // Where the current column starts on a line.
		for column, cell := range cells {
			if longestWord(cell) > widths[column] {
				lines[row] = append(lines[row], t.align(cells, first, column, widths)...)
				margin := strings.Repeat(" ", max(0, min(offset, columns-Width(cell))))
				for _, line := range Wrap(cell, columns) {
					lines[row] = append(lines[row], margin+line)
				}
				first = column + 1
			}
			offset += widths[column] + len(gutter)
		}
		lines[row] = append(lines[row], t.align(cells, first, len(cells), widths)...)
	}
	return lines
}

// widths chooses each column's width, so that together they fit in room. It first wraps the titles, and then
// the widest columns, at spaces. If that is not enough, it ignores the cells with the longest words, which
// fit puts on lines of their own, and tries again.
func (t *Table) widths(rows [][]string, room int) []int {
	// For each column: its widest cell, its widest cell below the title, and its longest word.
	whole := make([]int, len(t.titles))
	body := make([]int, len(t.titles))
	words := make([]int, len(t.titles))
	for longest := math.MaxInt; ; longest = slices.Max(words) - 1 {
		clear(whole)
		clear(body)
		clear(words)
		for row, cells := range rows {
			for column, cell := range cells {
				if word := longestWord(cell); word <= longest {
					whole[column] = max(whole[column], Width(cell))
					words[column] = max(words[column], word)
					if row > 0 {
						body[column] = max(body[column], Width(cell))
					}
				}
				whole[column] = max(whole[column], 1)
				words[column] = max(words[column], 1)
				body[column] = max(body[column], words[column])
			}
		}
		if sum(words) <= room || slices.Max(words) == 1 {
			return narrow(narrow(whole, body, room), words, room)
		}
	}
}

// narrow shrinks the widest column that is above its least width, until all columns fit in room.
func narrow(widths, least []int, room int) []int {
	for column := range widths {
		widths[column] = min(widths[column], max(room, least[column]))
	}
	for excess := sum(widths) - room; excess > 0; excess-- {
		widest := -1
		for column, width := range widths {
			if width > least[column] && (widest < 0 || width > widths[widest]) {
				widest = column
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func sum(numbers []int) (total int) {
	for _, number := range numbers {
		total += number
	}
	return total
}

func longestWord(cell string) (longest int) {
	for word := range strings.SplitSeq(cell, " ") {
		longest = max(longest, Width(word))
	}
	return longest
}

// align writes the cells of the columns from first up to end, each in its place.
func (t *Table) align(cells []string, first, end int, widths []int) (lines []string) {
	var grid [][]string
	for column := first; column < end; column++ {
		parts := []string{cmp.Or(cells[column], "-")}
		if Width(cells[column]) > widths[column] {
			parts = Wrap(cells[column], widths[column])
		}
		for i, part := range parts {
			if i == len(grid) {
				grid = append(grid, make([]string, end))
			}
			grid[i][column] = part
		}
	}
	for _, parts := range grid {
		for column, part := range parts {
			padding := strings.Repeat(" ", max(0, widths[column]-Width(part)))
			if t.right[column] {
				parts[column] = padding + part
			} else {
				parts[column] = part + padding
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(parts, gutter), " "))
	}
	return lines
}
