package main

import "fmt"

const (
	onNode     = inCluster + `, instance="$instance"`
	portLegend = "{{device}}:{{port}}"
)

func nodeBoard() board {
	return board{
		title:       "Node",
		description: "One node's ports: rate, traffic, errors, congestion, PCIe and probes.",
		since:       "6h",
		refresh:     "1m",
		variables: variables(
			oneOf("node", "Node", "ib_node_info{"+inCluster+"}"),
			oneOf("instance", "Instance", `ib_node_info{node="$node", `+inCluster+"}"),
		),
		rows: []row{nodeState(), nodeLinks(), nodeProbes(), nodeErrors(), nodePhysicalLayer(), nodeDevices()},
	}
}

// ofNode is a gauge of the chosen node, by the given labels.
func ofNode(labels, metric string) string {
	return fmt.Sprintf("max by (%s) (%s{%s})", labels, metric, onNode)
}

// nodeRate is a counter's rate on the chosen node, by the given labels.
func nodeRate(labels, metric string) string {
	return fmt.Sprintf("max by (%s) (%s)", labels, rateOf(metric, onNode))
}

// nodeLevels is what is wrong now, the incidents that are still open, and the node's other alerts.
func nodeLevels() string {
	return fmt.Sprintf("(max by (%s, problem) (%s or %s) or %s)", portKeys, problemLevel("ib_problem", onNode),
		hostIncidents(onNode), hostAlerts(onNode))
}

// ofCables leaves out ignored ports and those that are no cable.
func ofCables(expression string) string {
	return fmt.Sprintf(`(%s unless on (device, port) %s)`, expression, unwatchedPorts(onNode))
}

func nodeState() row {
	const keys = "device, port"
	const answering = "ib_node_info{" + onNode + "}"
	expected := ofCables(ofNode(keys, "ib_expected_rate_bytes_per_second"))
	best := `max by (device, port) (ib_probe_best_bandwidth_bytes_per_second{op="write", ` + onNode + "}) * 8"
	problems := hostColumns(nodeLevels(), onNode)
	return row{"Now", []panel{
		figure{title: "Status", description: "The worst of the node's problems.", unit: count, colors: plain(),
			names: append(levels(), name{"not answering", "orange"}, name{"unknown", "purple"}),
			query: fmt.Sprintf(
				`3 * max(absent(%s)) or max(%s) or 4 * max(ib_status_info{status="unknown", %s}) or 0 * max(%[1]s)`,
				answering, nodeLevels(), onNode)},
		figure{title: "Active ports", description: "Cables in the state ACTIVE.", unit: count, colors: plain(),
			query: "sum(" + ofCables(ofNode(keys, "ib_state_id")) + " == bool 4)", none: "none"},
		figure{title: "Rate against expected",
			description: "What the cables negotiated, as a share of what they should have.",
			unit:        share,
			colors:      badBelow(1),
			query: fmt.Sprintf("sum(%s and %s) / sum(%[2]s)",
				ofNode(keys, "ib_rate_bytes_per_second"), expected)},
		figure{title: "Measured against ceiling",
			description: "The port whose best path is furthest below what both ends' links and buses allow.",
			unit:        share, colors: goodFrom(0.6, 0.8), none: "no result, or no ceiling",
			query: "min(max by (device, port) (min without (op) (" + ceilingShare(onNode) + ")))"},
		figure{title: "PCIe against expected",
			description: "The adapter that is furthest below what its PCIe path supports.",
			unit:        share,
			colors:      badBelow(1),
			query:       "min(" + pcieShare() + ")"},
		figure{title: "Link errors in the last hour",
			description: "Errors, retrainings, losses and discards of all ports.",
			unit:        longCount,
			colors:      worseFrom(1, "orange"),
			query:       "round(" + sumOfCounters("increase", "1h", hostErrors()) + ")"},
		list{
			title: "Problems", width: 24, height: 5, empty: "No problems",
			description: "What is wrong now, and the incidents that are still open. " +
				"`ib_exporter check` on the node adds what was seen and what to do.",
			labels: []string{"part", "place", "problem"}, details: []string{"cabled_to"},
			values: []value{problems.severity(), problems.start(), placeOf(nodeLevels(), onNode)},
		},
		nodePorts(best),
	}}
}

