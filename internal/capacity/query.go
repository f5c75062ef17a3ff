package capacity

import (
	"fmt"
	"strconv"
	"strings"
)

// measure is a quantity that alerts/capacity.yml records. All of them add up
// over links.
type measure int

const (
	links measure = iota
	linksDown
	linksDegraded
	linksMetered
	linksMeasured
	expected
	negotiated
	lost
	used
	usable
	measured
	ceiling
	measureCount
)

// measureLabel tells the measures apart in the result of one query.
const measureLabel = "ib_capacity_measure"

// expressions holds the PromQL of each measure, before it is summed by group.
type expressions map[measure]string

// seriesOf gives PromQL for the selected part of a series of alerts/capacity.yml.
type seriesOf func(name string) string

// recorded is the expressions of a level at which the rules have done the sums.
func recorded(level, link string, of seriesOf) expressions {
	series := func(name string) string { return of(level + ":ib_" + name + ":sum") }
	return expressions{
		links:         series(link),
		linksDown:     series(link + "_down"),
		linksDegraded: series(link + "_degraded"),
		linksMetered:  series(link + "_metered"),
		linksMeasured: series(link + "_measured"),
		expected:      series("expected_bytes_per_second"),
		negotiated:    series("negotiated_bytes_per_second"),
		lost:          series("lost_bytes_per_second"),
		used:          series("used_bytes_per_second"),
		usable:        series("usable_bytes_per_second"),
		measured:      series("measured_bytes_per_second"),
		ceiling:       series("ceiling_bytes_per_second"),
	}
}

// perPort derives from single ports what the rules derive for nodes and rails.
func perPort(series seriesOf) expressions {
	e := recorded("port", "ports", series)
	e[links] = e[negotiated] + " >= bool 0"
	e[linksDown] = e[negotiated] + " == bool 0"
	e[linksDegraded] = fmt.Sprintf("(%s > bool 0) * (%[1]s < bool %s)", e[negotiated], e[expected])
	e[linksMetered] = e[used] + " >= bool 0"
	e[linksMeasured] = e[measured] + " >= bool 0"
	e[lost] = fmt.Sprintf("clamp_min(%s - %s, 0)", e[expected], e[negotiated])
	e[usable] = series("port:ib_payload_bytes_per_second:sum") + " and " + e[used]
	return e
}

// query asks for every measure at once, summed by the labels of by.
func (e expressions) query(by []string) string {
	return e.tagged(func(expression string) string {
		return fmt.Sprintf("sum by (%s) (%s)", strings.Join(by, ", "), expression)
	})
}

// tagged joins the measures, each passed through wrap and then given measureLabel.
func (e expressions) tagged(wrap func(string) string) string {
	parts := make([]string, measureCount)
	for m := range measureCount {
		parts[m] = withLabel(wrap(e[m]), measureLabel, strconv.Itoa(int(m)))
	}
	return strings.Join(parts, " or ")
}

func measureOf(s stream) (measure, bool) {
	m, err := strconv.Atoi(string(s.labels[measureLabel]))
	return measure(m), err == nil && m >= 0 && measure(m) < measureCount
}
