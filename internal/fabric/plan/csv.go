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
	separators   = ",;\t"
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
	for _, separator := range separators {
		s := newSheet(content, separator)
		var cableLines []int
		for range maxTitleRows {
			row, _ := s.next() // A title may break the rules for quotes.
			c, found, err := readHeader(row)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", s.line, err)
			}
			s.columns = c
			switch {
			case found && len(cableLines) > 1: // One may be a title, like "Pod,2,Rack,7".
				return nil, fmt.Errorf("line %d: it looks like a cable, but the first header that is understood "+
					"is in line %d; begin with one like from,from_port,to,to_port", cableLines[0], s.line)
			case found:
				return s, nil
			case looksLikeCable(row):
				cableLines = append(cableLines, s.line)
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

// looksLikeCable holds for cells of which two could be ports and two could be names, unless they are commented out.
func looksLikeCable(cells []string) bool {
	ports, names := 0, 0
	for _, cell := range cells {
		switch _, err := readEnd([fieldCount]string{portField: cell}); {
		case cell == "":
		case err == nil:
			ports++
		default:
			names++
		}
	}
	return ports >= 2 && names >= 2 && !strings.HasPrefix(cells[0], "#")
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
		if commentedOut {
			return nil
		}
		if empty {
			return s.skip(row)
		}
	}
	from, fromErr := readEnd(cells[0])
	to, toErr := readEnd(cells[1])
	if fromErr != nil || toErr != nil || !from.namesPort() && !to.namesPort() {
		if found, err := s.takeHeader(row); found {
			return err
		}
	}
	if err := cmp.Or(fromErr, toErr); err != nil {
		return fmt.Errorf("line %d: %w", s.line, err)
	}
	b.plan.NumbersAdapters = b.plan.NumbersAdapters || s.columns.numbersAdapters
	return b.add(from, to, "line", s.line)
}

// takeHeader reports whether the row is the header of a further table, whose columns then apply.
func (s *sheet) takeHeader(row []string) (found bool, err error) {
	c, found, err := readHeader(row)
	if found {
		s.columns = c
	}
	if err != nil {
		return found, fmt.Errorf("line %d: %w", s.line, err)
	}
	return found, nil
}

// skip passes over a row that lacks an end. It refuses a cable that was pasted in with another separator.
func (s *sheet) skip(row []string) error {
	if found, err := s.takeHeader(row); found {
		return err
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	if looksLikeCable(strings.FieldsFunc(row[0], isSeparator)) {
		return fmt.Errorf("line %d: %.40q is one cell; separate its columns with %q, as in the rows above",
			s.line, row[0], s.reader.Comma)
	}
	return nil
}
