package main

import (
	"fmt"
	"strings"
)

// sumOfCounters adds up a function of some counters over the chosen node's ports.
func sumOfCounters(function, window string, counters []counter) string {
	parts := make([]string, len(counters))
	for i, c := range counters {
		parts[i] = fmt.Sprintf(`label_replace(%s(%s{%s}[%s]), "counter", %q, "", "")`, function, c.metric, onNode,
			window, c.legend)
	}
	return "sum(max by (device, port, counter) (" + strings.Join(parts, " or ") + "))"
}

// growing draws each counter that grows, and their total, which is a line at 0 on a healthy node.
func growing(counters ...counter) []line {
	return append([]line{{"all", sumOfCounters("rate", "$__rate_interval", counters)}},
		lineEach(portLegend+" %s", nodeRate("device, port", "%s")+" > 0", counters...)...)
}

func nodeErrors() row {
	return row{"Errors and congestion", []panel{
		graph{
			title:       "Link errors",
			width:       12,
			unit:        perSecond,
			empty:       "Its ports have no error counters",
			lines:       growing(hostErrors()...),
			description: "The total, and each counter that grows. A saturated counter no longer grows.",
		},
		graph{
			title: "Transport retries", width: 12, unit: perSecond, empty: "Its adapters do not count retries",
			description: "Packets lost or reordered anywhere on a path, as mlx5 adapters count them.",
			lines: growing(counter{"sequence errors", "ib_hw_packet_seq_err_total"}, counter{
				"ACK timeouts", "ib_hw_local_ack_timeout_err_total",
			}),
		},
		graph{
			title: "Waiting to send", width: 8, unit: tickRate, empty: "Only InfiniBand ports count this",
			description: "InfiniBand: ticks in which a port had data and no credit. " +
				"The length of a tick depends on the adapter.",
			lines: []line{{portLegend, nodeRate("device, port", "ib_port_transmit_wait_total")}},
		},
		graph{
			title: "Congestion notifications", width: 8, unit: perSecond, empty: "Its adapters do not count these",
			description: "RoCE: notifications that made a port slow down, and those that it sent to others.",
			lines: growing(counter{"received", "ib_congestion_notifications_received_total"}, counter{
				"sent", "ib_hw_np_cnp_sent_total",
			}),
		},
		graph{
			title: "Time paused", width: 8, unit: share, top: 0.01, empty: "No port counts its pauses",
			description: "RoCE: on receive the switch paused this port; on transmit this port paused the switch. " +
				"The worst priority is shown.",
			lines: []line{{
				portLegend + " {{direction}}", nodeRate("device, port, direction", "ib_netdev_pause_seconds_total"),
			}},
		},
	}}
}

func pcieShare() string {
	return ofNode("device", "ib_pcie_bandwidth_bytes_per_second") + " / " +
		ofNode("device", "ib_pcie_expected_bandwidth_bytes_per_second")
}

func nodeDevices() row {
	const unknown = "The PCIe path cannot be seen from here"
	return row{"Adapters and PCIe", []panel{
		list{
			title: "Devices", width: 24, height: 12, sortBy: "device", empty: "No RDMA devices",
			description: "Each adapter with its firmware and its own PCIe link.",
			labels:      []string{"device", "place", "model", "hca_type", "board_id", "firmware_version", "pci_address"},
			values: []value{
				{query: ofNode("device, hca_type, board_id, firmware_version, pci_address", "ib_device_info")},
				{query: ofNode("device, place, model", "ib_device_card_info")},
				{
					title: "PCIe speed",
					unit:  "suffix: GT/s",
					query: ofNode("device", "ib_pcie_link_speed_transfers_per_second") + " / 1e9",
				},
				{title: "PCIe lanes", unit: count, query: ofNode("device", "ib_pcie_link_width_lanes")},
			},
		},
		graph{
			title:       "PCIe bandwidth",
			width:       12,
			unit:        bitRate,
			empty:       unknown,
			description: "The slowest link between each adapter and the root.",
			lines:       []line{{"{{device}}", ofNode("device", "ib_pcie_bandwidth_bytes_per_second") + " * 8"}},
		},
		graph{
			title:       "PCIe against expected",
			width:       12,
			unit:        share,
			empty:       unknown,
			lines:       []line{{"{{device}}", pcieShare()}},
			description: "Below 100% a link trained lower than both of its ends support.",
		},
	}}
}
