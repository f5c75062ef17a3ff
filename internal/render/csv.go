package render

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
)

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
