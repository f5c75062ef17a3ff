package main

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/sample"
)

// Every selector of the Job dashboard names the job or its targets, so that
// no query reads a series of the rest of the fleet.
const (
	onTargets = inCluster + `, instance=~"$targets"`
	theJob    = `ib_job_info{job_id="$job_id", ` + inCluster + "}"
	railKeys  = "cluster, rail"
)

// whileRunning keeps the moments at which a series's node had the job.
func whileRunning(expression string) string {
	return fmt.Sprintf("((%s) and on (%s) %s)", expression, nodeKeys, theJob)
}

// throughout keeps a rate only where its node had the job at both ends of the
// window, which leaves out what the jobs before and after it did.
func throughout(rate string) string {
	return fmt.Sprintf("(%s and on (%s) %s offset $__rate_interval)", whileRunning(rate), nodeKeys, theJob)
}

// overJob applies a function such as avg_over_time to the whole time range, so that a job that has ended still shows.
func overJob(function, expression string) string {
	return fmt.Sprintf("%s((%s)[$__range:$__interval])", function, expression)
}

// lastKnown is an info metric of the job's nodes, even of one that is off by now.
func lastKnown(metric string) string {
	return fmt.Sprintf("last_over_time(%s{%s}[$__range])", metric, onTargets)
}

// jobRate is the sum of some counters' rates on each port, while it had the job.
func jobRate(metrics ...string) string { return ofJobCounters("rate", metrics) }

func ofJobCounters(function string, metrics []string) string {
	parts := make([]string, len(metrics))
	for i, metric := range metrics {
		parts[i] = fmt.Sprintf("%s(%s{%s}[$__rate_interval])", function, metric, onTargets)
	}
	if len(parts) == 1 {
		return throughout(perPort(parts[0]))
	}
	for i, part := range parts {
		parts[i] = fmt.Sprintf(`label_replace(%s, "counter", "%d", "", "")`, part, i)
	}
	return throughout(fmt.Sprintf("sum by (%s) (max by (%[1]s, counter) (%s))", portKeys, strings.Join(parts, " or ")))
}

func jobSent() string { return jobRate("ib_port_data_transmitted_bytes_total") }

func jobWaits() string { return jobRate("ib_port_transmit_wait_total") }

func jobPauses() string { return jobRate("ib_netdev_pause_seconds_total") }

func jobErrors() string { return jobRate(errorMetrics()...) }

func errorMetrics() (metrics []string) {
	for _, c := range hostErrors() {
		metrics = append(metrics, c.metric)
	}
	return metrics
}

// jobRetries has the counters of mlx5 and bnxt_re.
func jobRetries() string {
	return jobRate("ib_hw_local_ack_timeout_err_total", "ib_hw_packet_seq_err_total", "ib_hw_implied_nak_seq_err_total",
		"ib_hw_roce_adp_retrans_total", "ib_hw_to_retransmits_total", "ib_hw_seq_err_naks_rcvd_total")
}

func jobMean(rate string) string { return overJob("avg_over_time", rate) }

func jobTotal(rate string) string {
	return "round(" + overJob("sum_over_time", rate) + " * $__interval_ms / 1000)"
}

// withRail gives each port's series its rail.
func withRail(expression string) string {
	return with(expression, portKeys, "rail", "ib_port_info{"+onTargets+"}")
}

func withJobNode(expression string) string {
	return with(expression, nodeKeys, "node", "ib_node_info{"+onTargets+"}")
}

// jobCables has a series for each cable of the job's nodes, with its node and its rail.
func jobCables() string {
	cables := fmt.Sprintf(`ib_port_info{%s} unless on (%s) %s`, onTargets, portKeys, unwatchedPorts(onTargets))
	return fmt.Sprintf("topk by (%s) (1, %s)", portKeys,
		overJob("max_over_time", withJobNode(whileRunning("max by ("+portKeys+", rail) ("+cables+")"))))
}

// railMedians is the mean traffic of each rail's median port, and meanSent that of each port.
func railMedians() string { return fmt.Sprintf("quantile by (%s) (0.5, %s)", railKeys, meanSent()) }

func meanSent() string { return jobMean(withRail(jobSent())) }

// againstRail is each port's traffic as a share of its rail's median, on the rails that the job uses.
func againstRail() string {
	const leastBytesPerSecond = 1e7
	return perPort(fmt.Sprintf(
		"%s / on (%s) group_left () (%s > %g >= on (cluster) group_left () %g * max by (cluster) (%[3]s))",
		meanSent(), railKeys, railMedians(), leastBytesPerSecond, sample.MainRailShare))
}

// retryShare is retries per packet sent. A port that retries less than once a second has 0.
func retryShare() string {
	return fmt.Sprintf("(%s >= 1) / (%s > 0) or 0 * %[1]s", jobMean(jobRetries()),
		jobMean(jobRate("ib_port_packets_transmitted_total")))
}

// farAbove keeps the ports whose value reaches floor, and is also several times the median of the
// ports on the rails that the job uses.
func farAbove(expression string, floor float64) string {
	return fmt.Sprintf("(%s >= %g) >= on (cluster) group_left () %d * quantile by (cluster) (0.5, "+
		"%[1]s and on (%[4]s) %[5]s)",
		expression, floor, sample.OddFactor, portKeys, againstRail())
}

// oddities names the values of oddity.
func oddities() []name {
	return []name{
		{"-", "transparent"}, {"waits", "orange"}, {"paused", "orange"}, {"unused", "orange"}, {"retries", "orange"},
		{"errors", "red"},
	}
}

// oddity ranks ports by the limits of `check --sample`, applied to means over the job's time. Errors
// are taken from the worst window, so that the stray errors of a long job do not add up.
func oddity() string {
	tests := []string{
		farAbove(jobMean(jobWaits()), sample.OddWaitRate),
		fmt.Sprintf("%s or %s >= %g", farAbove(jobMean(jobPauses()), sample.OddPauseShare), jobMean(jobPauses()),
			sample.SevereShare),
		fmt.Sprintf("%s < %g", againstRail(), sample.UnusedShare),
		fmt.Sprintf("(%s) > %g", retryShare(), sample.OddRetryShare),
		fmt.Sprintf("%s >= %d", overJob("max_over_time", ofJobCounters("increase", errorMetrics())),
			sample.OddErrorCount),
	}
	var ranks []string
	for rank := len(tests); rank > 0; rank-- {
		ranks = append(ranks, fmt.Sprintf("%d * group by (%s) (%s)", rank, portKeys, tests[rank-1]))
	}
	return strings.Join(ranks, " or ")
}
