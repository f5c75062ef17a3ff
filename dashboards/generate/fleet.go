package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	fleetNodes = "ib_node_info{" + inJobs + "}"
	// railLegend tells apart the rails of several clusters.
	railLegend = "{{cluster}} {{rail}}"
)

func fleetBoard() board {
	return board{
		title: "Fleet", description: "What is wrong now, and where.", since: "6h", refresh: "1m",
		variables: variables(jobVariable("ib_node_info")),
		rows:      []row{fleetSummary(), fleetProblems(), fleetComparisons(), fleetLoad()},
	}
}

func jobVariable(metric string) *dashboard.QueryVariableBuilder {
	return anyOf("job", "Job",
		metric+"{"+inCluster+"}").
		Description("Sums and graphs count an exporter that two jobs scrape in only one of them.")
}

// inChosenJobs narrows a series that has no job label. It keeps nodes that fail their scrapes.
func inChosenJobs(expression string) string {
	return fmt.Sprintf("(%s) and on (%s) up{%s}", expression, nodeKeys, inJobs)
}

// fleetLevels is what is wrong with hosts, rails and the switches that probes point at. It leaves out the nodes of
// other jobs.
func fleetLevels() string {
	return fmt.Sprintf("(%s or %s) unless on (%s) (up{%s} unless on (%[3]s) up{%[5]s})",
		hostIncidents(inCluster), hostAlerts(inCluster), nodeKeys, inCluster, inJobs)
}

func ofRails(what string) string { return "rail:ib_" + what + "{" + inJobs + "}" }

func fleetSummary() row {
	problems := func(level int) string {
		return problemCount(fleetLevels()+" or "+sweptLevels(), level, inChosenJobs("instance:ib_node:info"))
	}
	return row{"Now", []panel{
		figure{title: "Critical problems", description: "What pages, on hosts and in the fabric. A part has one, whatever its symptoms.",
			unit: count, colors: worseFrom(1, "red"), query: problems(2), none: "no rules or no nodes"},
		figure{title: "Warnings", description: "What can wait for working hours.",
			unit: count, colors: worseFrom(1, "orange"), query: problems(1)},
		figure{title: "Nodes", description: "Exporters that answered their last scrape.",
			unit: count, colors: plain(), query: "count(group by (" + nodeKeys + ") (" + fleetNodes + "))"},
		figure{title: "Nodes not answering",
			description: "Exporters that fail their scrapes. Their last problems are still shown.",
			unit:        count,
			colors:      worseFrom(1, "orange"),
			query: countOf(fmt.Sprintf(
				"group by (%s) (last_over_time(%s[$__range]) and on (%[1]s, "+
					"job) up == 0) unless on (%[1]s) ib_node_info", nodeKeys, fleetNodes), fleetNodes)},
		figure{title: "Active ports",
			description: "Cables that carry traffic. Virtual functions, representors and internal ports do not count.",
			unit:        count,
			colors:      plain(),
			query:       "sum(" + ofRails("ports:sum") + " - " + ofRails("ports_down:sum") + ")",
		},
		figure{title: "Rate against expected",
			description: "What the cables negotiated, as a share of what they should have. A lost card counts as 0.",
			unit:        share,
			colors:      goodFrom(0.99, 1),
			query: "1 - sum(" + ofRails("lost_bytes_per_second:sum") + ") / sum(" +
				ofRails("expected_bytes_per_second:sum") + ")"},
	}}
}

func fleetProblems() row {
	problems := "topk(200, " + fleetLevels() + ")"
	const noRules = ` or on () label_replace(absent(instance:ib_node:info) and on () ib_node_info, ` +
		`"problem", "alert rules not loaded", "", "")`
	columns := hostColumns(problems, inCluster).or(sweptColumns("topk(100, " + sweptLevels() + ")"))
	columns.named += noRules
	return row{"What is wrong", []panel{
		list{
			title: "Problems", width: 24, height: 9, empty: "No problems",
			description: "The worst 200 open incidents of hosts and 100 of the fabric, and the alerts that have no " +
				"incident behind them. Click a node to open it.",
			labels: []string{"cluster", "node", "part", "place", "problem"}, details: []string{"cabled_to"},
			values: append(columns.values(), placeOf(problems, inCluster)),
			tiesBy: []string{"node", "part"},
		},
		list{
			title: "Firing alerts", width: 5, height: 8, empty: "No alerts",
			description: "All of the shipped alerts, including those on errors, probes and switch links, " +
				"before Alertmanager inhibits any.",
			labels: []string{"alertname"},
			values: []value{
				{
					title: "severity",
					unit:  count,
					names: levels(),
					query: "max by (alertname) (" + problemLevel("ALERTS", firingAlerts+inCluster) + ")",
				},
				{title: "alerts", unit: count, query: "count by (alertname) (ALERTS{" + firingAlerts + inCluster + "})"},
			},
		},
		nodeMatrix{
			title: "Nodes by rail", width: 19, height: 8, empty: "No node has a problem on a rail", query: troubledNodesByRail(),
			description: "The worst problem on each rail, for the 40 nodes in the worst state. A bad row is a node; " +
				"a bad column is a switch or a rail.",
		},
		graph{
			title: "Hosts' problems over time", width: 12, unit: count, description: "Their open incidents.",
			lines: []line{
				{"all", orZero(ofRails("problems:count"), ofRails("ports:sum"))},
				{"{{problem}}", "sum by (problem) (" + ofRails("problems:count") + ")"},
			},
		},
		graph{
			title:       "Ports with a problem, by rail",
			width:       12,
			unit:        count,
			description: "A step on one rail points at a switch.",
			lines: []line{{
				railLegend,
				"sum by (cluster, rail) (" + ofRails("ports_with_problem:count") + " or 0 * " +
					ofRails("ports:sum") + ")",
			}},
		},
	}}
}

