//go:build stack

package stack

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// check says why one query has not yet shown that it works.
type check struct {
	name string
	run  func() error
}

func TestEveryQueryGivesDataAndNamesWhatExists(t *testing.T) {
	t.Parallel()
	started := time.Now()
	m := startTroubledFleet(t)
	rules, panels := ruleChecks(t, m.prometheus, started), dashboardChecks(t, m.prometheus)
	t.Logf("%d rules, %d panels", len(rules), len(panels))

	// Faults take different times to show, so a check is repeated until it passes once.
	pending := slices.Concat(rules, panels)
	harness.Eventually(t, patience(30*time.Minute), func() (failures error) {
		var failed []check
		for _, c := range pending {
			if err := c.run(); err != nil {
				failed, failures = append(failed, c), errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
			}
		}
		if pending = failed; failures != nil {
			time.Sleep(scaled(scrapeInterval))
		}
		return failures
	})
	checkThatWrongNamesAreFound(t, m.prometheus)
	m.checkRules(t)
}

func ruleChecks(t *testing.T, p *prometheus, since time.Time) (checks []check) {
	t.Helper()
	loaded, err := p.api.Rules(t.Context(), nil)
	harness.Must(t, err)
	add := func(name, expression string, annotations model.LabelSet) {
		checks = append(checks, check{name, func() error {
			if _, err := p.labelsOverTime(t, expression, since); err != nil {
				return err
			}
			return errors.Join(p.checkNames(t, expression), p.checkTemplateNames(t, annotations.String()))
		}})
	}
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			switch rule := rule.(type) {
			case v1.AlertingRule:
				add(rule.Name, rule.Query, rule.Annotations)
			case v1.RecordingRule:
				add(rule.Name, rule.Query, nil)
			}
		}
	}
	return checks
}

var errNoData = errors.New("no data")

// labelsOverTime runs a range query up to now, and merges the labels of its series.
func (p *prometheus) labelsOverTime(t *testing.T, expression string, since time.Time) (model.LabelSet, error) {
	t.Helper()
	result, _, _, err := p.api.QueryRange(t.Context(), expression, v1.Range{Start: since, End: time.Now(), Step: scaled(scrapeInterval)})
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	matrix, _ := result.(model.Matrix)
	if len(matrix) == 0 {
		return nil, errNoData
	}
	labels := model.LabelSet{}
	for _, series := range matrix {
		labels = labels.Merge(model.LabelSet(series.Metric))
	}
	return labels, nil
}
