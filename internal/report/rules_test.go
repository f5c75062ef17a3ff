package report_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

func TestRulesRaiseNothingOnTheirHostAndHideNoFaultOfAnother(t *testing.T) {
	for _, fixture := range fixtures(t) {
		status := judge(t, fixture, "node.1")
		written, faults, err := report.Rules(status)
		if len(status.Verdict.Ports) == 0 && err != nil {
			continue
		}
		rules, parseErr := config.Parse([]byte(written))
		if err != nil || parseErr != nil {
			t.Fatalf("%s: %v, %v in:\n%s", fixture, err, parseErr, written)
		}
		if problems := judge(t, fixture, "node.1", rules...).Verdict.Problems; len(problems) > 0 {
			t.Errorf("%s has %v with:\n%s", fixture, problems, written)
		}
		other := judge(t, fixture, "node-1", rules...).Verdict
		if len(other.Problems) != faults || faults > 0 && other.Level == problem.LevelOK {
			t.Errorf("%s under another name has %v, want %d problems with:\n%s", fixture, other.Problems, faults, written)
		}
	}
}
