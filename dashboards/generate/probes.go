package main

import "fmt"

const pathKeys = portKeys + ", transport, peer, peer_device, peer_port"

func probesBoard() board {
	return board{
		title:       "Probes",
		description: "What the links really carry, by rail, and how much of the fleet has been measured.",
		since:       "24h",
		refresh:     "1m",
		variables:   variables(jobVariable("ib_probe_runs_total")),
		rows:        []row{probeSummary(), probePaths(), probeRails(), probeCoverage()},
	}
}

func perPath(expression string) string { return "max by (" + pathKeys + ") (" + expression + ")" }

// pathBandwidth is the lower of each path's write and read.
const pathBandwidth = "min by (" + pathKeys + ") (ib_probe_bandwidth_bytes_per_second{" + inJobs + "})"

// pathShares is each path's bandwidth as a share of its ceiling.
func pathShares() string {
	return pathBandwidth + " / " + perPath("ib_probe_expected_bandwidth_bytes_per_second{"+inJobs+"}")
}

// latest bridges the 12 minutes between the samples of the group ib-dashboards-paths.
func latest(selector string) string { return "last_over_time(" + selector + "[15m])" }

func resultAge() string {
	return "time() - " + perPort(`ib_probe_port_last_success_timestamp_seconds{kind="bandwidth", `+inJobs+"}")
}

// coverage is the share of probed ports that have a bandwidth result.
func coverage(by string) string {
	return fmt.Sprintf("sum by (%s) (%s or 0 * %s) / sum by (%[1]s) (%[3]s)", by,
		ofRails("probe_ports_covered:count"), ofRails("probe_ports:count"))
}

func probeSummary() row {
	bad := perPath("ib_probe_path_bad{" + inJobs + "} == 1")
	blamed := "topk(100, " + blames() + ")"
	columns := hostColumns(blamed, inCluster)
	columns.since = hostStarts(blamed, inCluster)
	return row{"Now", []panel{
		figure{title: "Bad paths",
			description: "Paths that were slow or failing twice running, whoever is to blame.",
			unit:        count,
			colors:      worseFrom(1, "orange"),
			query:       countOf(bad, "ib_probe_peers{"+inJobs+"}"),
			none:        "no probes"},
		figure{title: "Blamed ports",
			description: "Ports that are bad with every partner, while those partners do well elsewhere.",
			unit:        count,
			colors:      worseFrom(1, "orange"),
			query:       countOf(perPort(blames()), ofRails("probe_ports:count"))},
		figure{title: "Median bandwidth",
			description: "The best write of the median port.",
			unit:        bitRate,
			colors:      plain(),
			query:       "quantile(0.5, port:ib_probe_best_bytes_per_second:max{" + inJobs + "}) * 8"},
		figure{title: "Median against ceiling",
			description: "Bandwidth of the median path, as a share of what both ends' links and buses allow.",
			unit:        share,
			colors:      goodFrom(0.6, 0.8),
			query:       "quantile(0.5, " + pathShares() + ")"},
		figure{title: "Coverage",
			description: "Probed ports that have a bandwidth result. While probes yield to jobs, " +
				"a result lasts up to 7 days.",
			unit:   share,
			colors: goodFrom(0.5, 0.9),
			query:  coverage("")},
		figure{title: "Median age", description: "Time since the median port's last bandwidth result.",
			unit: seconds, colors: worseFrom(86400, "orange"), query: "quantile(0.5, " + resultAge() + ")"},
		list{
			title: "Ports to blame", width: 24, height: 6, empty: "No port is blamed", tiesBy: []string{"node", "part"},
			description: "The worst 100. `ib_exporter check` on the node says what was measured, and what to try.",
			labels:      []string{"cluster", "node", "part", "place", "problem"}, details: []string{"cabled_to"},
			values: []value{columns.severity(), columns.start(), placeOf(blamed, inCluster)},
		},
	}}
}

func blames() string { return inChosenJobs(hostIncidents(`problem=~"probe_.+", ` + inCluster)) }

func pathEnds() []string {
	return []string{"node", "device", "port", "peer", "peer_device", "peer_port"}
}

