package hostlist

import (
	"fmt"
	"strconv"
	"strings"
)

// IsHostList reports whether text is a list of host names and ranges, with no ports.
func IsHostList(text string) bool {
	items := 0
	for item := ""; text != ""; {
		item, text = cutItem(text)
		if item == "" {
			continue
		}
		parsed, err := parsePattern(item)
		if err != nil {
			return false
		}
		for _, part := range parsed {
			if !validName(part.text) {
				return false
			}
		}
		items++
	}
	return items > 0
}

// ListHas reports whether a host list names a host, in any letter case, without expanding the list.
func ListHas(list, name string) bool {
	for item := ""; list != ""; {
		item, list = cutItem(list)
		if parsed, err := parsePattern(strings.ToLower(item)); item != "" && err == nil &&
			parsed.has(strings.ToLower(name)) {
			return true
		}
	}
	return false
}

func (p pattern) has(name string) bool {
	rest, found := strings.CutPrefix(name, p[0].text)
	if !found || len(p) == 1 {
		return found && rest == ""
	}
	for length := 1; length <= min(len(rest), maxRangeDigits); length++ {
		number, err := strconv.Atoi(rest[:length])
		for _, s := range p[0].spans {
			if err == nil && s.first <= number && number <= s.last &&
				fmt.Sprintf("%0*d", s.width, number) == rest[:length] && p[1:].has(rest[length:]) {
				return true
			}
		}
	}
	return false
}
