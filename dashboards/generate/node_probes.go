package main

import "fmt"

// ceilingShare is each path's bandwidth over its ceiling, by operation.
func ceilingShare(matchers string) string {
	return fmt.Sprintf("ib_probe_bandwidth_bytes_per_second{%s} / ignoring (op) group_left () "+
		"ib_probe_expected_bandwidth_bytes_per_second{%[1]s}", matchers)
}

// withEnd names one end of a path in the label end: "mlx5_0:1", or "IP" for TCP that no RDMA port carries.
func withEnd(expression, device, port string) string {
	return fmt.Sprintf(`label_replace(label_join(%s, "end", ":", %q, %q), "end", "IP", "end", ":")`, expression,
		device, port)
}

func nodeProbes() row {
	const (
		noProbes  = "No probe has a result"
		noCeiling = "No path has both a result and a ceiling"
	)
	own := func(expression string) string { return withEnd(expression, "device", "port") }
	ofReason := func(metric string) string {
		return "sum by (reason) (max without (job) (increase(" + metric + "{" + onNode + "}[15m]))) > 0"
	}
	return row{"Probes", []panel{
		graph{
			title: "Measured bandwidth", width: 8, unit: bitRate, empty: noProbes,
			description: "Each port's best write of its last round, by RDMA or TCP, and the lowest of their bursts, " +
				"which are taken even beside jobs.",
			lines: []line{
				{
					"{{end}} {{transport}}",
					own(`max by (device, port, transport) ` +
						`(ib_probe_best_bandwidth_bytes_per_second{op="write", ` + onNode + "}) * 8"),
				},
				{"slowest burst", `min(ib_probe_burst_bytes_per_second{op="write", ` + onNode + "}) * 8"},
			},
		},
		graph{
			title: "Bandwidth against ceiling", width: 8, unit: share, empty: noCeiling,
			description: "The worst path that each port starts: the lower of write and read, " +
				"as a share of what both ends' links and buses allow.",
			lines: []line{{"{{end}}", own("min by (device, port) (" + ceilingShare(onNode) + ")")}},
		},
		graph{
			title: "Bandwidth from other nodes", width: 8, unit: share, empty: noCeiling,
			description: "The best path that ends at each port. If even that is low, the fault is here.",
			lines: []line{{"{{end}}", withEnd(
				"max by (peer_device, peer_port) (min without (op) ("+ceilingShare(`peer="$node", `+inCluster)+"))",
				"peer_device", "peer_port")}},
		},
		list{
			title: "Paths", width: 8, height: 8, ascending: true, empty: noProbes, labels: []string{"end", "peer"},
			description: "Each path that this node starts, with the lower of its write and read.",
			values: []value{
				{
					title: "of ceiling",
					unit:  share,
					query: own("min by (device, port, peer) (" + ceilingShare(onNode) + ")"),
				},
				{
					title: "measured",
					unit:  bitRate,
					query: own("min by (device, port, peer) (ib_probe_bandwidth_bytes_per_second{" + onNode + "}) * 8"),
				},
			},
		},
		graph{
			title: "Median latency", width: 8, unit: seconds, empty: noProbes,
			description: "The slowest path of each port for write, which is half a round trip, " +
				"and of the node for read, which is a whole one.",
			lines: []line{
				{
					"{{end}} write",
					own(`max by (device, port) (ib_probe_latency_median_seconds{op="write", ` + onNode + "})"),
				},
				{"slowest read", `max(ib_probe_latency_median_seconds{op="read", ` + onNode + "})"},
			},
		},
		graph{
			title: "Skips and failures", width: 8, unit: count, step: "2m", empty: "This node does not probe",
			description: "Probes in 15 minutes, and those among them that gave no result. " +
				"Only `unreachable` is a fault of the fabric.",
			lines: []line{
				{"run", "sum(max without (job) (increase(ib_probe_runs_total{" + onNode + "}[15m])))"},
				{"skipped: {{reason}}", ofReason("ib_probe_skips_total")},
				{"failed: {{reason}}", ofReason("ib_probe_failures_total")},
			},
		},
	}}
}
