package pattern

import (
	"fmt"
	"regexp"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// glob matches a star after a plain character at the end of an alternative, or after a separator.
var glob = regexp.MustCompile(`(^|[^\\])(\w)\*($|[|)])|([_:-])\*`)

// Warning is empty unless the pattern looks like a shell's wildcard.
func (p *Pattern) Warning() string {
	if p == nil {
		return ""
	}
	meant := intended(p.text)
	if meant == "" {
		return ""
	}
	const format = "%.80s is a regular expression, in which * only repeats the character before it; " +
		"did you mean %.80s instead?"
	return text.Printable(fmt.Sprintf(format, p.text, meant))
}

// intended gives the expression that was probably meant by one that looks like a shell's wildcard, or is empty.
func intended(expression string) string {
	if meant := glob.ReplaceAllString(expression, "$1$2$4.*$3"); meant != expression {
		return meant
	}
	return ""
}