func probePaths() row {
	slowest := withNode("bottomk(20, " + pathShares() + ")")
	return row{"Worst paths", []panel{
		list{
			title:     "Lowest bandwidth",
			width:     13,
			ascending: true,
			labels:    pathEnds(),
			empty:     "No path has both a result and a ceiling",
			description: "The 20 paths furthest below their ceiling, by the lower of write and read. " +
				"A name that repeats is the suspect.",
			values: []value{
				{title: "of ceiling", unit: share, query: slowest},
				{title: "measured", unit: bitRate, query: valueOf(slowest, pathKeys, pathBandwidth) + " * 8"},
			},
		},
		list{
			title: "Bad paths", width: 11, labels: pathEnds(), empty: "No bad paths", sortBy: "node",
			description: "Up to 100 paths that were slow or failing twice running. A failing path has no bandwidth, " +
				"so only this table shows it.",
			values: []value{{query: withNode("topk(100, " + perPath("ib_probe_path_bad{"+inJobs+"} == 1") + ")")}},
		},
	}}
}

func probeRails() row {
	byRail := func(aggregation, selector string) []line {
		return []line{{railLegend, aggregation + " by (cluster, rail) (" + selector + ")"}}
	}
	latency := func(op string) []line {
		return byRail("max", latest(fmt.Sprintf("rail:ib_probe_latency_seconds:median{op=%q, %s}", op, inJobs)))
	}
	const noCeiling = "No path has both a result and a ceiling"
	return row{"By rail", []panel{
		graph{
			title:       "Median bandwidth",
			width:       8,
			unit:        bitRate,
			lines:       byRail("min", ofRails("probe_best_bytes_per_second:median")+" * 8"),
			description: "The best write of each rail's median port.",
		},
		graph{
			title: "Median bandwidth against ceiling",
			width: 8,
			unit:  share,
			empty: noCeiling,
			lines: byRail("min", latest(ofRails("probe_bandwidth_ratio:median"))),
			description: "The median path of each rail. " +
				"A rail that sinks as a whole points at its switches or its routing.",
		},
		graph{
			title:       "Lowest bandwidth against ceiling",
			width:       8,
			unit:        share,
			empty:       noCeiling,
			lines:       byRail("min", latest(ofRails("probe_bandwidth_ratio:min"))),
			description: "The worst path of each rail. By default an RDMA path below 60% is slow.",
		},
		graph{
			title:       "Write latency",
			width:       8,
			unit:        seconds,
			lines:       latency("write"),
			description: "Half a round trip, on the median path of each rail.",
		},
		graph{
			title:       "Read latency",
			width:       8,
			unit:        seconds,
			lines:       latency("read"),
			empty:       "Only RDMA probes measure it",
			description: "A whole round trip, on the median path of each rail.",
		},
		graph{
			title:       "Worst write latency",
			width:       8,
			unit:        seconds,
			lines:       byRail("max", latest(ofRails("probe_latency_p99_seconds:max"))),
			description: "The highest 99th percentile on each rail. It rises under load.",
		},
	}}
}

func probeCoverage() row {
	byReason := func(what string) []line {
		series := latest("job:ib_probe_" + what + ":increase15m{" + inJobs + "}")
		return []line{
			{"all", orZero(series, ofRails("probe_ports:count"))},
			{"{{reason}}", "sum by (reason) (" + series + ") > 0"},
		}
	}
	return row{"Latency and coverage", []panel{
		list{
			title:       "Highest latency",
			width:       14,
			labels:      pathEnds(),
			description: "The 20 paths with the highest median write latency.",
			values: []value{{title: "latency", unit: seconds,
				query: withNode("topk(20, " +
					perPath(`ib_probe_latency_median_seconds{op="write", `+inJobs+"}") + ")")}},
		},
		list{
			title: "Oldest results", width: 10, labels: []string{"node", "device", "port"},
			description: "The 20 ports whose last bandwidth result is oldest. " +
				"Busy nodes are measured when they next fall idle.",
			values: []value{{title: "age", unit: seconds, query: withNode("topk(20, " + resultAge() + ")")}},
		},
		graph{
			title: "Coverage by rail", width: 8, unit: share, description: "Probed ports that have a bandwidth result.",
			lines: []line{{railLegend, coverage("cluster, rail")}},
		},
		graph{
			title: "Skips", width: 8, unit: count, step: "3m", lines: byReason("skips"),
			description: "Probes in 15 minutes that yielded to other work, or whose ends did not suit each other. " +
				"A skip is no fault.",
		},
		graph{
			title: "Failures", width: 8, unit: count, step: "3m", lines: byReason("failures"),
			description: "Probes in 15 minutes that gave no result. Only `unreachable` is a fault of the fabric.",
		},
	}}
}
