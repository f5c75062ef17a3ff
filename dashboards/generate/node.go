package main

import "fmt"

const (
	onNode     = `instance="$instance"`
	portLegend = "{{device}}:{{port}}"
	pathLegend = portLegend + " to {{peer}}"
)

func nodeBoard() board {
	return board{
		title: "Node", description: "One node's ports: rate, traffic, errors, congestion, PCIe and probes.", since: "6h", refresh: "1m",
		variables: variables(
			oneOf("node", "Node", "ib_node_info"),
			oneOf("instance", "Instance", `ib_node_info{node="$node"}`),
		),
		rows: []row{nodeState(), nodeLinks(), nodeErrors(), nodePCIe(), nodeProbes()},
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

func nodeState() row {
	const keys = "device, port"
	ports := withNeighbor(withIfKnown(ofNode(portKeys+", link_layer, speed, netdev, rail", "ib_port_info"),
		portKeys, "source", "ib_expected_rate_info{"+onNode+"}"))
	states := []name{
		{"NOP", "transparent"}, {"DOWN", "transparent"}, {"INIT", "orange"}, {"ARMED", "orange"}, {"ACTIVE", "green"}, {"ACTIVE_DEFER", "orange"},
	}
	return row{"Now", []panel{
		list{
			title: "Problems", width: 8, empty: "No problems",
			description: "The exporter's verdict. `ib_exporter check` on the node adds what was seen and what to do.",
			labels:      []string{"device", "port", "problem"},
			values: []value{{title: "severity", unit: count, names: levels(),
				query: "max by (device, port, problem) (" + problemLevel("ib_problem", onNode) + ")"}},
		},
		list{
			title: "Devices", width: 16, description: "Each adapter with its firmware and its own PCIe link.",
			labels: []string{"device", "hca_type", "board_id", "firmware_version", "pci_address"},
			values: []value{
				{query: ofNode("device, hca_type, board_id, firmware_version, pci_address", "ib_device_info")},
				{title: "PCIe speed", unit: "suffix: GT/s", query: ofNode("device", "ib_pcie_link_speed_transfers_per_second") + " / 1e9"},
				{title: "PCIe lanes", unit: count, query: ofNode("device", "ib_pcie_link_width_lanes")},
			},
		},
		list{
			title: "Ports", width: 24,
			description: "Each port with its rate, the rate it should have, the source of that expectation, and the far end of its cable.",
			labels:      []string{"device", "port", "link_layer", "netdev", "rail", "neighbor", "neighbor_port", "source", "speed"},
			values: []value{
				{query: ports},
				{title: "lanes", unit: count, query: ofNode(keys, "ib_link_width_lanes")},
				{title: "rate", unit: bitRate, query: ofNode(keys, "ib_rate_bytes_per_second") + " * 8"},
				{title: "expected", unit: bitRate, query: ofNode(keys, "ib_expected_rate_bytes_per_second") + " * 8"},
				{title: "state", unit: count, names: states, query: ofNode(keys, "ib_state_id")},
			},
		},
	}}
}

func nodeLinks() row {
	const keys = "device, port"
	return row{"Rate and traffic", []panel{
		graph{
			title: "Rate against expected", width: 8, unit: share,
			description: "Below 100% the link is degraded; at 0 it is down.",
			lines:       []line{{portLegend, ofNode(keys, "ib_rate_bytes_per_second") + " / " + ofNode(keys, "ib_expected_rate_bytes_per_second")}},
		},
		graph{
			title: "Sent", width: 8, unit: bitRate, description: "RDMA traffic that each port sends.",
			lines: []line{{portLegend, nodeRate(keys, "ib_port_data_transmitted_bytes_total") + " * 8"}},
		},
		graph{
			title: "Received", width: 8, unit: bitRate, description: "RDMA traffic that each port receives.",
			lines: []line{{portLegend, nodeRate(keys, "ib_port_data_received_bytes_total") + " * 8"}},
		},
	}}
}

func nodeErrors() row {
	rate := nodeRate("device, port", "%s")
	return row{"Errors and congestion", []panel{
		graph{
			title: "Link errors", width: 12, unit: perSecond,
			description: "Only counters that grow are drawn, so an empty graph is good. A saturated counter no longer grows.",
			lines:       lineEach(portLegend+" %s", rate+" > 0", hostErrors()...),
		},
		graph{
			title: "Transport retries", width: 12, unit: perSecond,
			description: "Packets lost or reordered anywhere on a path, as mlx5 adapters count them. Only counters that grow are drawn.",
			lines: lineEach(portLegend+" %s", rate+" > 0",
				counter{"sequence errors", "ib_hw_packet_seq_err_total"}, counter{"ACK timeouts", "ib_hw_local_ack_timeout_err_total"}),
		},
		graph{
			title: "Waiting to send", width: 8, unit: perSecond,
			description: "InfiniBand: ticks in which a port had data and no credit. The length of a tick depends on the adapter.",
			lines:       []line{{portLegend, nodeRate("device, port", "ib_port_transmit_wait_total")}},
		},
		graph{
			title: "Congestion notifications", width: 8, unit: perSecond,
			description: "RoCE: notifications that made a port slow down, and those that it sent to others. Only counters that grow are drawn.",
			lines: lineEach(portLegend+" %s", rate+" > 0",
				counter{"handled", "ib_hw_rp_cnp_handled_total"}, counter{"sent", "ib_hw_np_cnp_sent_total"}),
		},
		graph{
			title: "Time paused", width: 8, unit: share,
			description: "RoCE: on receive the switch paused this port; on transmit this port paused the switch. The worst priority is shown.",
			lines:       []line{{portLegend + " {{direction}}", nodeRate("device, port, direction", "ib_netdev_pause_seconds_total")}},
		},
	}}
}

func nodePCIe() row {
	now := ofNode("device", "ib_pcie_bandwidth_bytes_per_second")
	return row{"PCIe", []panel{
		graph{
			title: "PCIe bandwidth", width: 12, unit: bitRate, description: "The slowest link between each adapter and the root.",
			lines: []line{{"{{device}}", now + " * 8"}},
		},
		graph{
			title: "PCIe against expected", width: 12, unit: share, description: "Below 100% a link trained lower than both of its ends support.",
			lines: []line{{"{{device}}", now + " / " + ofNode("device", "ib_pcie_expected_bandwidth_bytes_per_second")}},
		},
	}}
}

func nodeProbes() row {
	const keys = "device, port, peer"
	worst := func(aggregation, labels, expression string) string {
		return fmt.Sprintf("%s by (%s) (%s)", aggregation, labels, expression)
	}
	return row{"Probes", []panel{
		graph{
			title: "Bandwidth against ceiling", width: 12, unit: share,
			description: "Paths that this node starts: the lower of write and read, as a share of what both ends' links and buses allow.",
			lines:       []line{{pathLegend, worst("min", keys, ceilingShare(onNode))}},
		},
		graph{
			title: "Bandwidth from other nodes", width: 12, unit: share,
			description: "The same for paths that end here. If they are all low and their nodes do well elsewhere, the fault is here.",
			lines: []line{{"{{node}} to {{peer_device}}:{{peer_port}}",
				worst("min", "node, peer_device, peer_port", withNode(ceilingShare(`peer="$node"`)))}},
		},
		graph{
			title: "Median latency", width: 12, unit: seconds,
			description: "The slowest path of each port. Write is half a round trip and read a whole one.",
			lines:       []line{{portLegend + " {{op}}", ofNode("device, port, op", "ib_probe_latency_median_seconds")}},
		},
		graph{
			title: "Skips and failures", width: 12, unit: count, step: "15m",
			description: "Probes in 15 minutes that gave no result, by reason. Only `unreachable` is a fault of the fabric.",
			lines: lineEach("%s: {{reason}}", "sum by (reason) (max without (job) (increase(%s{"+onNode+"}[15m])))",
				counter{"skipped", "ib_probe_skips_total"}, counter{"failed", "ib_probe_failures_total"}),
		},
	}}
}
