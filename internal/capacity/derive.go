package capacity

import (
	"context"
	"fmt"
	"strings"
)

// derivedPortQueries work from the exporter's own series, and need no rules. Finding the ports that count
// is costly, so the definitions are evaluated for every port, and the result is narrowed once at the end.
func derivedPortQueries(ports *linkKind, request Request) *queries {
	var read reader
	read = func(d *definition) string {
		if d == ports.base || d == ports.known {
			return "(ib_expected_rate_bytes_per_second > bool 0)"
		}
		return "(" + d.promql(read) + ")"
	}
	counted := func(expression string) string {
		return fmt.Sprintf("(%s) * on (%s) group_left (node, network, rail) topk by (%[2]s) (1, %s)",
			expression, portKeys, request.Selector.filter(inline(ports.known)))
	}
	by := append([]string{measureLabel}, request.By...)
	measures := ports.perLink(read).tagged(func(expression string) string { return expression })
	return &queries{
		sums:   fmt.Sprintf("sum by (%s) (%s)", strings.Join(by, ", "), counted(measures)),
		losses: lossQuery(append(portLabels(), request.By...), counted(read(ports.lost))),
		seen:   derivedPortsSeen,
	}
}

// derivedPortsSeen leaves out the ports of unknown condition, as the definition of the counted ports does.
func derivedPortsSeen(matcher string) string {
	return fmt.Sprintf(`ib_expected_rate_bytes_per_second{%s}
and on (cluster, job, instance, device) (
  ib_rate_bytes_per_second{%[1]s} or ib_problem{%[1]s, problem=~"device_(missing|failed)"} == 1
)
unless (ib_state_id{%[1]s} < 4 and on (cluster, instance) ib_boot_grace{%[1]s} == 1)`, matcher)
}

// derivedCablesSeen leaves out the cables whose rate no recent sweep knows, as the definition of their ends does.
func derivedCablesSeen(matcher string) string {
	return fmt.Sprintf("ib_fabric_link_info{%s} and on (%s) ib_fabric_rate_bytes_per_second %s",
		matcher, endKeys, inRecentSweep)
}

// unrecorded counts the steps of a day before the first that the rules recorded.
// Data that is missing after that step is a gap, and is not derived.
func (b *sectionBuilder) unrecorded(ctx context.Context, server *Server, day grid) (steps int, err error) {
	if b.recorded == nil {
		return day.len(), nil
	}
	streams, err := server.sample(ctx, b.presence, day)
	if err != nil {
		return 0, err
	}
	steps = day.len()
	for _, s := range streams {
		if len(s.points) > 0 {
			steps = min(steps, s.points[0].step)
		}
	}
	return steps, nil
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
	b.doneDeriving = steps < day.len()
	if steps == 0 {
		return results{}, nil
	}
	end := day.end(steps - 1)
	found, err := b.derived.run(ctx, server, grid{Range{day.From, end}, day.step})
	if err == nil {
		b.derivedTo = end
		return found, nil
	}
	if b.recorded == nil {
		return results{}, fmt.Errorf("the recording rules of alerts/capacity.yml are missing from %s, "+
			"and it could not work the figures out without them. "+
			"Add that file to rule_files and reload Prometheus; "+
			"for the time before, backfill as docs/tasks/capacity.md shows, or try a shorter --since and a longer --step. "+
			"The query failed with: %w", server.name, err)
	}
	b.doneDeriving = true
	server.warn([]string{"the time before it recorded alerts/capacity.yml has gaps: " + err.Error()})
	return results{}, nil
}
