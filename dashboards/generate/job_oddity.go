package main

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/sample"
)

// oddity is one way in which a port stands out. ports selects those that do.
type oddity struct {
	name
	ports string
}

// oddities are in rising order. Those of counters have the limits of `check --sample`, applied to means over the job's
// time. Errors are taken from the worst window, so that the stray errors of a long job do not add up.
func oddities() []oddity {
	pauses := jobMean(jobPauses())
	retryShare := fmt.Sprintf("(%s >= 1) / (%s > 0)", jobMean(jobRetries()),
		jobMean(jobRate("ib_port_packets_transmitted_total")))
	errors := overJob("max_over_time", ofJobCounters("increase", errorMetrics()))
	rate := jobGauge("ib_rate_bytes_per_second")
	expected := jobGauge("ib_expected_rate_bytes_per_second")
	// A node that has never known better expects too little, so its rail has a say.
	belowRail := fmt.Sprintf("%s < on (%s) group_left () quantile by (%[2]s) (0.5, %[1]s)", withRail(rate+" > 0"), railKeys)
	narrow := whileRunning(fmt.Sprintf("ib_pcie_bandwidth_bytes_per_second{%s} < "+
		"ib_pcie_expected_bandwidth_bytes_per_second{%[1]s}", onTargets))
	ever := func(condition string) string { return overJob("count_over_time", condition) }
	return []oddity{
		{name{"waits", "orange"}, farAbove(jobMean(jobWaits()), sample.OddWaitRate)},
		{
			name{"paused", "orange"},
			fmt.Sprintf("%s or %s >= %g", farAbove(pauses, sample.OddPauseShare), pauses, sample.SevereShare),
		},
		{name{"unused", "orange"}, fmt.Sprintf("%s < %g", againstRail(), sample.UnusedShare)},
		{name{"retries", "orange"}, fmt.Sprintf("%s > %g", retryShare, sample.OddRetryShare)},
		{name{"slow PCIe", "orange"}, fmt.Sprintf("%s and on (%s) %s", jobPortSet(), deviceKeys, ever(narrow))},
		{name{"errors", "red"}, fmt.Sprintf("%s >= %d", errors, sample.OddErrorCount)},
		{name{"degraded", "red"}, ever(fmt.Sprintf("%s < %s or %s", rate, expected, belowRail))},
		{name{"down", "red"}, ever(fmt.Sprintf("%s == 0 and %s > 0", rate, expected))},
	}
}

// farAbove keeps the ports whose value reaches floor, and is also several times the median of the ports that the job
// uses.
func farAbove(expression string, floor float64) string {
	used := fmt.Sprintf("%s > %g >= on (cluster) group_left () %g * max by (cluster) (%[1]s)",
		jobMean(jobSent()), leastBytesPerSecond, sample.MainRailShare)
	return fmt.Sprintf("(%s >= %g) >= on (cluster) group_left () %d * quantile by (cluster) (0.5, %[1]s and %[4]s)",
		expression, floor, sample.OddFactor, used)
}

// oddityRanks has a query for each oddity, which gives a port its rank or 0.
func oddityRanks() (queries []string) {
	for i, odd := range oddities() {
		queries = append(queries, fmt.Sprintf("%d * group by (%s) (%s) or 0 * %s", i+1, portKeys, odd.ports, jobPortSet()))
	}
	return queries
}

func oddityNames() []name {
	names := []name{{"-", "transparent"}}
	for _, odd := range oddities() {
		names = append(names, odd.name)
	}
	return names
}
