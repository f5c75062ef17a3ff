//go:build stack

package stack

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// A timeline plays scrapes of real exporters to the alert rules in promtool. Each
// case is a cluster of its own, and all have the same node names and addresses.

// moment is what Prometheus finds of a target at one time.
type moment struct {
	// scrape is nil when it fails.
	scrape harness.Metrics
	// labels are the target's, beyond cluster, job and instance.
	labels model.LabelSet
	// gone is true while it is no target at all.
	gone bool
	// born is when its history began.
	born time.Duration
}

type target func(at time.Duration) moment

// firing is an alert that fires once, without a break, from one evaluation to another.
type firing struct {
	// labels tell it from the cluster's others.
	alert, labels string
	from, to      time.Duration
}

type timelineCase struct {
	nodes []target
	want  []firing
}

type timeline struct {
	step, length time.Duration
	cases        map[string]timelineCase
}

type (
	promtoolSeries struct{ Series, Values string }
	promtoolSample struct {
		Labels string
		Value  float64
	}
	promtoolCheck struct {
		Expr     string
		At       string           `yaml:"eval_time"`
		Expected []promtoolSample `yaml:"exp_samples"`
	}
	promtoolTest struct {
		Interval string
		Input    []promtoolSeries `yaml:"input_series"`
		Checks   []promtoolCheck  `yaml:"promql_expr_test"`
	}
	promtoolFile struct {
		Rules    []string `yaml:"rule_files"`
		Interval string   `yaml:"evaluation_interval"`
		Order    []string `yaml:"group_eval_order"`
		Tests    []promtoolTest
	}
)

// reportsOnly matches the rule files on which no alert depends.
var reportsOnly = regexp.MustCompile(`(capacity|dashboards)\.yml$`)

func (l timeline) run(t *testing.T) {
	t.Helper()
	step := model.Duration(l.step).String()
	file, test := promtoolFile{Interval: step, Order: []string{"ib-base", "ib-diskless", "ib-incidents"}}, promtoolTest{Interval: step}
	var rules strings.Builder
	for _, path := range shipped(t, "alerts/*.yml") {
		var parsed capacityRuleFile
		if content := readFile(t, path); !reportsOnly.MatchString(path) {
			harness.Must(t, yaml.Unmarshal([]byte(content), &parsed))
			file.Rules = append(file.Rules, path)
			rules.WriteString(content)
		}
		for _, group := range parsed.Groups {
			if !slices.Contains(file.Order, group.Name) {
				file.Order = append(file.Order, group.Name)
			}
		}
	}
	for cluster, c := range l.cases {
		for i, node := range c.nodes {
			test.Input = append(test.Input, l.series(cluster, fmt.Sprint("n", i+1), node, rules.String())...)
		}
		test.Checks = append(test.Checks, l.checks(cluster, c.want)...)
	}
	file.Tests = []promtoolTest{test}
	content, err := yaml.Marshal(file)
	harness.Must(t, err)
	promtool(t, "test", "rules", writeFile(t, "timeline.yml", string(content)))
}

// series leaves out the metrics that no rule names.
func (l timeline) series(cluster, name string, node target, rules string) (all []promtoolSeries) {
	steps, values, named := int(l.length/l.step)+1, map[string][]string{}, map[model.LabelValue]bool{}
	for step := range steps {
		m := node(time.Duration(step) * l.step)
		up := &model.Sample{Metric: model.Metric{model.MetricNameLabel: "up"}, Value: model.SampleValue(min(len(m.scrape), 1))}
		for _, sample := range append(slices.Clone(m.scrape), up) {
			metric := sample.Metric[model.MetricNameLabel]
			if _, checked := named[metric]; !checked {
				named[metric] = strings.Contains(rules, string(metric))
			}
			if m.gone || !named[metric] {
				continue
			}
			labels := model.LabelSet(sample.Metric).Merge(m.labels)
			labels["cluster"], labels["job"], labels["instance"] = model.LabelValue(cluster), "ib", model.LabelValue(name+":19315")
			if metric == "ib_node_info" {
				labels["node"] = model.LabelValue(name)
			}
			key := model.Metric(labels).String()
			if values[key] == nil {
				values[key] = slices.Repeat([]string{"stale"}, steps)
			}
			values[key][step] = sample.Value.String()
			if metric == "ib_history_age_seconds" {
				values[key][step] = fmt.Sprint((time.Duration(step)*l.step - m.born).Seconds())
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		all = append(all, promtoolSeries{key, strings.Join(values[key], " ")})
	}
	return all
}

func (l timeline) checks(cluster string, want []firing) []promtoolCheck {
	at, whole := model.Duration(l.length).String(), model.Duration(l.length+l.step).String()
	counts, all := map[string]float64{}, fmt.Sprintf(`cluster=%q, alertstate="firing"`, cluster)
	var checks []promtoolCheck
	for _, f := range want {
		counts[f.alert]++
		alert := fmt.Sprintf(`ALERTS{%s, alertname=%q, %s}`, all, f.alert, f.labels)
		minutes := fmt.Sprintf("(max(timestamp(%s)) / 60)[%s:%s]", alert, whole, model.Duration(l.step))
		checks = append(checks,
			promtoolCheck{"min_over_time(" + minutes + ")", at, []promtoolSample{{"{}", f.from.Minutes()}}},
			promtoolCheck{"max_over_time(" + minutes + ")", at, []promtoolSample{{"{}", f.to.Minutes()}}},
			promtoolCheck{"count_over_time(" + minutes + ")", at, []promtoolSample{{"{}", float64((f.to-f.from)/l.step + 1)}}})
	}
	distinct := promtoolCheck{Expr: fmt.Sprintf("count by (alertname) (count_over_time(ALERTS{%s}[%s]))", all, whole), At: at}
	for alert, count := range counts {
		distinct.Expected = append(distinct.Expected, promtoolSample{fmt.Sprintf("{alertname=%q}", alert), count})
	}
	return append(checks, distinct)
}

func minutes(count float64) time.Duration { return time.Duration(count * float64(time.Minute)) }

func serving(scrape harness.Metrics) target {
	return func(time.Duration) moment { return moment{scrape: scrape} }
}

// from is another scrape from a minute on. A nil one fails.
func (n target) from(minute float64, scrape harness.Metrics) target {
	return n.changed(minute, func(m *moment, _ time.Duration) { m.scrape = scrape })
}

// afresh is another scrape from a minute on, of a node that has then lost its history.
func (n target) afresh(minute float64, scrape harness.Metrics) target {
	return n.from(minute, scrape).changed(minute, func(m *moment, _ time.Duration) { m.born = minutes(minute) })
}

func (n target) changed(minute float64, change func(m *moment, at time.Duration)) target {
	return func(at time.Duration) moment {
		m := n(at)
		if at >= minutes(minute) {
			change(&m, at)
		}
		return m
	}
}

// with adds series in the text format to a scrape, in place of those with the same labels.
func with(t *testing.T, scrape harness.Metrics, lines ...string) harness.Metrics {
	t.Helper()
	added, err := harness.ParseMetrics(strings.Join(lines, "\n") + "\n")
	harness.Must(t, err)
	return append(slices.DeleteFunc(slices.Clone(scrape), func(old *model.Sample) bool {
		return slices.ContainsFunc(added, func(sample *model.Sample) bool { return sample.Metric.Equal(old.Metric) })
	}), added...)
}
