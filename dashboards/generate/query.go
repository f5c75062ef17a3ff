package main

import (
	"fmt"
	"strings"
)

// Pieces of PromQL. Each reduces its input to one series per port, path or
// cable, so that a second job or a second sweeper changes no figure, and takes
// info labels through topk, so that a join survives while one changes.

const (
	inJobs   = `job=~"$job"`
	portKeys = "instance, device, port"
)

func perPort(expression string) string { return "max by (" + portKeys + ") (" + expression + ")" }

// with copies labels from an info metric. Series without a match are dropped.
func with(expression, keys, labels, info string) string {
	return fmt.Sprintf("(%s) * on (%s) group_left (%s) topk by (%[2]s) (1, %[4]s)", expression, keys, labels, info)
}

// withIfKnown is with, but keeps the series that have no match.
func withIfKnown(expression, keys, labels, info string) string {
	return fmt.Sprintf("%s or on (%s) (%s)", with(expression, keys, labels, info), keys, expression)
}

func withNode(expression string) string { return with(expression, "instance", "node", "ib_node_info") }

// withNeighbor prefers the host's own knowledge to the rules', which add a sweep's.
func withNeighbor(expression string) string {
	return withIfKnown(expression, portKeys, "neighbor, neighbor_port",
		"ib_neighbor_info or on ("+portKeys+") port:ib_neighbor:info")
}

// problemLevel is 2 for each critical problem and 1 for each warning.
func problemLevel(metric, matchers string) string {
	return fmt.Sprintf(`(%[1]s{severity="critical", %[2]s} == 1) * 2 or %[1]s{severity="warning", %[2]s} == 1`, metric, matchers)
}

// countOf is 0 when nothing matches, and absent when the data that would tell is.
func countOf(expression, evidence string) string {
	return fmt.Sprintf("count(%s) or count(%s) * 0", expression, evidence)
}

// rateOf is a counter's rate at the resolution of a graph.
func rateOf(metric, matchers string) string {
	return fmt.Sprintf("rate(%s{%s}[$__rate_interval])", metric, matchers)
}

// counter is a metric with the name under which a panel shows it.
type counter struct{ legend, metric string }

// lineEach makes a line per counter. legend and query have %s for its name and its metric.
func lineEach(legend, query string, counters ...counter) []line {
	lines := make([]line, len(counters))
	for i, c := range counters {
		lines[i] = line{fmt.Sprintf(legend, c.legend), fmt.Sprintf(query, c.metric)}
	}
	return lines
}

// increaseEach is the growth of counters over the time range, told apart by the label `counter`.
func increaseEach(matchers string, counters ...counter) string {
	parts := make([]string, len(counters))
	for i, c := range counters {
		parts[i] = fmt.Sprintf(`label_replace(increase(%s{%s}[$__range]), "counter", %q, "", "")`, c.metric, matchers, c.legend)
	}
	return strings.Join(parts, " or ")
}
