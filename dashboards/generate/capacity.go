package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const inNetworks = inJobs + `, network=~"$network"`

func capacityBoard() board {
	return board{
		title: "Capacity", since: "30d",
		description: "Expected, negotiated, measured and used bandwidth over time. " +
			"It needs the recording rules of alerts/capacity.yml.",
		variables: variables(
			jobVariable("rail:ib_ports:sum"),
			anyOf("network", "Network", "rail:ib_ports:sum{"+inJobs+"}"),
		),
		rows: []row{capacitySummary(), capacityLosses(), capacityOverTime(), capacityOfSwitchLinks()},
	}
}

// total adds up the rails' values of a recorded series for each minute of a window, however often it was
// recorded. The ratio of two totals leaves out the time in which nothing was.
func total(by, series, window string) string {
	return fmt.Sprintf("sum_over_time(sum by (%s) (rail:ib_%s:sum{%s})[%s:1m])", by, series, inNetworks, window)
}

func ratio(by, part, whole, window string) string {
	return total(by, part, window) + " / " + total(by, whole, window)
}

// meanRate is the fleet's bandwidth, averaged over each step of a graph so that no outage falls between two points.
// It adds up first, since a node may move from one job or rail to another within a step.
func meanRate(series string) string {
	return fmt.Sprintf("avg_over_time(sum(rail:ib_%s_bytes_per_second:sum{%s})[$__interval:1m]) * 8", series,
		inNetworks)
}

func capacitySummary() row {
	const window = "$__range"
	return row{"In the time range", []panel{
		figure{title: "Availability",
			description: "Share of port time with the link up. A missing card counts as down; " +
				"a node that is off does not count.",
			unit:   share,
			colors: goodFrom(0.99, 0.999),
			query:  "1 - " + ratio("", "ports_down", "ports", window)},
		figure{title: "Capacity lost",
			description: "Share of the expected bandwidth lost to links that were down or degraded.",
			unit:        share,
			colors:      worseFrom(0.01, "orange"),
			query: ratio("", "lost_bytes_per_second",
				"expected_bytes_per_second", window)},
		figure{title: "Degraded port-hours", description: "Time that ports ran below their expected rate, added up.",
			unit: hours, colors: plain(), query: total("", "ports_degraded", window) + " / 60"},
		figure{title: "Mean utilization",
			description: "Traffic in each port's busier direction, as a share of the payload rate.",
			unit:        share,
			colors:      plain(),
			query:       ratio("", "used_bytes_per_second", "usable_bytes_per_second", window)},
		figure{title: "Measured against ceiling",
			description: "Best RDMA write bandwidth of the probed ports, " +
				"as a share of what their links and buses allow.",
			unit:   share,
			colors: goodFrom(0.6, 0.8),
			query: ratio("", "measured_bytes_per_second",
				"ceiling_bytes_per_second", window)},
		figure{title: "Time with data",
			description: "Share of the time range that was recorded. The other figures describe only that part.",
			unit:        share,
			colors:      goodFrom(0.5, 0.95),
			query: "clamp_max(count_over_time(group(rail:ib_ports:sum{" + inNetworks +
				"})[$__range:1m]) * 60 / $__range_s, 1)"},
	}}
}

