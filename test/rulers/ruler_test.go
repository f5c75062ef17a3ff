package rulers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/template"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

// epoch is when virtual time begins, as in promtool.
var epoch = time.Unix(0, 0).UTC()

var promqlParser = parser.NewParser(parser.Options{})

// ruler evaluates rules as Prometheus does, but can keep their results back as other rulers do.
type ruler struct {
	t      testing.TB
	store  *store
	engine *promql.Engine
	rules  []*rule
	// firings has every time that an alert has fired, in the order in which they began.
	firings []*firing
}

type rule struct {
	rulefile.Rule
	every time.Duration
	// delay is how long a result takes to reach the store.
	delay   time.Duration
	results writer
	// active has the pending and the firing alerts, by their labels.
	active map[string]*firing
}

// firing is one alert, from when its expression first gave it until it no longer did.
type firing struct {
	rule   *rule
	labels labels.Labels
	// fired is zero while it is pending, and resolved until then.
	pending, fired, resolved time.Time
	// latest is the sample from which its annotations are made.
	latest promql.Sample
}

// newRuler gives each rule the interval of its group, and no delay. step is the default interval of subqueries.
func newRuler(t testing.TB, groups []rulefile.Group, step time.Duration) *ruler {
	r := &ruler{t: t, store: newStore(), engine: promql.NewEngine(promql.EngineOpts{
		MaxSamples:               50_000_000,
		Timeout:                  time.Hour,
		NoStepSubqueryIntervalFn: func(int64) int64 { return step.Milliseconds() },
		EnableAtModifier:         true,
		EnableNegativeOffset:     true,
		Parser:                   promqlParser,
	})}
	for _, group := range groups {
		for _, each := range group.Rules {
			r.rules = append(r.rules, &rule{Rule: each, every: group.Every(), results: writer{store: r.store}})
		}
	}
	return r
}

func (r *ruler) query(ctx context.Context, expression string, at time.Time) (promql.Vector, error) {
	query, err := r.engine.NewInstantQuery(ctx, r.store, nil, expression, at)
	if err != nil {
		return nil, err
	}
	defer query.Close()
	answer := query.Exec(ctx)
	if scalar, isScalar := answer.Value.(promql.Scalar); isScalar {
		return promql.Vector{{T: scalar.T, F: scalar.V}}, nil
	}
	vector, err := answer.Vector()
	return slices.Clone(vector), err
}

// evaluate runs the rules that are due, in order. Any error fails the test.
func (r *ruler) evaluate(now time.Time) {
	r.t.Helper()
	for _, rule := range r.rules {
		rule.results.flush(now)
	}
	for _, rule := range r.rules {
		if now.Sub(epoch)%rule.every != 0 {
			continue
		}
		samples, err := r.run(rule, now)
		if err != nil {
			r.t.Fatalf("%s at %s: %v", rule.Name(), now.Sub(epoch), err)
		}
		rule.results.send(now, samples, rule.delay)
		rule.results.flush(now)
	}
}

// run gives the samples that a rule records. Those of an alert are its ALERTS.
func (r *ruler) run(rule *rule, now time.Time) (promql.Vector, error) {
	found, err := r.query(r.t.Context(), rule.Expr, now)
	if err != nil {
		return nil, err
	}
	labelled := make(promql.Vector, len(found))
	for i, sample := range found {
		builder := labels.NewBuilder(sample.Metric).Set(model.MetricNameLabel, rule.Record)
		for name, text := range rule.Labels {
			if rule.Alert != "" {
				text = r.expand(text, sample, now)
			}
			builder.Set(name, text)
		}
		if rule.Alert != "" {
			builder.Set(labels.AlertName, rule.Alert)
		}
		labelled[i] = promql.Sample{Metric: builder.Labels(), F: sample.F}
	}
	if labelled.ContainsSameLabelset() {
		return nil, fmt.Errorf("two results have the same labels: %s", labelled)
	}
	if rule.Alert == "" {
		return labelled, nil
	}
	return r.advanceAlerts(rule, found, labelled, now), nil
}

// advanceAlerts takes an alert's results before and after they got its labels, and returns its ALERTS.
func (r *ruler) advanceAlerts(rule *rule, found, labelled promql.Vector, now time.Time) (states promql.Vector) {
	active := map[string]*firing{}
	for i, sample := range labelled {
		key := sample.Metric.String()
		alert := rule.active[key]
		if alert == nil {
			alert = &firing{rule: rule, labels: sample.Metric, pending: now}
		}
		alert.latest = found[i]
		if alert.fired.IsZero() && now.Sub(alert.pending) >= time.Duration(rule.For) {
			alert.fired = now
			r.firings = append(r.firings, alert)
		}
		active[key] = alert
		states = append(states, alert.state())
	}
	for key, alert := range rule.active {
		if active[key] == nil {
			alert.resolved = now
		}
	}
	rule.active = active
	return states
}

func (f *firing) state() promql.Sample {
	state := "firing"
	if f.fired.IsZero() {
		state = "pending"
	}
	metric := labels.NewBuilder(f.labels).Set(model.MetricNameLabel, "ALERTS").Set("alertstate", state)
	return promql.Sample{Metric: metric.Labels(), F: 1}
}

// notice is a firing alert as Alertmanager is told of it.
type notice struct{ Labels, Annotations map[string]string }

// notices lists the alerts of a name that fired at the last evaluation, which was now.
func (r *ruler) notices(alert string, now time.Time) (all []notice) {
	for _, rule := range r.rules {
		if rule.Alert != alert {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(rule.active)) {
			if f := rule.active[key]; !f.fired.IsZero() {
				all = append(all, notice{f.labels.Map(), r.annotations(f, now)})
			}
		}
	}
	return all
}

func (r *ruler) annotations(f *firing, now time.Time) map[string]string {
	texts := map[string]string{}
	for name, text := range f.rule.Annotations {
		texts[name] = r.expand(text, f.latest, now)
	}
	return texts
}

func (r *ruler) expand(text string, sample promql.Sample, now time.Time) string {
	r.t.Helper()
	const variables = "{{$labels := .Labels}}{{$externalLabels := .ExternalLabels}}" +
		"{{$externalURL := .ExternalURL}}{{$value := .Value}}"
	data := template.AlertTemplateData(sample.Metric.Map(), nil, "", sample)
	at := model.TimeFromUnixNano(now.UnixNano())
	expanded, err := template.NewTemplateExpander(r.t.Context(), variables+text, "", data, at, r.query, nil, nil).Expand()
	harness.Must(r.t, err)
	return expanded
}
