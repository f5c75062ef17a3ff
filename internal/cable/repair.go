package cable

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// PullsModule holds for the problems whose repair may have someone take a cable's module out of its cage.
func PullsModule(kind problem.Kind) bool {
	return slices.Contains([]problem.Kind{
		problem.LinkDown, problem.LinkDegraded, problem.LinkOutlier, problem.LinkFlapping, problem.LinkErrors,
		problem.OpticsDegraded, problem.ProbeSlow, problem.ProbeUnreachable,
	}, kind)
}
