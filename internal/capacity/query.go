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
// It is empty for a measure that a kind of link lacks.
type expressions [measureCount]string

// perLink is what each link adds to each measure.
func (k *linkKind) perLink(read reader) expressions {
	rate := read(k.negotiated)
	want := read(k.expected)
	traffic := read(k.used)
	e := expressions{
		links:         rate + " >= bool 0",
		linksDown:     rate + " == bool 0",
		linksDegraded: fmt.Sprintf("(%s > bool 0) * (%[1]s < bool %s)", rate, want),
		linksMetered:  traffic + " >= bool 0",
		expected:      want,
		negotiated:    rate,
		lost:          fmt.Sprintf("clamp_min(%s - %s, 0)", want, rate),
		used:          traffic,
		usable:        read(k.payload) + " and " + traffic,
	}
	if k.measured != nil {
		e[linksMeasured] = read(k.measured) + " >= bool 0"
		e[measured] = read(k.measured)
		e[ceiling] = read(k.ceiling)
	}
	return e
}

// sumName is the series in which the rules add a measure up for a level.
func (k *linkKind) sumName(level string, m measure) string {
	what := [measureCount]string{
		links:         k.plural,
		linksDown:     k.plural + "_down",
		linksDegraded: k.plural + "_degraded",
		linksMetered:  k.plural + "_metered",
		linksMeasured: k.plural + "_measured",
		expected:      "expected",
		negotiated:    "negotiated",
		lost:          "lost",
		used:          "used",
		usable:        "usable",
		measured:      "measured",
		ceiling:       "ceiling",
	}[m]
	if m >= expected {
		what += "_bytes_per_second"
	}
	return level + ":ib_" + what + ":sum"
}

// sums reads the measures of a level at which the rules have added them up.
func (k *linkKind) sums(level string, selector Selector) expressions {
	e := k.perLink(byName)
	for m := range measureCount {
		if e[m] != "" {
			e[m] = selector.series(k.sumName(level, m))
		}
	}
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
	var parts []string
	for m, expression := range e {
		if expression != "" {
			parts = append(parts, withLabel(wrap(expression), measureLabel, strconv.Itoa(m)))
		}
	}
	return strings.Join(parts, " or ")
}

func measureOf(s stream) (measure, bool) {
	m, err := strconv.Atoi(string(s.labels[measureLabel]))
	return measure(m), err == nil && m >= 0 && measure(m) < measureCount
}
