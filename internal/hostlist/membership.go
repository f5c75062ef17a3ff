package hostlist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Names is a list of host names and ranges that is never expanded. The zero Names has no host.
type Names struct{ patterns []pattern }

// ParseNames reports whether list is a list of host names and ranges, with no ports.
func ParseNames(list string) (Names, bool) {
	var names Names
	for item := range items(strings.ToLower(list)) {
		parsed, err := parsePattern(item)
		if err != nil || slices.ContainsFunc(parsed, func(s segment) bool { return !validName(s.text) }) {
			return Names{}, false
		}
		names.patterns = append(names.patterns, parsed)
	}
	return names, len(names.patterns) > 0
}

// Has reports whether the list names a host, in any letter case.
func (n Names) Has(name string) bool {
	return slices.ContainsFunc(n.patterns, func(p pattern) bool { return p.has(strings.ToLower(name)) })
}

func (p pattern) has(name string) bool {
	rest, found := strings.CutPrefix(name, p[0].text)
	if !found || len(p) == 1 {
		return found && rest == ""
	}
	for length := 1; length <= min(len(rest), maxRangeDigits); length++ {
		inSpan := slices.ContainsFunc(p[0].spans, func(s span) bool { return s.has(rest[:length]) })
		if inSpan && p[1:].has(rest[length:]) {
			return true
		}
	}
	return false
}

// has reports whether digits are one of the span's numbers, with the span's padding.
func (s span) has(digits string) bool {
	number, err := strconv.Atoi(digits)
	if err != nil || number < s.first || number > s.last {
		return false
	}
	return fmt.Sprintf("%0*d", s.width, number) == digits
}
