package plan

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// maxTitleRows is how far down the header may be.
	maxTitleRows = 50
	maxRowBytes  = 64 << 10
)

var errNoFormat = errors.New("it is not the output of ibnetdiscover, iblinkinfo -l or fabric links --format=json, " +
	"and has no CSV header that names both ends of a cable, like from,from_port,to,to_port")

func parseCSV(input io.Reader, b *builder) error {
	data, err := io.ReadAll(io.LimitReader(input, maxCSVBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxCSVBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB for CSV", maxCSVBytes>>20)
	}
	content := text.WithLF(string(data))
	for line := range strings.Lines(content) {
		if len(line) > maxRowBytes {
			return fmt.Errorf("a line is longer than the limit of %d KiB", maxRowBytes>>10)
		}
	}
	s, err := findSheet(content)
	for err == nil {
		var row []string
		row, err = s.next()
		if err == nil {
			err = s.addRow(row, b)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// sheet reads the rows of a CSV file.
type sheet struct {
	reader  *csv.Reader
	columns columns
	line    int
}

func newSheet(content string, separator rune) *sheet {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t'
	return &sheet{reader: reader}
}

// findSheet finds the separator and the columns, and stops before the first cable.
// With no header, the first row must be a cable of four cells.
func findSheet(content string) (*sheet, error) {
	const separators = ",;\t"
	for _, separator := range separators {
		s := newSheet(content, separator)
		for range maxTitleRows {
			row, _ := s.next() // A title may break the rules for quotes.
			c, found, err := readHeader(row)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", s.line, err)
			}
			s.columns = c
			if found {
				return s, nil
			}
		}
	}
	for _, separator := range separators {
		s := newSheet(content, separator)
		trial := newBuilder()
		s.columns = plainColumns()
		row, _ := s.next()
		hasBothPorts := len(row) == 4 && row[1] != "" && row[3] != ""
		if hasBothPorts && s.addRow(row, trial) == nil {
			s = newSheet(content, separator)
			s.columns = plainColumns()
			return s, nil
		}
	}
	return nil, errNoFormat
}

// next skips empty rows and comments, and trims each cell.
func (s *sheet) next() ([]string, error) {
	for {
		row, err := s.reader.Read()
		if err != nil {
			return nil, err
		}
		s.line, _ = s.reader.FieldPos(0)
		for i := range row {
			row[i] = strings.TrimFunc(row[i], func(r rune) bool {
				return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
			})
		}
		hasText := slices.ContainsFunc(row, func(cell string) bool { return cell != "" })
		if hasText && !strings.HasPrefix(row[0], "# ") {
			return row, nil
		}
	}
}

// addRow skips a heading, a header that comes again, a cable that is commented out, and a spare port,
// whose other end is empty.
func (s *sheet) addRow(row []string, b *builder) error {
	var cells [2][fieldCount]string
	for side := range cells {
		for f, column := range s.columns.at[side] {
			if column > 0 && column <= len(row) && row[column-1] != "-" {
				cells[side][f] = row[column-1]
			}
		}
		empty := cells[side] == [fieldCount]string{}
		commentedOut := s.columns.at[side][nameField] == 1 && strings.HasPrefix(row[0], "#")
		if empty || commentedOut {
			return nil
		}
	}
	from, fromErr := readEnd(cells[0])
	to, toErr := readEnd(cells[1])
	if fromErr != nil || toErr != nil || !from.namesPort() && !to.namesPort() {
		if c, found, _ := readHeader(row); found {
			s.columns = c
			return nil
		}
	}
	if err := cmp.Or(fromErr, toErr); err != nil {
		return fmt.Errorf("line %d: %w", s.line, err)
	}
	b.plan.NumbersAdapters = b.plan.NumbersAdapters || s.columns.numbersAdapters
	return b.add(from, to, "line", s.line)
}
