//go:build stack

package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// dashboard is the part of Grafana's model that holds queries.
type dashboard struct {
	Templating struct{ List []variable }
	Panels     []panel
}

type variable struct{ Name, Type, Query, AllValue string }

type panel struct {
	Title           string
	Targets         []struct{ RefID, Expr, LegendFormat string }
	Transformations []struct {
		Options struct {
			Include               struct{ Names []string }
			ColumnField, RowField string
		}
	}
}

var (
	labelValuesPattern = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendPattern      = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

// binding is names of variables, each followed by its value.
type binding []string

func grafanaVariables() binding {
	return binding{
		"$__range_s", "300", "$__range", "5m", "$__rate_interval", "1m", "$__interval_ms", "60000", "$__interval", "1m",
		// A subquery's steps fall on the wall clock, so they must keep pace with the rules.
		":3m]", fmt.Sprintf(":%s]", scaled(3*time.Minute)),
	}
}

func (b binding) apply(query string) string { return strings.NewReplacer(b...).Replace(query) }

func dashboardChecks(t *testing.T, p *prometheus) (checks []check) {
	t.Helper()
	for _, path := range shipped(t, "dashboards/*.json") {
		var board dashboard
		harness.Must(t, json.Unmarshal([]byte(readFile(t, path)), &board))
		var choices []binding
		harness.Eventually(t, patience(0), func() (err error) {
			choices, err = p.choices(t, board.Templating.List)
			return err
		})
		for _, panel := range board.Panels {
			if len(panel.Targets) > 0 {
				checks = append(checks, check{filepath.Base(path) + ": " + panel.Title, func() error { return p.checkPanel(t, panel, choices) }})
			}
		}
	}
	return checks
}

// choices runs the variables' queries. It returns each way to choose their
// values, leaving at "All" those that offer it.
func (p *prometheus) choices(t *testing.T, variables []variable) ([]binding, error) {
	t.Helper()
	choices := []binding{grafanaVariables()}
	if slices.ContainsFunc(variables, func(v variable) bool { return v.Name == "job_id" }) { // A job shows only once it has run for a whole window.
		choices[0] = append(binding{"$__rate_interval", model.Duration(scaled(4 * scrapeInterval)).String(), "$__interval_ms", "2000", "$__interval", "2s"}, choices[0]...)
	}
	for _, v := range variables {
		if v.Type != "query" {
			continue
		}
		var next []binding
		for _, choice := range choices {
			if query, isResult := strings.CutPrefix(v.Query, "query_result"); isResult {
				var patterns []string
				for _, sample := range p.query(t, choice.apply(query), time.Now()) {
					patterns = append(patterns, string(sample.Metric["pattern"]))
				}
				next = append(next, append(binding{"${" + v.Name + ":pipe}", strings.Join(patterns, "|")}, choice...))
				continue
			}
			query := labelValuesPattern.FindStringSubmatch(choice.apply(v.Query))
			values, _, _, err := p.api.LabelValues(t.Context(), query[2], []string{query[1]}, time.Time{}, time.Time{})
			if err == nil && len(values) == 0 {
				err = errNoData
			}
			if err = errors.Join(err, p.checkNames(t, query[1])); err != nil {
				return nil, fmt.Errorf("variable %s: %w", v.Name, err)
			}
			if v.AllValue != "" {
				values = model.LabelValues{model.LabelValue(v.AllValue)}
			}
			for _, value := range values {
				next = append(next, append(binding{"$" + v.Name, string(value)}, choice...))
			}
		}
		choices = next
	}
	return choices, nil
}

// checkPanel wants each query to give data for some choice of variables, and
// the results to have the labels that legends and columns show.
func (p *prometheus) checkPanel(t *testing.T, panel panel, choices []binding) error {
	t.Helper()
	found := model.LabelSet{}
	for _, target := range panel.Targets {
		labels, err := p.checkTarget(t, target.Expr, choices)
		if err != nil {
			return fmt.Errorf("query %s: %w", target.RefID, err)
		}
		for _, label := range legendPattern.FindAllStringSubmatch(target.LegendFormat, -1) {
			if labels[model.LabelName(label[1])] == "" {
				return fmt.Errorf("query %s lacks the label %s of its legend", target.RefID, label[1])
			}
		}
		found = found.Merge(labels)
	}
	for _, transformation := range panel.Transformations {
		options := transformation.Options
		for _, column := range append(options.Include.Names, options.ColumnField, options.RowField) {
			if column != "" && !strings.HasPrefix(column, "Value") && found[model.LabelName(column)] == "" {
				return fmt.Errorf("no query has a label for the column %s", column)
			}
		}
	}
	return nil
}

func (p *prometheus) checkTarget(t *testing.T, expression string, choices []binding) (model.LabelSet, error) {
	t.Helper()
	found, failure := model.LabelSet{}, errNoData
	for _, choice := range choices {
		labels, err := p.labelsOverTime(t, choice.apply(expression), time.Now().Add(-scaled(2*scrapeInterval)))
		if err != nil {
			continue
		}
		found = found.Merge(labels)
		if failure != nil {
			// No one node has every kind of series.
			failure = p.checkNames(t, choice.apply(binding{`instance="$instance"`, `instance!=""`, `instance=~"${targets:pipe}"`, `instance!=""`}.apply(expression)))
		}
	}
	return found, failure
}

// panelQuery is the first query of a panel, for all jobs.
func panelQuery(t *testing.T, name, title string) string {
	t.Helper()
	var board dashboard
	harness.Must(t, json.Unmarshal([]byte(readFile(t, shipped(t, "dashboards/"+name+".json")[0])), &board))
	for _, panel := range board.Panels {
		if panel.Title == title {
			return binding{"$job", ".*", "$cluster", ".*"}.apply(panel.Targets[0].Expr)
		}
	}
	t.Fatalf("%s has no panel %q", name, title)
	return ""
}
