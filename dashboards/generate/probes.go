package main

import "fmt"

const pathKeys = portKeys + ", transport, peer, peer_device, peer_port"

func probesBoard() board {
	return board{
		title: "Probes", description: "What the links really carry, by rail, and how much of the fleet has been measured.", since: "24h", refresh: "1m",
		variables: variables(anyOf("job", "Job", "ib_probe_runs_total")),
		rows:      []row{probeSummary(), probeRails(), probePaths(), probeCoverage()},
	}
}

// ceilingShare is each path's bandwidth over its ceiling, by operation.
func ceilingShare(matchers string) string {
	return fmt.Sprintf("ib_probe_bandwidth_bytes_per_second{%s} / ignoring (op) group_left () ib_probe_expected_bandwidth_bytes_per_second", matchers)
}

// withRail puts a TCP path that no RDMA port carries on the rail "IP".
func withRail(expression string) string {
	return with(expression, portKeys, "rail",
		`ib_port_info or label_replace(group by (instance) (ib_probe_runs_total{device=""}), "rail", "IP", "", "")`)
}

func perPath(expression string) string { return "max by (" + pathKeys + ") (" + expression + ")" }

// pathShare is the lower of a path's write and read.
func pathShare() string { return "min by (" + pathKeys + ") (" + ceilingShare(inJobs) + ")" }

func probedPorts() string {
	return perPort(`ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth", ` + inJobs + "}")
}

func coveredPorts() string {
	return probedPorts() + " and on (" + portKeys + ") ib_probe_best_bandwidth_bytes_per_second"
}

func resultAge() string {
	return "time() - " + perPort(`ib_probe_port_last_success_timestamp_seconds{kind="bandwidth", `+inJobs+"}")
}

func probeSummary() row {
	paths := perPath("ib_probe_path_bad{" + inJobs + "}")
	blamed := perPort(`ib_problem{problem=~"probe_.+", ` + inJobs + "} == 1")
	return row{"Now", []panel{
		figure{"Paths", "Pairs of ports that probe each other.", count, plain(), "count(" + paths + ")"},
		figure{"Bad paths", "Paths that were slow or failing twice running, whoever is to blame.", count, worseFrom(1, "orange"), "sum(" + paths + ")"},
		figure{"Blamed ports", "Ports that are bad with every partner, while those partners do well elsewhere.", count, worseFrom(1, "red"),
			countOf(blamed, paths)},
		figure{"Median against ceiling", "Bandwidth of the median path, as a share of what both ends' links and buses allow.", share, goodFrom(0.6, 0.8),
			"quantile(0.5, " + pathShare() + ")"},
		figure{"Coverage", "Probed ports that have a bandwidth result. While probes yield to jobs, a result lasts up to 7 days.", share, goodFrom(0.5, 0.9),
			"(" + countOf(coveredPorts(), probedPorts()) + ") / count(" + probedPorts() + ")"},
		figure{"Median age", "Time since the median port's last bandwidth result.", seconds, worseFrom(86400, "orange"), "quantile(0.5, " + resultAge() + ")"},
	}}
}

func probeRails() row {
	latency := func(metric, op string) string {
		return withRail(perPath(fmt.Sprintf("%s{op=%q, %s}", metric, op, inJobs)))
	}
	return row{"By rail", []panel{
		graph{
			title: "Median bandwidth against ceiling", width: 12, unit: share,
			description: "The median path of each rail. A rail that sinks as a whole points at its switches or its routing.",
			lines:       []line{{"{{rail}}", "quantile by (rail) (0.5, " + withRail(pathShare()) + ")"}},
		},
		graph{
			title: "Lowest bandwidth against ceiling", width: 12, unit: share,
			description: "The worst path of each rail. By default an RDMA path below 60% is slow.",
			lines:       []line{{"{{rail}}", "min by (rail) (" + withRail(pathShare()) + ")"}},
		},
		graph{
			title: "Write latency", width: 8, unit: seconds, description: "Half a round trip, on the median path of each rail.",
			lines: []line{{"{{rail}}", "quantile by (rail) (0.5, " + latency("ib_probe_latency_median_seconds", "write") + ")"}},
		},
		graph{
			title: "Read latency", width: 8, unit: seconds, description: "A whole round trip, on the median path of each rail. TCP has none.",
			lines: []line{{"{{rail}}", "quantile by (rail) (0.5, " + latency("ib_probe_latency_median_seconds", "read") + ")"}},
		},
		graph{
			title: "Worst write latency", width: 8, unit: seconds, description: "The highest 99th percentile on each rail. It rises under load.",
			lines: []line{{"{{rail}}", "max by (rail) (" + latency("ib_probe_latency_p99_seconds", "write") + ")"}},
		},
	}}
}

func probePaths() row {
	ends := []string{"node", "device", "port", "peer", "peer_device", "peer_port"}
	slowest := "bottomk(20, " + pathShare() + ")"
	return row{"Worst paths", []panel{
		list{
			title: "Lowest bandwidth", width: 24, ascending: true, labels: ends,
			description: "The 20 paths furthest below their ceiling, by the lower of write and read. A name that repeats is the suspect.",
			values: []value{
				{title: "share of ceiling", unit: share, query: withNode(slowest)},
				{title: "bandwidth", unit: bitRate, query: withNode("min by (" + pathKeys + ") (ib_probe_bandwidth_bytes_per_second) * 8 and " + slowest)},
			},
		},
		list{
			title: "Highest latency", width: 12, labels: ends, description: "The 20 paths with the highest median write latency.",
			values: []value{{title: "latency", unit: seconds,
				query: withNode("topk(20, " + perPath(`ib_probe_latency_median_seconds{op="write", `+inJobs+"}") + ")")}},
		},
		list{
			title: "Bad paths", width: 12, labels: ends, empty: "No bad paths",
			description: "Up to 100 paths that were slow or failing twice running. A failing path has no bandwidth, so only this table shows it.",
			values:      []value{{query: withNode("topk(100, " + perPath("ib_probe_path_bad{"+inJobs+"} == 1") + ")")}},
		},
	}}
}

func probeCoverage() row {
	byReason := func(metric string) []line {
		return []line{{"{{reason}}", "sum by (reason) (max without (job) (increase(" + metric + "{" + inJobs + "}[15m])))"}}
	}
	return row{"Coverage", []panel{
		graph{
			title: "Coverage by rail", width: 12, unit: share, description: "Probed ports that have a bandwidth result.",
			lines: []line{{"{{rail}}", fmt.Sprintf("avg by (rail) (%s)",
				withRail(fmt.Sprintf("(%s) * 0 + 1 or %s * 0", coveredPorts(), probedPorts())))}},
		},
		list{
			title: "Oldest results", width: 12, labels: []string{"node", "device", "port"},
			description: "The 20 ports whose last bandwidth result is oldest. Busy nodes are measured when they next fall idle.",
			values:      []value{{title: "age", unit: seconds, query: withNode("topk(20, " + resultAge() + ")")}},
		},
		graph{
			title: "Skips", width: 12, unit: count, step: "15m", lines: byReason("ib_probe_skips_total"),
			description: "Probes in 15 minutes that yielded to other work, or whose ends did not suit each other. A skip is no fault.",
		},
		graph{
			title: "Failures", width: 12, unit: count, step: "15m", lines: byReason("ib_probe_failures_total"),
			description: "Probes in 15 minutes that gave no result. Only `unreachable` is a fault of the fabric.",
		},
	}}
}
