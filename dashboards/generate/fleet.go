package main

import "fmt"

const (
	fleetNodes = "ib_node_info{" + inJobs + "}"
	fleetPorts = "ib_port_info{" + inJobs + "}"
	// The ports that should carry traffic: not spare, ignored or a virtual function.
	fleetExpected = "ib_expected_rate_bytes_per_second{" + inJobs + "} > 0 unless ib_port_ignored" +
		" unless ignoring (port) ib_device_virtual_function"
)

func fleetBoard() board {
	return board{
		title: "Fleet", description: "What is wrong now, and where.", since: "6h", refresh: "1m",
		variables: variables(anyOf("job", "Job", "ib_node_info")),
		rows:      []row{fleetSummary(), fleetProblems(), fleetComparisons(), fleetLoad()},
	}
}

// fleetLevels is problemLevel, with the pages that only the rules can raise for a diskless node.
func fleetLevels() string {
	return problemLevel("ib_problem", inJobs) + " or (port:ib_problem:forgotten{" + inJobs + "} * 0 + 2 unless on (" + portKeys + ") ib_port_ignored)"
}

func fleetSummary() row {
	problems := func(level int) string {
		return countOf(fmt.Sprintf("max by (%s, problem) (%s) == %d", portKeys, fleetLevels(), level), fleetNodes)
	}
	expected := perPort(fleetExpected)
	return row{"Now", []panel{
		figure{"Critical problems", "Problems of hosts that page.", count, worseFrom(1, "red"), problems(2)},
		figure{"Warnings", "Problems that can wait for working hours.", count, worseFrom(1, "orange"), problems(1)},
		figure{"Nodes", "Exporters that answered their last scrape.", count, plain(), "count(group by (instance) (" + fleetNodes + "))"},
		figure{"Nodes not answering", "Targets that were exporters within the time range and fail their scrape now. Nothing else here counts them.",
			count, worseFrom(1, "orange"), countOf(
				"group by (instance) (last_over_time("+fleetNodes+"[$__range]) and on (job, instance) up == 0) unless on (instance) ib_node_info", fleetNodes)},
		figure{"Active ports", "Ports in the state ACTIVE.", count, plain(), "count(" + perPort("ib_state_id{"+inJobs+"} == 4") + ")"},
		figure{"Rate against expected", "What the links negotiated, as a share of what they should have. A missing card counts as 0.",
			share, goodFrom(0.99, 1), fmt.Sprintf("sum(%s and %s) / sum(%[2]s)", perPort("ib_rate_bytes_per_second"), expected)},
	}}
}

func fleetProblems() row {
	levelOf := fleetLevels()
	problems := "topk(200, max by (" + portKeys + ", problem) (" + levelOf + "))"
	ports := perPort(fleetPorts + " and on (" + portKeys + ") (" + fleetExpected + ")")
	// A port has its own level, or its device's if that is worse.
	portLevel := perPort(fmt.Sprintf("%s or %s * on (instance, device) group_left () max by (instance, device) (%s) or %[2]s * 0",
		levelOf, ports, problemLevel("ib_problem", `port="", `+inJobs)))
	railLevel := with(portLevel, portKeys, "rail", fleetPorts)
	// Graphs read the rules' few series, not the many zeros of ib_problem.
	recorded := "group by (" + portKeys + ", problem) (port:ib_problem:active == 1) and on (instance) " + fleetNodes
	return row{"What is wrong", []panel{
		list{
			title: "Problems", width: 24, empty: "No problems",
			description: "The worst 200, with the switch port where it is known. Click a node to open it.",
			labels:      []string{"node", "device", "port", "problem", "neighbor", "neighbor_port"},
			values:      []value{{title: "severity", unit: count, names: levels(), query: withNode(withNeighbor(problems))}},
		},
		nodeMatrix{
			title: "Nodes by rail", width: 16, column: "rail",
			description: "The worst problem on each rail, for the 40 nodes in the worst state. A bad row is a node; a bad column is a switch or a rail.",
			query: fmt.Sprintf("max by (node, rail) (%s)", withNode(
				fmt.Sprintf("%s and on (instance) topk(40, sum by (instance) (%s))", railLevel, portLevel))),
		},
		list{
			title: "Firing alerts", width: 8, empty: "No alerts",
			description: "All of the shipped alerts, including those on errors, probes and switch links, before Alertmanager inhibits any.",
			labels:      []string{"alertname", "severity"},
			values:      []value{{title: "alerts", unit: count, query: `count by (alertname, severity) (ALERTS{alertname=~"IB.+", alertstate="firing"})`}},
		},
		graph{
			title: "Problems over time", width: 12, unit: count, description: "Ports and devices with each problem.",
			lines: []line{{"{{problem}}", "count by (problem) (" + recorded + ")"}},
		},
		graph{
			title: "Ports with a problem, by rail", width: 12, unit: count, description: "A step on one rail points at a switch.",
			lines: []line{{"{{rail}}", "count by (rail) (" + with(perPort(recorded), portKeys, "rail", fleetPorts) + ")"}},
		},
	}}
}

