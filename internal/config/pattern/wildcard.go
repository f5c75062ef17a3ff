package pattern

import (
	"regexp"
)

// glob matches a star after a plain character at the end of an alternative, or after a separator.
var glob = regexp.MustCompile(`(^|[^\\])(\w)\*($|[|)])|([_:-])\*`)

// Intended gives the expression that was probably meant by one that looks like a shell's wildcard, or is empty.
func Intended(expression string) string {
	if intended := glob.ReplaceAllString(expression, "$1$2$4.*$3"); intended != expression {
		return intended
	}
	return ""
}
