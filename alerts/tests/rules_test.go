// Package tests holds promtool's unit tests of the rules, which `make
// test-stack` runs, and checks that the rules, their tests and their docs agree.
package tests

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

const runbookURL = "https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md"

func rules(t *testing.T) []rulefile.Rule { return rulefile.Rules(rulefile.Shipped(t)) }

// hasSeverity holds for any severity if the alert sets none, since it then has its incident's.
func hasSeverity(r rulefile.Rule, severity string) bool {
	return cmp.Or(r.Labels["severity"], severity) == severity
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func decodeAll[File any](t *testing.T, pattern string) []File {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		if err := yaml.Unmarshal([]byte(read(t, path)), &files[i]); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	return files
}

func alerts(t *testing.T) []rulefile.Rule {
	t.Helper()
	return slices.DeleteFunc(rules(t), func(r rulefile.Rule) bool { return r.Alert == "" })
}

func TestEveryProblemHasItsAlert(t *testing.T) {
	all := alerts(t)
	for problem := range problem.Definitions() {
		for _, alert := range []string{problem.Alert, problem.FabricAlert} {
			if alert == "" {
				continue
			}
			if !slices.ContainsFunc(all, func(r rulefile.Rule) bool {
				return r.Alert == alert && strings.Contains(r.Expr, `problem="`+string(problem.Kind)+`"`) && hasSeverity(r, string(problem.Severity))
			}) {
				t.Errorf("no %s alert %s reads %s", problem.Severity, alert, problem.Kind)
			}
		}
	}
}

func TestEveryAlertIsTestedFiringAndSilent(t *testing.T) {
	type alertTest struct {
		Alertname string
		Expected  []struct {
			Labels map[string]string `yaml:"exp_labels"`
		} `yaml:"exp_alerts"`
	}
	type file struct {
		Tests []struct {
			Alerts []alertTest `yaml:"alert_rule_test"`
		}
	}
	seen := map[string]bool{}
	for _, f := range decodeAll[file](t, "*.yml") {
		for _, scenario := range f.Tests {
			for _, test := range scenario.Alerts {
				if len(test.Expected) == 0 {
					seen[test.Alertname+" silent"] = true
				}
				for _, alert := range test.Expected {
					seen[test.Alertname+" "+alert.Labels["severity"]] = true
					seen[test.Alertname+" firing"] = true
				}
			}
		}
	}
	for _, r := range alerts(t) {
		for _, state := range []string{"silent", cmp.Or(r.Labels["severity"], "firing")} {
			if !seen[r.Alert+" "+state] {
				t.Errorf("no test shows %s %s", r.Alert, state)
			}
		}
	}
}

func TestEveryAlertLinksToItsRunbookSection(t *testing.T) {
	runbook := read(t, "../../docs/runbook.md")
	for _, r := range alerts(t) {
		if got, want := r.Annotations["runbook_url"], runbookURL+"#"+strings.ToLower(r.Alert); got != want {
			t.Errorf("%s links to %q, want %q", r.Alert, got, want)
		}
		_, section, _ := strings.Cut(runbook, "\n### "+r.Alert+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		paragraphs := strings.Split(strings.TrimSpace(section), "\n\n")
		if !strings.HasPrefix(paragraphs[0], "**First:** ") || !strings.HasPrefix(paragraphs[len(paragraphs)-1], "**Fixed:** ") {
			t.Errorf("the runbook has no section %s that opens with what to do first and ends with when it is fixed", r.Alert)
		}
	}
}