func capacityOverTime() row {
	const window, step = "$__interval", "5m"
	ofNodes := func(series string) string {
		return fmt.Sprintf("sum by (cluster, node) (node:ib_%s_bytes_per_second:sum{%s})", series, inNetworks)
	}
	return row{"Over time", []panel{
		graph{
			title: "Bandwidth", width: 16, unit: bitRate, step: step,
			description: "Sums over all ports. Measured covers only the ports with a probe result. " +
				"A node that is off leaves every line.",
			lines: []line{
				{"expected", meanRate("expected")}, {"negotiated", meanRate("negotiated")},
				{"measured", meanRate("measured")}, {"used", meanRate("used")},
			},
		},
		list{
			title: "Busiest nodes", width: 8, height: 8, labels: []string{"cluster", "node"},
			description: "The 20 nodes with the highest utilization at the end of the time range.",
			values: []value{{
				title: "utilization",
				unit:  share,
				query: "topk(20, " + ofNodes("used") + " / " + ofNodes("usable") + ")",
			}},
		},
		graph{
			title:       "Utilization by network",
			width:       12,
			unit:        share,
			step:        step,
			description: "Traffic as a share of the payload rate.",
			lines: []line{{
				"{{cluster}} {{network}}",
				ratio("cluster, network", "used_bytes_per_second", "usable_bytes_per_second", window),
			}},
		},
		graph{
			title:       "Utilization by rail",
			width:       12,
			unit:        share,
			step:        step,
			description: "Rails of one network should carry about the same.",
			lines: []line{{
				railLegend, ratio("cluster, rail", "used_bytes_per_second", "usable_bytes_per_second", window),
			}},
		},
		graph{
			title:       "Capacity lost by rail",
			width:       12,
			unit:        share,
			top:         0.01,
			step:        step,
			description: "Share of the expected bandwidth that was down or degraded.",
			lines: []line{{
				railLegend, ratio("cluster, rail", "lost_bytes_per_second", "expected_bytes_per_second", window),
			}},
		},
		graph{
			title: "Measured against ceiling by rail", width: 12, unit: share, step: step,
			description: "A slow decline shows here before any port is blamed.",
			lines: []line{{
				railLegend, ratio("cluster, rail", "measured_bytes_per_second", "ceiling_bytes_per_second", window),
			}},
		},
	}}
}

// worstLinks ranks a sparse series of losses by the traffic that could not be carried.
// It looks every three minutes, however often the series was recorded.
func worstLinks(keys, selector string) []value {
	over := func(function string) string {
		return fmt.Sprintf("sum by (cluster, %s) (%s(%s[$__range:3m]))", keys, function, selector)
	}
	worst := "topk(20, " + over("sum_over_time") + " * 180)"
	return []value{
		{title: "not carried", unit: units.BytesSI, query: worst},
		{
			title: "mean loss",
			unit:  bitRate,
			query: over("sum_over_time") + " / " + over("count_over_time") + " * 8 and " + worst,
		},
		{title: "time", unit: hours, query: over("count_over_time") + " / 20 and " + worst},
	}
}

func capacityLosses() row {
	const losses = "port:ib_lost_bytes_per_second:sum{" + inNetworks + "}"
	return row{"Where it was lost", []panel{
		list{
			title: "Nodes that lost most", width: 8, height: 8, empty: "No capacity was lost",
			description: "The 20 nodes whose ports together could not carry the most.",
			labels:      []string{"cluster", "node"}, values: worstLinks("node", losses)[:1],
		},
		list{
			title: "Worst host links", width: 16, height: 8, empty: "No capacity was lost",
			description: "The 20 ports that lost most: their loss while it lasted, times how long that was.",
			labels:      []string{"cluster", "node", "device", "port", "loss"},
			values:      worstLinks("node, device, port, loss", losses),
		},
	}}
}

func capacityOfSwitchLinks() row {
	worst := worstLinks("name, port, neighbor, neighbor_port, loss", "cable:ib_lost_bytes_per_second:sum{"+inCluster+"}")
	worst[0].query = withEnds(worst[0].query)
	return row{"Links between switches", []panel{
		graph{
			title: "Bandwidth between switches", width: 8, unit: bitRate, step: "5m", empty: "No node sweeps",
			description: "Sums over the cables that join two switches, in every job and network. " +
				"It needs --collector.fabric.",
			lines: lineEach("%s",
				"sum(avg_over_time(fabric:ib_%s_bytes_per_second:sum{"+inCluster+"}[$__interval])) * 8",
				counter{"expected", "expected"}, counter{"negotiated", "negotiated"}, counter{"used", "used"}),
		},
		list{
			title: "Worst switch links", width: 16, height: 8, empty: "No capacity was lost, or no node sweeps",
			description: "The 20 cables that lost most: their loss while it lasted, times how long that was.",
			labels:      append(ends(), "loss"), values: worst,
		},
	}}
}
