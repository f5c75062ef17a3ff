// Package rulefile reads Prometheus's rule files, for the tests that inspect, replay or hurry the shipped rules.
package rulefile

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// EvaluationInterval is that of the shipped Prometheus configs. It applies to a group that sets none.
const EvaluationInterval = 30 * time.Second

// Rule records a series or raises an alert.
type Rule struct {
	Record string         `yaml:"record,omitempty"`
	Alert  string         `yaml:"alert,omitempty"`
	Expr   string         `yaml:"expr"`
	For    model.Duration `yaml:"for,omitempty"`
	// KeepFiringFor is unknown to Debian's vmalert, which refuses the whole file.
	KeepFiringFor model.Duration    `yaml:"keep_firing_for,omitempty"`
	Labels        map[string]string `yaml:"labels,omitempty"`
	Annotations   map[string]string `yaml:"annotations,omitempty"`
}

// Name is that of the series or of the alert.
func (r Rule) Name() string { return cmp.Or(r.Record, r.Alert) }

// Group is rules that are evaluated together.
type Group struct {
	Name     string         `yaml:"name"`
	Interval model.Duration `yaml:"interval,omitempty"`
	Rules    []Rule         `yaml:"rules"`
	// File is the name of its file, without the folder.
	File string `yaml:"-"`
}

// Every is the time between the group's evaluations.
func (g Group) Every() time.Duration { return cmp.Or(time.Duration(g.Interval), EvaluationInterval) }

type file struct {
	Groups []Group `yaml:"groups"`
}

// Read gives the groups of the files that the patterns match. It fails on a key that Rule or Group lacks.
func Read(t testing.TB, patterns ...string) (groups []Group) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			groups = append(groups, readFile(t, path)...)
		}
	}
	return groups
}

func readFile(t testing.TB, path string) []Group {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	var decoded file
	if err := decoder.Decode(&decoded); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for i := range decoded.Groups {
		decoded.Groups[i].File = filepath.Base(path)
	}
	return decoded.Groups
}

// Shipped gives the groups of alerts/.
func Shipped(t testing.TB) []Group {
	t.Helper()
	return Read(t, filepath.Join(harness.Root(t), "alerts/*.yml"))
}

// Rules lists the rules of all groups.
func Rules(groups []Group) (rules []Rule) {
	for _, group := range groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// Write saves groups as one file, and returns its path.
func Write(t testing.TB, groups []Group) string {
	t.Helper()
	content, err := yaml.Marshal(file{groups})
	harness.Must(t, err)
	path := filepath.Join(t.TempDir(), "rules.yml")
	harness.Must(t, os.WriteFile(path, content, 0o644))
	return path
}
