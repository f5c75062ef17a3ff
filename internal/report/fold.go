package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// numbered splits a host name at its last number that is not a port.
var numbered = regexp.MustCompile(`^([^:\[\]]*?)(\d{1,9})([^\d:\[\]]*(?::\d+)?)$`)

// hostList folds names into Slurm's notation, as in "gpu[001-128,200], login1".
func hostList(names []string) string {
	type pattern struct {
		prefix, suffix string
		digits         int
	}
	var numbers stats.Groups[pattern, string]
	for _, name := range names {
		if parts := numbered.FindStringSubmatch(name); parts != nil {
			numbers.Add(pattern{parts[1], parts[3], len(parts[2])}, parts[2])
		} else {
			numbers.Add(pattern{prefix: name}, "")
		}
	}
	var items []string
	for pattern, digits := range numbers.All() {
		slices.Sort(digits)
		digits = slices.Compact(digits)
		if len(digits) == 1 {
			items = append(items, pattern.prefix+digits[0]+pattern.suffix)
		} else {
			items = append(items, fmt.Sprintf("%s[%s]%s", pattern.prefix, ranges(digits), pattern.suffix))
		}
	}
	return strings.Join(items, ", ")
}

// ranges takes sorted numbers of equal length.
func ranges(digits []string) string {
	value := func(i int) int {
		number, _ := strconv.Atoi(digits[i])
		return number
	}
	var spans []string
	for first, last := 0, 0; last < len(digits); last++ {
		if last+1 < len(digits) && value(last+1) == value(last)+1 {
			continue
		}
		if first == last {
			spans = append(spans, digits[first])
		} else {
			spans = append(spans, digits[first]+"-"+digits[last])
		}
		first = last + 1
	}
	return strings.Join(spans, ",")
}
