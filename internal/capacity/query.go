package capacity

import (
	"context"
	"fmt"
	"slices"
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

// recorded is the expressions of a level at which the rules have done the sums.
func recorded(level, link string, selector Selector) expressions {
	series := func(name string) string { return selector.series(level + ":ib_" + name + ":sum") }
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
func perPort(selector Selector) expressions {
	e := recorded("port", "ports", selector)
	e[links] = e[negotiated] + " >= bool 0"
	e[linksDown] = e[negotiated] + " == bool 0"
	e[linksDegraded] = fmt.Sprintf("(%s > bool 0) * (%[1]s < bool %s)", e[negotiated], e[expected])
	e[linksMetered] = e[used] + " >= bool 0"
	e[linksMeasured] = e[measured] + " >= bool 0"
	e[lost] = fmt.Sprintf("clamp_min(%s - %s, 0)", e[expected], e[negotiated])
	e[usable] = selector.series("port:ib_payload_bytes_per_second:sum") + " and " + e[used]
	return e
}

// query asks for every measure at once, summed by the labels of by.
func (e expressions) query(by []string) string {
	parts := make([]string, measureCount)
	for m := range measureCount {
		parts[m] = fmt.Sprintf(`label_replace(sum by (%s) (%s), %q, "%d", "", "")`, strings.Join(by, ", "), e[m], measureLabel, m)
	}
	return strings.Join(parts, " or ")
}

func measureOf(s stream) (measure, bool) {
	m, err := strconv.Atoi(string(s.labels[measureLabel]))
	return measure(m), err == nil && m >= 0 && measure(m) < measureCount
}

// source says where the figures of one section come from.
type source struct {
	by []string
	// sums gives the measures; losses gives the links that fall short.
	sums, losses string
	// identify tells one link of losses from another, and describe names it.
	identify []string
	describe func(labels map[string]string) string
}

func switchSource(selector Selector) source {
	return source{
		sums:     recorded("fabric", "cables", selector).query(nil),
		losses:   lossQuery("cable", "cable, name, port, neighbor, neighbor_port", selector),
		identify: []string{"cable"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s port %s to %s port %s", l["name"], l["port"], l["neighbor"], l["neighbor_port"])
		},
	}
}

func hostSource(level expressions, request Request) source {
	return source{
		by:       request.By,
		sums:     level.query(request.By),
		losses:   lossQuery("port", "instance, node, network, rail, device, port", request.Selector),
		identify: []string{"instance", "node", "device", "port"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s %s port %s", l["node"], l["device"], l["port"])
		},
	}
}

func lossQuery(level, labels string, selector Selector) string {
	return fmt.Sprintf("max by (%s, loss) (%s)", labels, selector.series(level+":ib_lost_bytes_per_second:sum"))
}

// cheapestLevel finds the level with the fewest series that has every label
// the request names. Only the server knows which labels a level has, since
// targets and remote storage add their own. It gives nil when nothing is recorded.
func cheapestLevel(ctx context.Context, server *Server, request Request) (expressions, error) {
	wanted := append(request.Selector.labels(), request.By...)
	var unknown error
	for _, level := range []string{"rail", "node", "port"} {
		have, err := server.labelsOf(ctx, level+":ib_ports:sum", request.Range)
		if err != nil {
			return nil, err
		}
		missing := slices.IndexFunc(wanted, func(label string) bool { return !slices.Contains(have, label) })
		switch {
		case len(have) == 0:
		case missing >= 0:
			unknown = fmt.Errorf("no port has the label %q; they have %q", wanted[missing], have)
		case level == "port":
			return perPort(request.Selector), nil
		default:
			return recorded(level, "ports", request.Selector), nil
		}
	}
	return nil, unknown
}
