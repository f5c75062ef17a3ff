package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// VictoriaMetrics refuses a query of over 16,384 bytes, so a large job's targets cannot be spelt out. Without them, each
// selector would read the whole fleet. So they are named by prefixes: the longest of which all fit in targetsBytes.
// These may match other nodes too, which the join with ib_job_info then drops.
const (
	onTargets    = inCluster + `, instance=~"${targets:pipe}"`
	targetsBytes = 1400
)

func prefixLengths() []int { return []int{48, 32, 24, 20, 16, 13, 10, 8, 7, 6, 5, 4, 3, 2, 1, 0} }

func targetsVariable() *dashboard.QueryVariableBuilder {
	var choices []string
	for _, length := range prefixLengths() {
		// A prefix ends before any character that is special in a pattern, but for the dot, which matches itself too.
		patterns := fmt.Sprintf(`group by (pattern) (label_replace(last_over_time(%s[$__range]), `+
			`"pattern", "$1.*", "instance", "([a-zA-Z0-9_.:-]{0,%d}).*"))`, theJob, length)
		most := targetsBytes / (length + len(".*|"))
		choices = append(choices, fmt.Sprintf("%s and on () count(%[1]s) <= %d", patterns, most))
	}
	// Without a value of its own for All, Grafana spells out the patterns.
	return allOf(variableFrom("targets", "Targets", "query_result("+strings.Join(choices, " or on () ")+")")).
		Regex(`/pattern="([^"]+)"/`).Hide(dashboard.VariableHideHideVariable)
}
