package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// field is what a column says of one end of a cable.
type field int

const (
	nameField field = iota
	deviceField
	portField
	guidField
	fieldCount
)

// columns are what a header says.
type columns struct {
	// at has the column of each field of each end, counted from 1. A field that the file lacks has 0.
	at [2][fieldCount]int
	// numbersAdapters is true if there is UFM's column "HCA/Port".
	numbersAdapters bool
}

// plainColumns are those of a file with no header.
func plainColumns() columns {
	return columns{at: [2][fieldCount]int{{nameField: 1, portField: 2}, {nameField: 3, portField: 4}}}
}

const noSide = -1

// readTitle understands titles like "From", "to_port", "SrcDevice" and "Switch port".
// A column whose title has any other word is skipped.
func readTitle(title string) (side int, f field, ok bool) {
	side = noSide
	implied := noSide
	words := wordsOf(title)
	for _, word := range words {
		switch word {
		case "from", "source", "src", "local", "a", "1":
			side = 0
		case "to", "destination", "dest", "dst", "target", "remote", "peer", "neighbor", "neighbour", "b", "z", "2":
			side = 1
		case "switch", "leaf":
			implied = 0
		case "host", "hostname", "server", "spine":
			implied = 1
		case "device", "hca", "adapter", "nic":
			f = max(f, deviceField)
		case "port":
			f = max(f, portField)
		case "guid":
			f = guidField
		case "name", "node", "description", "end", "side", "number", "no":
		default:
			return noSide, 0, false
		}
	}
	if side == noSide {
		side = implied
	}
	namesNode := slices.Equal(words, []string{"name"}) || slices.Contains(words, "node")
	return side, f, side != noSide || f != nameField || namesNode
}

// wordsOf splits at anything but letters and digits, before a digit, and before a capital that follows a small letter.
func wordsOf(title string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range title {
		startsWord := unicode.IsLower(previous) && unicode.IsUpper(r)
		startsNumber := unicode.IsLetter(previous) && unicode.IsDigit(r)
		if startsWord || startsNumber {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// readHeader reports false for a row that does not name both ends and a port.
// A title that names no end, like "Port", belongs to the end of the column before it.
func readHeader(row []string) (c columns, ok bool, err error) {
	last := 0
	for i, title := range row {
		side, f, known := readTitle(title)
		if !known {
			continue
		}
		if side == noSide {
			side = last
			if c.at[side][f] != 0 && f <= deviceField {
				side = 1
			}
		}
		c.numbersAdapters = c.numbersAdapters || strings.EqualFold(strings.ReplaceAll(title, " ", ""), "HCA/Port")
		earlier := c.at[side][f]
		mistitledUnit := f == nameField && earlier == i && row[max(i-1, 0)] == title // UFM's manual has Name for U.
		if earlier != 0 && !mistitledUnit {
			err = fmt.Errorf("the columns %.40q and %.40q mean the same; call the columns from, from_port, "+
				"to and to_port", row[earlier-1], title)
		}
		c.at[side][f] = i + 1
		last = side
	}
	for side := range c.at {
		if fields := &c.at[side]; fields[nameField] == 0 { // In "Source device", the device is the node.
			fields[nameField] = fields[deviceField]
			fields[deviceField] = 0
		}
		if c.at[side][nameField]+c.at[side][guidField] == 0 {
			return c, false, nil
		}
	}
	if c.at[0][portField]+c.at[1][portField] == 0 {
		return c, false, nil
	}
	return c, true, err
}
