package main

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/sample"
)

// Every selector of the Job dashboard names the job or its targets, so that a query's cost follows the job and not
// the fleet. No query has the targets more than eight times.
const (
	theJob   = `ib_job_info{job_id="$job_id", ` + inCluster + "}"
	railKeys = "cluster, rail"
	// leastBytesPerSecond is the least traffic of a port that the job uses.
	leastBytesPerSecond = 1e7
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
	return perPort(fmt.Sprintf(
		"%s / on (%s) group_left () (%s > %g >= on (cluster) group_left () %g * max by (cluster) (%[3]s))",
		meanSent(), railKeys, railMedians(), leastBytesPerSecond, sample.MainRailShare))
}

// jobPortSet is 1 for each port of the job's nodes.
func jobPortSet() string {
	return fmt.Sprintf("group by (%s) (%s and on (%s) last_over_time(%s[$__range]))", portKeys,
		lastKnown("ib_port_info"), nodeKeys, theJob)
}

func jobGauge(metric string) string { return whileRunning(perPort(metric + "{" + onTargets + "}")) }

func lowestRate() string { return overJob("min_over_time", jobGauge("ib_rate_bytes_per_second")) }