func nodePorts(measured string) list {
	const keys = "device, port"
	// The kernel names an Ethernet port's speed after the InfiniBand one that is nearest to it.
	ports := fmt.Sprintf(`(max by (%s, netdev, rail, speed) (ib_port_info{link_layer="InfiniBand", %s}) or on (%[1]s) %[3]s)`,
		portKeys, onNode, ofNode(portKeys+", netdev, rail", "ib_port_info"))
	ports = withIfKnown(ports, portKeys, "source", "ib_expected_rate_info{"+onNode+"}")
	ports = withCabledTo(withIfKnown(ports, portKeys, "role", "ib_port_role_info{"+onNode+"}"), onNode)
	// A port has the level of its own problems, or its device's if that is worse.
	// Without any problem, it is ok only if it is active.
	all := ofNode(keys, "ib_port_info")
	status := fmt.Sprintf(`max by (%s) (%s and on (%[1]s) %[3]s or `+
		`%[3]s * on (device) group_left () max by (device) (%[2]s unless on (%[1]s) %[3]s))`,
		keys, nodeLevels(), all) +
		fmt.Sprintf(" or 4 * %s or 0 * (%s == 4) or 3 * %s", ofNode(keys, "ib_port_ignored"),
			ofNode(keys, "ib_state_id"), all)
	var states []name
	for _, state := range []string{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "DEFERRED"} {
		states = append(states, name{state, "transparent"})
	}
	return list{
		title:  "Ports",
		width:  24,
		height: 12,
		sortBy: "device",
		empty:  "No RDMA ports, or the node does not answer",
		description: "Each port with its verdict, its rate, the rate it should have and the source of that, " +
			"its best measured write, and the far end of its cable.",
		labels:  []string{"device", "port"},
		details: []string{"speed", "source", "role", "netdev", "rail", "cabled_to"},
		values: []value{
			{query: ports},
			{
				title: "status",
				unit:  count,
				names: append(levels(), name{"not in use", "transparent"}, name{"ignored", "transparent"}),
				query: status,
			},
			{title: "state", unit: count, names: states, query: ofNode(keys, "ib_state_id")},
			{title: "rate", unit: bitRate, query: ofNode(keys, "ib_rate_bytes_per_second") + " * 8"},
			{title: "expected", unit: bitRate, query: ofNode(keys, "ib_expected_rate_bytes_per_second") + " * 8"},
			{title: "measured", unit: bitRate, query: measured + " and " + all},
			{title: "lanes", unit: count, query: ofNode(keys, "ib_link_width_lanes")},
		},
	}
}

func nodeLinks() row {
	const keys = "device, port"
	return row{"Rate and traffic", []panel{
		graph{
			title: "Rate against expected", width: 8, unit: share, empty: "No port has an expected rate",
			description: "Below 100% the link is degraded; at 0 it is down.",
			lines: []line{{
				portLegend,
				ofNode(keys, "ib_rate_bytes_per_second") + " / " + ofNode(keys, "ib_expected_rate_bytes_per_second"),
			}},
		},
		graph{
			title:       "Sent",
			width:       8,
			unit:        bitRate,
			empty:       "No port counts its traffic",
			description: "RDMA traffic that each port sends.",
			lines:       []line{{portLegend, nodeRate(keys, "ib_port_data_transmitted_bytes_total") + " * 8"}},
		},
		graph{
			title:       "Received",
			width:       8,
			unit:        bitRate,
			empty:       "No port counts its traffic",
			description: "RDMA traffic that each port receives.",
			lines:       []line{{portLegend, nodeRate(keys, "ib_port_data_received_bytes_total") + " * 8"}},
		},
	}}
}
