//go:build stack

package stack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

type capacityRule struct {
	Record string            `yaml:"record"`
	Expr   string            `yaml:"expr"`
	Labels map[string]string `yaml:"labels,omitempty"`
}

type capacityRuleGroup struct {
	Name     string         `yaml:"name"`
	Interval string         `yaml:"interval"`
	Rules    []capacityRule `yaml:"rules"`
}

type capacityRuleFile struct {
	Groups []capacityRuleGroup `yaml:"groups"`
}

// capacityPasses is how often docs/tasks/capacity.md tells users to run a backfill.
const capacityPasses = 3

// backfillCapacity gives each pass the shipped rules, unchanged, whose inputs are ready. That takes half the time of
// passing them all each time. The file keeps its path, as a user's does: promtool takes the moments at which it
// evaluates a group from a hash of that path.
func backfillCapacity(t *testing.T, storage string, from, to time.Time) {
	var all capacityRuleFile
	harness.Must(t, yaml.Unmarshal([]byte(readFile(t, shipped(t, "alerts/capacity.yml")[0])), &all))
	var files [capacityPasses]capacityRuleFile
	passOf := map[string]int{}
	for _, group := range all.Groups {
		var rules [capacityPasses][]capacityRule
		for _, rule := range group.Rules {
			pass := 0
			for input, earlier := range passOf {
				if strings.Contains(rule.Expr, input) {
					pass = max(pass, earlier+1)
				}
			}
			if pass >= capacityPasses {
				t.Fatalf("%s needs more than %d passes", rule.Record, capacityPasses)
			}
			passOf[rule.Record], rules[pass] = pass, append(rules[pass], rule)
		}
		for pass := range files {
			files[pass].Groups = append(files[pass].Groups, capacityRuleGroup{group.Name, group.Interval, rules[pass]})
		}
	}
	path := filepath.Join(t.TempDir(), "capacity.yml")
	for _, file := range files {
		content, err := yaml.Marshal(file)
		harness.Must(t, err)
		harness.Must(t, os.WriteFile(path, content, 0o644))
		backfillRules(t, storage, from, to, path)
	}
}