func fleetComparisons() row {
	const twinKeys = "board_id, device, port, link_layer, network"
	rates := with(with(perPort("ib_rate_bytes_per_second{"+inJobs+"} > 0 unless ib_port_ignored")+" * 8",
		"instance, device", "board_id", "ib_device_info"), portKeys, "link_layer, network", "ib_port_info")
	fastest := "max by (" + twinKeys + ") (" + rates + ")"
	slowest := fmt.Sprintf("bottomk(50, %s / on (%s) group_left () %s < 1)", rates, twinKeys, fastest)
	devices := `group by (instance, device, board_id, firmware_version) (ib_device_info{firmware_version!="", ` + inJobs + "})"
	versions := "count by (board_id, firmware_version) (" + devices + ")"
	return row{"Nodes against their twins", []panel{
		list{
			title: "Slower than a twin", width: 24, empty: "No port is slower than a twin", ascending: true,
			description: "Up to 50 active ports whose twin, the same port of the same board on the same network of another node, runs faster.",
			labels:      []string{"node", "device", "port", "board_id"},
			values: []value{
				{title: "share of the fastest twin", unit: share, query: withNode(slowest)},
				{title: "rate", unit: bitRate, query: withNode(rates + " and " + slowest)},
			},
		},
		list{
			title: "Firmware", width: 12, description: "Devices by board and firmware version.",
			labels: []string{"board_id", "firmware_version"},
			values: []value{{title: "devices", unit: count, query: versions}},
		},
		list{
			title: "Firmware unlike the majority", width: 12, empty: "No drift",
			description: "Up to 100 devices that do not run the most common version for their board.",
			labels:      []string{"node", "device", "board_id", "firmware_version"},
			values: []value{{query: withNode(
				"topk(100, " + devices + " unless on (board_id, firmware_version) topk by (board_id) (1, " + versions + "))")}},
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
	sent := with(perPort(rateOf("ib_port_data_transmitted_bytes_total", inJobs)), portKeys, "network", "ib_port_info")
	errors := "topk(20, max by (" + portKeys + ", counter) (" + increaseEach(inJobs, hostErrors()...) + ") > 0)"
	return row{"Traffic and errors", []panel{
		graph{
			title: "Traffic by network", width: 12, unit: bitRate, description: "RDMA traffic that all ports send.",
			lines: []line{{"{{network}}", "sum by (network) (" + sent + ") * 8"}},
		},
		list{
			title: "Most errors", width: 12, empty: "No errors",
			description: "The 20 error counters that grew most in the time range.",
			labels:      []string{"node", "device", "port", "counter"},
			values:      []value{{title: "increase", unit: count, query: "round(" + withNode(errors) + ")"}},
		},
	}}
}
