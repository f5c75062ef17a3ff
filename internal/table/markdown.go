package table

import (
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// EscapeMarkdown makes foreign text literal inside a line of Markdown.
func EscapeMarkdown(foreign string) string {
	runes := []rune(text.Printable(foreign))
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '<': // entities, since not every dialect lets a backslash escape HTML
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case strings.ContainsRune("\\`*[]|~$#", r), r == '_' && !insideWord(runes, i):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// insideWord holds for the underscore of mlx5_0, which CommonMark never reads as emphasis.
func insideWord(runes []rune, i int) bool {
	alphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return i > 0 && i+1 < len(runes) && alphanumeric(runes[i-1]) && alphanumeric(runes[i+1])
}
