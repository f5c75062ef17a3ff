package main

import "fmt"

// Pieces of PromQL. Each reduces its input to one series per port, path or
// cable, so that a second job or a second sweeper changes no figure, and takes
// info labels through topk, so that a join survives while one changes.

const (
	// A target without a cluster label matches the variable's "All".
	inCluster  = `cluster=~"$cluster"`
	inJobs     = inCluster + `, job=~"$job"`
	nodeKeys   = "cluster, instance"
	deviceKeys = nodeKeys + ", device"
	portKeys   = deviceKeys + ", port"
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

func withNode(expression string) string { return with(expression, nodeKeys, "node", "ib_node_info") }

// unwatchedPorts selects the ports that are ignored or are no cable.
func unwatchedPorts(matchers string) string {
	return fmt.Sprintf(`(ib_port_ignored{%s} or ib_port_role_info{role!="cable", %[1]s})`, matchers)
}

// valueOf gives each series of rows the value that values has for the same keys.
func valueOf(rows, keys, values string) string {
	return fmt.Sprintf("(%s) ^ 0 * on (%s) group_left () max by (%[2]s) (%s)", rows, keys, values)
}

// orZero keeps a healthy graph from reading "No data": it is 0 wherever evidence has data.
func orZero(expression, evidence string) string {
	return fmt.Sprintf("sum(%s) or 0 * count(%s)", expression, evidence)
}

// problemLevel is 2 for each critical problem and 1 for each warning.
func problemLevel(metric, matchers string) string {
	return fmt.Sprintf(`(%[1]s{severity="critical", %[2]s} == 1) * 2 or %[1]s{severity="warning", %[2]s} == 1`,
		metric, matchers)
}

// countOf counts the matching series. It is 0 when none matches, and absent when evidence has no data.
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

// mostErrors is the 20 largest sums over the time range of a series that the rules record every three minutes.
func mostErrors(keys, selector string) string {
	return fmt.Sprintf("round(topk(20, sum by (%s, counter) (sum_over_time(%s[$__range]))))", keys, selector)
}
