package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const dayAndTime = "time:MMM D, HH:mm"

const noJob = "No job used RDMA in this time range"

func jobBoard() board {
	return board{
		title:       "Job",
		description: "One job's nodes and ports, for as long as it ran on them within the time range.",
		since:       "6h",
		variables: variables(
			oneOf("job_id", "Job id", "ib_job_info{"+inCluster+"}").Sort(dashboard.VariableSortNumericalDesc),
			targetsVariable(),
		),
		rows: []row{jobSummary(), jobTraffic(), jobTrouble()},
	}
}

func jobSummary() row {
	seen := overJob("max_over_time", theJob)
	stamp := func(which string) string {
		return fmt.Sprintf("%s(%s) * 1000", which, overJob(which+"_over_time", "timestamp("+theJob+")"))
	}
	problems := "group by (" + portKeys + ", problem) (" +
		whileRunning("ib_problem_since_timestamp_seconds{"+onTargets+"}") + ")"
	critical := fmt.Sprintf(`max_over_time(ib_problem{severity="critical", %s}[$__range]) == 1`, onTargets)
	levelOf := fmt.Sprintf("2 * (%s and on (%s, problem) %s) or %[1]s",
		overJob("max_over_time", withJobNode(problems)), portKeys, critical)
	others := whileRunning(`ib_job_info{job_id!="$job_id", ` + onTargets + "}")
	return row{"The job", []panel{
		figure{title: "Nodes", description: "The nodes that had the job within the time range.",
			unit: count, colors: plain(), query: "count(group by (" + nodeKeys + ") (" + seen + "))", none: "no job"},
		figure{title: "First seen",
			description: "If this is the start of the time range, widen that to see the whole job.",
			unit:        dayAndTime,
			colors:      plain(),
			query:       stamp("min")},
		figure{
			title:       "Last seen",
			description: "When the job ended, unless it still runs.",
			unit:        dayAndTime,
			colors:      plain(),
			query:       stamp("max"),
		},
		figure{title: "Mean traffic", description: "What all of its nodes sent together.",
			unit: bitRate, colors: plain(), query: jobMean("sum("+jobSent()+")") + " * 8"},
		figure{title: "Problems seen", description: "The problems that its nodes had while it ran.",
			unit: count, colors: worseFrom(1, "orange"), query: countOf(overJob("max_over_time", problems), seen)},
		figure{title: "Other jobs on its nodes",
			description: "Jobs that ran beside it. A port counts their traffic too.",
			unit:        count,
			colors: worseFrom(1,
				"orange"),
			query: countOf("group by (job_id) ("+overJob("max_over_time", others)+")", seen)},
		jobPorts(),
		list{
			title: "Problems", width: 24, height: 5, empty: "No problems while it ran",
			description: "The exporters' verdicts while the job ran, and for how long.",
			labels:      []string{"node", "device", "port", "problem"},
			values: []value{
				{title: "severity", unit: count, names: levels(), query: levelOf},
				{
					title: "lasted",
					unit:  seconds,
					query: overJob("count_over_time", withJobNode(problems)) + " * $__interval_ms / 1000",
				},
			},
		},
	}}
}

