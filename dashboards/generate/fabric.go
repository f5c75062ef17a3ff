package main

import "fmt"

const (
	endKeys    = "cluster, guid, port"
	endNames   = "name, neighbor, neighbor_port"
	fabricEnds = "ib_fabric_link_info{" + inJobs + "}"
	swept      = "ib_fabric_sweep_success{" + inJobs + "}"
)

func fabricBoard() board {
	return board{
		title:       "Fabric",
		description: "Switches and cables, as the nodes that run --collector.fabric see them.",
		since:       "6h",
		refresh:     "1m",
		variables: variables(anyOf("job", "Job",
			"ib_fabric_sweep_success{"+inCluster+"}").Description("The graphs and the incidents are of all jobs.")),
		rows: []row{
			fabricSummary(), fabricProblems(), fabricCabling(), fabricSwitches(), fabricPhysicalLayer(), fabricLoad(),
			fabricManagement(),
		},
	}
}

func perEnd(expression string) string { return "max by (" + endKeys + ") (" + expression + ")" }

func withEndNames(expression string) string {
	return withEnds(with(expression, endKeys, endNames, fabricEnds))
}

func ofFabric(what string) string { return "fabric:ib_" + what + "{" + inCluster + "}" }

func fabricSummary() row {
	nodes := func(kind string) string {
		return fmt.Sprintf("sum(max by (cluster, subnet) (ib_fabric_nodes{type=%q, %s}))", kind, inJobs)
	}
	cables := func(kind string) string {
		return countOf(fmt.Sprintf("group by (cluster, cable) (ib_fabric_link_info{link_type=%q, %s})", kind, inJobs), swept)
	}
	return row{"Now", []panel{
		figure{title: "Critical problems", width: 3,
			description: "Each cable counts once, however many ends and sweepers see it.",
			unit:        count, colors: worseFrom(1, "red"), query: problemCount(fabricLevels(), 2, swept), none: "no sweep"},
		figure{title: "Warnings", width: 3, description: "Of cables, of switches, and of how the fabric is put together.",
			unit: count, colors: worseFrom(1, "orange"), query: problemCount(fabricLevels(), 1, swept)},
		figure{title: "Switches", width: 3, description: "Switches that answered the last sweep.",
			unit: count, colors: plain(), query: nodes("switch")},
		figure{title: "Inter-switch cables", width: 3, description: "Those that a sweep sees or remembers.",
			unit: count, colors: plain(), query: cables("switch")},
		figure{title: "Cables to hosts", width: 3, description: "Those that a sweep sees or remembers.",
			unit: count, colors: plain(), query: cables("host")},
		figure{title: "Adapters", width: 3, description: "Host adapters that answered the last sweep.",
			unit: count, colors: plain(), query: nodes("host")},
		figure{title: "Subnets with no master", width: 3, description: "Subnets in which no subnet manager is master.",
			unit: count, colors: worseFrom(1, "red"),
			query: "sum(max by (cluster, subnet) (ib_fabric_master_subnet_managers{" + inJobs + "}) == bool 0)"},
		figure{title: "Age of the sweep", width: 3,
			description: "Of the oldest sweep on show. When sweeps fail, the last good one stays.",
			unit:        seconds,
			colors:      worseFrom(300, "orange"),
			query:       "max(ib_fabric_sweep_age_seconds{" + inJobs + "})"},
	}}
}

// fabricLevels adds to what alerts what the last sweep has seen: problems that are new, or for which a host pages.
func fabricLevels() string {
	return fmt.Sprintf("%s or on (cluster, cable) max by (cluster, cable, problem) (%s)", sweptLevels(),
		problemLevel("ib_fabric_problem", inJobs))
}