// troubledNodesByRail gives each cable the level of its own problems, or its device's if that is worse.
func troubledNodesByRail() string {
	levelOf := fleetLevels()
	cables := "port:ib_ports:sum{" + inCluster + "}"
	ofDevices := inChosenJobs(problemLevel("port:ib_incident:open", `port="", `+inCluster))
	cells := fmt.Sprintf("%s or %s * on (%s) group_left () max by (%[3]s) (%s) or label_replace(0 * %[2]s, %[5]s)",
		with(levelOf, portKeys, "rail", "ib_port_info{"+inCluster+"}"), cables, deviceKeys, ofDevices,
		`"problem", "none", "", ""`)
	cells = fmt.Sprintf("(%s) and on (%s) topk(40, sum by (%[2]s) (%s))", cells, nodeKeys, levelOf)
	// Sixteen rails fit side by side once mlx5_0/1/InfiniBand is mlx5_0.
	cells = fmt.Sprintf(`label_replace(%s, "rail", "$1", "rail", "(.+?)(?:/1)?/(?:InfiniBand|Ethernet)")`, cells)
	// A rail has its cluster's name only where several clusters are on show.
	const clusters = "group by (cluster) (instance:ib_node:info{" + inCluster + "})"
	prefixes := fmt.Sprintf(`label_replace(%s, "prefix", "$1 ", "cluster", "(.+)") and on () count(%[1]s) > 1 `+
		"or on (cluster) %[1]s", clusters)
	cells = fmt.Sprintf(`label_join(%s, "rail", "", "prefix", "rail")`, with(cells, "cluster", "prefix", prefixes))
	// A space before a lone digit sorts mlx5_2 ahead of mlx5_10.
	return fmt.Sprintf(`label_replace(label_join(max by (node, rail) (%s), "order", "", "rail"), `+
		`"order", "$1 $2", "rail", "(.*[^0-9])([0-9])")`, cells)
}

func fleetComparisons() row {
	const rates, fastest = "port:ib_twin_rate_bytes_per_second:max", "port:ib_faster_twin_rate_bytes_per_second:max"
	slowest := "bottomk(50, " + inChosenJobs(rates+"{"+inCluster+"} / "+fastest) + ")"
	devices := `group by (cluster, instance, device, board_id, firmware_version) ` +
		`(ib_device_info{firmware_version!="", ` + inJobs + "})"
	versions := "count by (cluster, board_id, firmware_version) (" + devices + ")"
	return row{"Nodes against their twins", []panel{
		list{
			title:     "Slower than a twin",
			width:     24,
			height:    6,
			empty:     "No port is slower than its twins",
			ascending: true,
			description: "Up to 50 cables that run slower than most of their twins: " +
				"the same port of the same board on the same network of other nodes.",
			labels: []string{"cluster", "node", "device", "port", "board_id"},
			values: []value{
				{title: "share of the fastest twin", unit: share, query: slowest},
				{title: "rate", unit: bitRate, query: rates + " * 8 and " + slowest},
			},
		},
		list{
			title: "Firmware", width: 12, height: 7, description: "Devices by board and firmware version.",
			labels: []string{"cluster", "board_id", "firmware_version"},
			values: []value{{title: "devices", unit: count, query: versions}},
		},
		list{
			title: "Firmware unlike the majority", width: 12, height: 7, empty: "No drift", sortBy: "node",
			description: "Up to 100 devices that do not run the most common version for their board.",
			labels:      []string{"cluster", "node", "device", "board_id", "firmware_version"},
			values: []value{{query: withNode(
				"topk(100, " + devices +
					" unless on (cluster, board_id, firmware_version) " +
					"topk by (cluster, board_id) (1, " + versions + "))")}},
		},
	}}
}

func hostErrors() []counter {
	return []counter{
		{"symbol errors", "ib_symbol_error_total"},
		{"receive errors", "ib_port_errors_received_total"},
		{"CRC errors", "ib_netdev_crc_errors_total"},
		{"retrainings", "ib_link_error_recovery_total"},
		{"link losses", "ib_link_downed_total"},
		{"discards", "ib_port_discards_transmitted_total"},
	}
}

func fleetLoad() row {
	errors := mostErrors(portKeys, "port:ib_errors:increase3m{"+inCluster+"}")
	return row{"Traffic and errors", []panel{
		graph{
			title:       "Traffic by network",
			width:       12,
			unit:        bitRate,
			description: "RDMA traffic in the busier direction of each cable, added up.",
			lines: []line{{
				"{{cluster}} {{network}}",
				"sum by (cluster, network) (" + ofRails("used_bytes_per_second:sum") + ") * 8",
			}},
		},
		list{
			title: "Most errors", width: 12, height: 8, empty: "No errors",
			description: "The 20 error counters that grew most in the time range.",
			labels:      []string{"cluster", "node", "device", "port", "counter"},
			values:      []value{{title: "increase", unit: count, query: inChosenJobs(withNode(errors))}},
		},
	}}
}
