package capacity

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/alerts"
)

// definitions gives each series of alerts/capacity.yml as PromQL over the
// exporter's own series. They serve for the time before the rules first ran.
type definitions map[string]string

// Each rule on hosts multiplies by portsRule, which is costly. So definitions
// read anyPort in its place, and hostQueries multiplies once, at the end.
const (
	portsRule = "port:ib_ports:sum"
	anyPort   = "(ib_expected_rate_bytes_per_second > bool 0)"
)

var recordedName = regexp.MustCompile(`\w+:ib_\w+:sum`)

// loadDefinitions relies on each rule reading only the rules above it, by bare name.
func loadDefinitions() (definitions, error) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Record, Expr string
				Labels       map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(alerts.Capacity()), &file); err != nil {
		return nil, fmt.Errorf("alerts/capacity.yml: %w", err)
	}
	d := definitions{}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			expression := recordedName.ReplaceAllStringFunc(rule.Expr, d.inline)
			for label, value := range rule.Labels {
				expression = withLabel(expression, label, value)
			}
			if earlier, ok := d[rule.Record]; ok {
				expression = earlier + " or " + expression
			}
			d[rule.Record] = "(" + expression + ")"
		}
	}
	return d, nil
}

func (d definitions) inline(name string) string {
	if name == portsRule {
		return anyPort
	}
	return cmp.Or(d[name], name)
}

func (d definitions) hostQueries(request Request) *queries {
	counted := func(expression string) string {
		return fmt.Sprintf("(%s) * on (job, instance, device, port) group_left (node, network, rail) %s",
			expression, request.Selector.filter(d[portsRule]))
	}
	measures := perPort(d.inline).tagged(func(expression string) string { return expression })
	return &queries{
		fmt.Sprintf("sum by (%s) (%s)", strings.Join(append([]string{measureLabel}, request.By...), ", "), counted(measures)),
		lossQuery("port", portLabels, func(name string) string { return counted(d[name]) }),
	}
}

func withLabel(expression, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, expression, label, value)
}

// unrecorded is the steps of a day before the first that the rules recorded.
// From that step on, a hole is a gap.
func (b *sectionBuilder) unrecorded(ctx context.Context, server *Server, day grid) (steps int, err error) {
	if b.recorded == nil {
		return day.len(), nil
	}
	streams, err := server.sample(ctx, b.presence, day)
	steps = day.len()
	for _, s := range streams {
		if len(s.points) > 0 {
			steps = min(steps, s.points[0].step)
		}
	}
	return steps, err
}

// derive reads the unrecorded start of a day. That is much more work for the
// server, and its failure must not cost a report that has recorded data.
func (b *sectionBuilder) derive(ctx context.Context, server *Server, day grid) (results, error) {
	if b.derived == nil {
		return results{}, nil
	}
	steps, err := b.unrecorded(ctx, server, day)
	if err != nil {
		return results{}, err
	}
	var found results
	if steps > 0 {
		found, err = b.derived.run(ctx, server, grid{Range{day.From, day.end(steps - 1)}, day.step})
	}
	if err != nil || steps < day.len() {
		b.derived = nil
	}
	switch {
	case err == nil:
		return found, nil
	case b.recorded == nil:
		return results{}, fmt.Errorf("%w; it has not recorded alerts/capacity.yml, which makes the queries cheap", err)
	default:
		server.warn([]string{"the time before it recorded alerts/capacity.yml has gaps: " + err.Error()})
		return results{}, nil
	}
}