func fabricProblems() row {
	return row{"What is wrong", []panel{
		list{
			title: "Problems", width: 24, height: 9, empty: "No problems", tiesBy: []string{"part"},
			description: "The worst 200, with both ends of a cable. `cable` is what `ib_exporter forget` takes.",
			labels:      []string{"cluster", "part", "cabled_to", "problem"}, details: []string{"cable"},
			values: sweptColumns("topk(200, " + fabricLevels() + ")").values(),
		},
		graph{
			title: "Faulty cables over time", width: 12, unit: count, description: "Cables with each problem.",
			lines: []line{
				{"all", orZero(ofFabric("problems:count"), "ib_fabric_sweep_success{"+inCluster+"}")},
				{"{{problem}}", "sum by (problem) (" + ofFabric("problems:count") + ")"},
			},
		},
		list{
			title: "Most errors", width: 12, height: 8, empty: "No errors",
			description: "The 20 error counters of switch ports that grew most in the time range.",
			labels:      append(ends(), "counter"),
			values: []value{{
				title: "increase",
				unit:  count,
				query: withEndNames(mostErrors(endKeys, "end:ib_errors:increase3m{"+inCluster+"}")),
			}},
		},
	}}
}

// fabricRate spans several sweeps: these counters move once a sweep, not once a scrape.
func fabricRate(metric string) string { return perEnd("rate(" + metric + "{" + inJobs + "}[5m])") }

func fabricLoad() row {
	load := fabricRate("ib_fabric_port_data_transmitted_bytes_total") + " / " +
		perEnd("ib_fabric_payload_rate_bytes_per_second > 0")
	return row{"Load", []panel{
		graph{
			title: "Load between switches", width: 24, unit: share,
			description: "Each cable's busier direction over 5 minutes, as a share of its payload rate. " +
				"A busiest link far above the median points at routing.",
			lines: []line{
				{"{{cluster}} busiest", ofFabric("load_ratio:max")},
				{"{{cluster}} 95th percentile", ofFabric("load_ratio:p95")},
				{"{{cluster}} median", ofFabric("load_ratio:median")},
			},
		},
		list{
			title:       "Busiest ports",
			width:       12,
			labels:      ends(),
			description: "The 20 switch ports that sent the largest share of their rate over 5 minutes.",
			values:      []value{{title: "load", unit: share, query: withEndNames("topk(20, " + load + ")")}},
		},
		list{
			title: "Most congested ports", width: 12, labels: ends(), empty: "No congestion",
			description: "The 20 switch ports that waited most for credit over 5 minutes. " +
				"The cause lies at or beyond the neighbor.",
			values: []value{{title: "waits", unit: tickRate,
				query: withEndNames("topk(20, " + fabricRate("ib_fabric_port_transmit_wait_total") + " > 0)")}},
		},
	}}
}

func fabricManagement() row {
	ofSweeper := func(metric string) string {
		return "max by (cluster, node) (" + withNode(metric+"{"+inJobs+"}") + ")"
	}
	return row{"Subnet managers and sweepers", []panel{
		list{
			title:       "Subnet managers",
			width:       12,
			height:      6,
			empty:       "No subnet manager",
			description: "Each subnet should have one master, and a standby.",
			labels:      []string{"subnet", "name", "port", "state", "priority"},
			values: []value{{
				query: "group by (cluster, subnet, name, port, state, priority) " +
					"(ib_fabric_subnet_manager_info{" + inJobs + "})",
			}},
		},
		list{
			title:       "Sweepers",
			width:       12,
			height:      6,
			labels:      []string{"node"},
			description: "A sweep is partial when some node did not answer.",
			values: []value{
				{title: "age", unit: seconds, query: ofSweeper("ib_fabric_sweep_age_seconds")},
				{title: "duration", unit: seconds, query: ofSweeper("ib_fabric_sweep_duration_seconds")},
				{
					title: "last sweep",
					unit:  count,
					names: []name{{"failed", "red"}, {"ok", "green"}},
					query: ofSweeper("ib_fabric_sweep_success"),
				},
				{
					title: "result",
					unit:  count,
					names: []name{{"partial", "orange"}, {"complete", "green"}},
					query: ofSweeper("ib_fabric_sweep_complete"),
				},
			},
		},
	}}
}
