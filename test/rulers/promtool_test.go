package rulers

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

// testFile is a file of `promtool test rules`. A key that is not here is refused, so none can be ignored.
type testFile struct {
	RuleFiles []string       `yaml:"rule_files"`
	Step      model.Duration `yaml:"evaluation_interval"`
	Order     []string       `yaml:"group_eval_order"`
	Tests     []scenario
}

type scenario struct {
	Name     string
	Interval model.Duration
	Input    []struct{ Series, Values string } `yaml:"input_series"`
	Alerts   []alertCheck                      `yaml:"alert_rule_test"`
	Queries  []queryCheck                      `yaml:"promql_expr_test"`

	// These are its file's.
	groups []rulefile.Group
	step   time.Duration
}

type alertCheck struct {
	At        model.Duration `yaml:"eval_time"`
	Alertname string
	Want      []struct {
		Labels      map[string]string `yaml:"exp_labels"`
		Annotations map[string]string `yaml:"exp_annotations"`
	} `yaml:"exp_alerts"`
}

type queryCheck struct {
	At   model.Duration `yaml:"eval_time"`
	Expr string
	Want []struct {
		Labels string
		Value  float64
	} `yaml:"exp_samples"`
}

// eachScenario runs a subtest for each scenario of alerts/tests.
func eachScenario(t *testing.T, test func(*testing.T, scenario)) {
	paths, err := filepath.Glob(filepath.Join(harness.Root(t), "alerts/tests/*.yml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no rule tests: %v", err)
	}
	for _, path := range paths {
		for _, s := range readScenarios(t, path) {
			t.Run(filepath.Base(path)+"/"+s.Name, func(t *testing.T) {
				t.Parallel()
				test(t, s)
			})
		}
	}
}

func readScenarios(t *testing.T, path string) []scenario {
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	var file testFile
	if err := decoder.Decode(&file); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	var groups []rulefile.Group
	for _, pattern := range file.RuleFiles {
		groups = append(groups, rulefile.Read(t, filepath.Join(filepath.Dir(path), pattern))...)
	}
	slices.SortStableFunc(groups, func(a, b rulefile.Group) int {
		return cmp.Compare(slices.Index(file.Order, a.Name), slices.Index(file.Order, b.Name))
	})
	for i := range file.Tests {
		file.Tests[i].groups = groups
		file.Tests[i].step = cmp.Or(time.Duration(file.Step), time.Minute)
	}
	return file.Tests
}

// length is the time of the last check.
func (s scenario) length() time.Duration {
	var last model.Duration
	for _, check := range s.Alerts {
		last = max(last, check.At)
	}
	for _, check := range s.Queries {
		last = max(last, check.At)
	}
	return time.Duration(last)
}

// newRuler has the scenario's input in its store. Like promtool, it evaluates every group at each step.
func (s scenario) newRuler(t *testing.T) *ruler {
	r := newRuler(t, s.groups, s.step)
	for _, rule := range r.rules {
		rule.every = s.step
	}
	interval := cmp.Or(time.Duration(s.Interval), s.step)
	for _, input := range s.Input {
		metric, values, err := promqlParser.ParseSeriesDesc(input.Series + " " + input.Values)
		harness.Must(t, err)
		series := r.store.series(metric.WithoutEmpty())
		for i, sample := range values {
			if !sample.Omitted {
				add(series, epoch.Add(time.Duration(i)*interval), sample.Value)
			}
		}
	}
	return r
}

func TestRulesPassTheirUnitTests(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		r := s.newRuler(t)
		for elapsed := time.Duration(0); elapsed <= s.length(); elapsed += s.step {
			r.evaluate(epoch.Add(elapsed))
			for _, check := range s.Alerts {
				if time.Duration(check.At).Truncate(s.step) == elapsed {
					check.compare(t, r.notices(check.Alertname, epoch.Add(elapsed)))
				}
			}
		}
		for _, check := range s.Queries {
			check.run(t, r)
		}
	})
}

func (c alertCheck) compare(t *testing.T, got []notice) {
	var want []notice
	for _, alert := range c.Want {
		named := labels.NewBuilder(labels.FromMap(alert.Labels)).Set(labels.AlertName, c.Alertname)
		want = append(want, notice{named.Labels().Map(), alert.Annotations})
	}
	inAnyOrder := cmpopts.SortSlices(func(a, b notice) int {
		return labels.Compare(labels.FromMap(a.Labels), labels.FromMap(b.Labels))
	})
	if diff := gocmp.Diff(want, got, inAnyOrder); diff != "" {
		t.Errorf("%s at %s (-want +got):\n%s", c.Alertname, c.At, diff)
	}
}

func (c queryCheck) run(t *testing.T, r *ruler) {
	want := map[string]float64{}
	for _, sample := range c.Want {
		metric, err := promqlParser.ParseMetric(sample.Labels)
		harness.Must(t, err)
		want[metric.String()] = sample.Value
	}
	samples, err := r.query(t.Context(), c.Expr, epoch.Add(time.Duration(c.At)))
	harness.Must(t, err)
	got := map[string]float64{}
	for _, sample := range samples {
		got[sample.Metric.String()] = sample.F
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s at %s (-want +got):\n%s", c.Expr, c.At, diff)
	}
}