func jobPorts() list {
	gpus := lastKnown("ib_device_gpu_info")
	gpuCount := fmt.Sprintf(`count by (%s) (group by (%[1]s, gpu_pci_address) (%s))`, deviceKeys, gpus)
	onlyGPU := fmt.Sprintf(`label_join(%s and on (%s) %s == 1, "nearest_gpu", "", "gpu_pci_address")`,
		gpus, deviceKeys, gpuCount)
	cabledTo := overJob("last_over_time", whileRunning("group by ("+portKeys+", cabled_to) ("+farEnds(onTargets)+")"))
	return list{
		title:  "Ports, the odd ones first",
		width:  24,
		height: 10,
		empty:  noJob,
		description: "Means and totals over the job's time. `rate` is the link's lowest. `against rail` compares a " +
			"port's traffic with the median of its rail, on the rails that the job uses. " +
			"`ib_exporter check --hosts LIST --sample=20s` says what to try.",
		labels:  []string{"node", "device", "port"},
		details: []string{"cabled_to", "nearest_gpu"},
		tiesBy:  []string{"node", "device"},
		needs:   "node",
		values: []value{
			{title: "stands out", unit: count, names: oddityNames(), query: "0 * " + jobCables(), rivals: oddityRanks()},
			{title: "rate", unit: bitRate, query: lowestRate() + " * 8"},
			{title: "sent", unit: bitRate, query: jobMean(jobSent()) + " * 8"},
			{title: "against rail", unit: share, query: againstRail()},
			{title: "errors", unit: longCount, query: jobTotal(jobErrors())},
			{title: "retries", unit: longCount, query: jobTotal(jobRetries())},
			{title: "waits", unit: tickRate, query: jobMean(jobWaits())},
			{title: "paused", unit: share, query: jobMean(jobPauses())},
			{query: fmt.Sprintf("topk by (%s) (1, %s)", portKeys, cabledTo)},
			{query: with(jobPortSet(), deviceKeys, "nearest_gpu", onlyGPU)},
		},
	}
}

func byRail(aggregate, expression string) string {
	return fmt.Sprintf("%s by (rail) (%s)", aggregate, withRail(expression))
}

func jobTraffic() row {
	const noTraffic = "No traffic is known of this job"
	return row{"Traffic", []panel{
		graph{
			title:       "Sent, by rail",
			width:       12,
			unit:        bitRate,
			empty:       noTraffic,
			description: "What all of the job's ports on each rail sent. Rails that carry nothing are left out.",
			lines:       []line{{"{{rail}}", byRail("sum", jobSent()) + " * 8 > 0"}},
		},
		graph{
			title: "Quietest port of each rail", width: 12, unit: bitRate, empty: noTraffic,
			description: "A rail that is busy on the left and at zero here has a port that the job does not use.",
			lines: []line{{
				"{{rail}}", byRail("min", jobSent()) + " * 8 and " + byRail("sum", jobSent()) + " > 0",
			}},
		},
	}}
}

func jobTrouble() row {
	worstPorts := func(rate string) []line {
		return []line{
			{"all", "sum(" + rate + ")"}, {"{{node}} " + portLegend, withJobNode("topk(5, " + rate + " > 0)")},
		}
	}
	worstByRail := func(rate string) []line {
		return []line{{"median port", "quantile(0.5, " + rate + ")"}, {"{{rail}}", byRail("max", rate) + " > 0"}}
	}
	return row{"Errors, retries and congestion", []panel{
		graph{
			title:       "Link errors",
			width:       12,
			unit:        perSecond,
			empty:       "Its ports have no error counters",
			lines:       worstPorts(jobErrors()),
			description: "Errors, retrainings, losses and discards: the total, and the five worst ports at each time.",
		},
		graph{
			title: "Transport retries",
			width: 12,
			unit:  perSecond,
			empty: "Its adapters do not count retries",
			lines: worstPorts(jobRetries()),
			description: "Packets lost or reordered anywhere on a path: the total, " +
				"and the five worst ports at each time.",
		},
		graph{
			title: "Waiting to send", width: 8, unit: tickRate, empty: "Only InfiniBand ports count this",
			description: "InfiniBand: the ticks in which the worst port of each rail had data and no credit.",
			lines:       worstByRail(jobWaits()),
		},
		graph{
			title: "Congestion notifications", width: 8, unit: perSecond, empty: "Its adapters do not count these",
			description: "RoCE: the notifications that made the worst port of each rail slow down.",
			lines:       worstByRail(jobRate("ib_congestion_notifications_received_total")),
		},
		graph{
			title: "Time paused", width: 8, unit: share, top: 0.01, empty: "No port counts its pauses",
			description: "RoCE: the worst port of each rail, in its worst direction and priority.",
			lines:       worstByRail(jobPauses()),
		},
	}}
}
