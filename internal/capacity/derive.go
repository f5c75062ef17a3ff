package capacity

import (
	"context"
	"fmt"
	"strings"
)

// derivedPortQueries need no rules. Finding the ports that count is costly, so
// every port stands in for them in the definitions, and they are applied once, at the end.
func derivedPortQueries(ports *linkKind, request Request) *queries {
	var read reader
	read = func(d *definition) string {
		if d == ports.counted {
			return "(ib_expected_rate_bytes_per_second > bool 0)"
		}
		return "(" + d.promql(read) + ")"
	}
	counted := func(expression string) string {
		return fmt.Sprintf("(%s) * on (%s) group_left (node, network, rail) topk by (%[2]s) (1, %s)",
			expression, portKeys, request.Selector.filter(inline(ports.counted)))
	}
	measures := ports.perLink(read).tagged(func(expression string) string { return expression })
	return &queries{
		sums: fmt.Sprintf("sum by (%s) (%s)", strings.Join(append([]string{measureLabel}, request.By...), ", "),
			counted(measures)),
		losses: lossQuery(append(portLabels(), request.By...), counted(read(ports.lost))),
		seen: func(matcher string) string {
			return fmt.Sprintf(`ib_expected_rate_bytes_per_second{%s} unless (ib_state_id{%[1]s} < 4 and on (cluster, instance) ib_boot_grace{%[1]s} == 1)`, matcher)
		},
	}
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
	if b.derived == nil || b.doneDeriving {
		return results{}, nil
	}
	steps, err := b.unrecorded(ctx, server, day)
	if err != nil {
		return results{}, err
	}
	var found results
	if steps > 0 {
		if found, err = b.derived.run(ctx, server, grid{Range{day.From, day.end(steps - 1)}, day.step}); err == nil {
			b.derivedTo = day.end(steps - 1)
		}
	}
	b.doneDeriving = err != nil || steps < day.len()
	switch {
	case err == nil:
		return found, nil
	case b.recorded == nil:
		return results{}, fmt.Errorf("the recording rules of alerts/capacity.yml are missing from %s, "+
			"and it could not work the figures out "+
			"without them. Add that file to rule_files and reload Prometheus; for the time before, "+
			"backfill as docs/capacity.md shows, "+
			"or try a shorter --since and a longer --step. The query failed with: %w", server.name, err)
	default:
		server.warn([]string{"the time before it recorded alerts/capacity.yml has gaps: " + err.Error()})
		return results{}, nil
	}
}
