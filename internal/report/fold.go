package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/stats"
)

var (
	// foldable splits a name from its port. It does not match an IPv6 address.
	foldable = regexp.MustCompile(`^([^:\[\]]*)(:\d+)?$`)
	number   = regexp.MustCompile(`\d{1,9}`)
)

// mostNumbers is how many of a name's last numbers are tried for folding.
const mostNumbers = 4

// hostList folds names into Slurm's notation, as in "gpu[001-128,200], login1". It folds at whichever number gives the
// shortest list, since in a name like a08-p1-dgx-04-c01 that is not the last.
func hostList(names []string) string {
	shortest := foldAt(names, 1)
	for fromEnd := 2; fromEnd <= mostNumbers && len(names) > 1; fromEnd++ {
		if list := foldAt(names, fromEnd); len(list) < len(shortest) {
			shortest = list
		}
	}
	return shortest
}

// numbersIn returns where each number of a name begins and ends, without its port.
func numbersIn(name string) [][]int {
	if parts := foldable.FindStringSubmatch(name); parts != nil {
		return number.FindAllStringIndex(parts[1], -1)
	}
	return nil
}

func foldAt(names []string, fromEnd int) string {
	type pattern struct {
		prefix, suffix string
		digits         int
	}
	var numbers stats.Groups[pattern, string]
	for _, name := range names {
		if spans := numbersIn(name); len(spans) >= fromEnd {
			span := spans[len(spans)-fromEnd]
			numbers.Add(pattern{name[:span[0]], name[span[1]:], span[1] - span[0]}, name[span[0]:span[1]])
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
