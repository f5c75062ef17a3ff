package render

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Width is the number of terminal columns that printable text takes.
func Width(printable string) int {
	columns := 0
	for _, r := range printable {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if r < unicode.MaxASCII {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Wrap makes foreign text printable and breaks it into lines of at most so
// many columns: at spaces, and inside a word only if it is longer than a line.
// A command in backticks stays on one line if it fits one.
func Wrap(foreign string, columns int) []string {
	var lines []string
	var line strings.Builder
	used := 0
	breakLine := func() {
		lines = append(lines, line.String())
		line.Reset()
		used = 0
	}
	for _, word := range words(text.Printable(foreign), columns) {
		if used > 0 && used+1+Width(word) > columns {
			breakLine()
		} else if used > 0 {
			word = " " + word
		}
		for _, r := range word {
			if used > 0 && used+runeWidth(r) > columns {
				breakLine()
			}
			line.WriteRune(r)
			used += runeWidth(r)
		}
	}
	if line.Len() > 0 {
		breakLine()
	}
	return lines
}

var wordPattern = regexp.MustCompile("(?:`[^`]*`|[^ ])+")

func words(printable string, columns int) (words []string) {
	for _, word := range wordPattern.FindAllString(printable, -1) {
		if Width(word) <= columns {
			words = append(words, word)
		} else {
			words = append(words, strings.Fields(word)...)
		}
	}
	return words
}
