package synthetic

import (
	"math"
	"regexp"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

type rule struct {
	rulefile.Rule
	interval time.Duration
}

var recordedName = regexp.MustCompile(`\b[a-z]+:ib_\w+:\w+`)

// Replay stores what the shipped rules would have recorded, and the alerts that would
// have fired, over a range that has passed. Since no rule reads its own result,
// each takes one range query, after those that it reads.
func (p *Prometheus) Replay(from, to time.Time) {
	p.t.Helper()
	rules, done := p.shippedRules(), map[string]bool{}
	var record func(name string)
	record = func(name string) {
		if done[name] {
			return
		}
		done[name] = true
		for _, r := range rules {
			if r.Name() == name {
				for _, input := range recordedName.FindAllString(r.Expr, -1) {
					record(input)
				}
				p.Write(slices.Values(p.evaluate(r, from, to)), from, to)
			}
		}
	}
	for _, r := range rules {
		record(r.Name())
	}
}

func (p *Prometheus) shippedRules() (rules []rule) {
	for _, group := range rulefile.Shipped(p.t) {
		for _, r := range group.Rules {
			rules = append(rules, rule{r, group.Every()})
		}
	}
	return rules
}

func (p *Prometheus) evaluate(r rule, from, to time.Time) (all []Series) {
	result, _, _, err := p.API.QueryRange(p.t.Context(), r.Expr, v1.Range{Start: from, End: to, Step: r.interval})
	if err != nil {
		p.t.Fatalf("%s: %v", r.Name(), err)
	}
	for _, stream := range result.(model.Matrix) {
		labels, values := model.LabelSet(stream.Metric), map[int64]float64{}
		for name, value := range r.Labels {
			labels[model.LabelName(name)] = model.LabelValue(value)
		}
		for _, pair := range stream.Values {
			values[pair.Timestamp.Unix()] = float64(pair.Value)
		}
		labels[model.MetricNameLabel] = model.LabelValue(r.Record)
		if r.Alert != "" {
			labels = labels.Merge(model.LabelSet{model.MetricNameLabel: "ALERTS", "alertname": model.LabelValue(r.Alert), "alertstate": "firing"})
		}
		all = append(all, Series{Labels: model.Metric(labels), every: r.interval, Value: func(t time.Time) float64 {
			value, present := values[t.Unix()]
			if _, before := values[t.Add(-time.Duration(r.For).Round(r.interval)).Unix()]; !present || !before {
				return math.NaN()
			}
			if r.Alert != "" {
				return 1
			}
			return value
		}})
	}
	return all
}
