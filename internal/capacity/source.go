package capacity

import (
	"context"
	"fmt"
	"slices"
)

// queries are the two of a section: sums gives the measures, and losses the links that fall short.
type queries struct{ sums, losses string }

type results struct{ sums, losses []stream }

func (q *queries) run(ctx context.Context, server *Server, steps grid) (found results, err error) {
	if q == nil {
		return found, nil
	}
	if found.sums, err = server.sample(ctx, q.sums, steps); len(found.sums) > 0 {
		found.losses, err = server.sample(ctx, q.losses, steps)
	}
	return found, err
}

// source says where the figures of one section come from.
type source struct {
	by []string
	// recorded reads the rules' series and derived the exporter's. Each is nil if the server has none.
	recorded, derived *queries
	// presence has a sample wherever the rules ran, whatever the selector.
	presence string
	// identify tells one link of losses from another, and describe names it.
	identify []string
	describe func(labels map[string]string) string
}

func switchSource(ctx context.Context, server *Server, request Request, rules definitions) (source, error) {
	from := source{
		presence: "group(fabric:ib_cables:sum)",
		identify: []string{"cable"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s port %s to %s port %s", l["name"], l["port"], l["neighbor"], l["neighbor_port"])
		},
	}
	ifPresent := func(metric string, series seriesOf) (*queries, error) {
		if labels, err := server.labelsOf(ctx, metric, request.Range); len(labels) == 0 {
			return nil, err
		}
		return &queries{
			recorded("fabric", "cables", series).query(nil),
			lossQuery("cable", "cable, name, port, neighbor, neighbor_port", series),
		}, nil
	}
	var err error
	if from.recorded, err = ifPresent("cable:ib_cables:sum", request.Selector.series); err == nil {
		from.derived, err = ifPresent("ib_fabric_expected_rate_bytes_per_second", func(name string) string {
			return request.Selector.filter(rules.inline(name))
		})
	}
	return from, err
}

const portLabels = "instance, node, network, rail, device, port"

func hostSource(ctx context.Context, server *Server, request Request, rules definitions) (source, error) {
	from := source{
		by:       request.By,
		identify: []string{"instance", "node", "device", "port"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s %s port %s", l["node"], l["device"], l["port"])
		},
	}
	level, unknown, err := cheapestLevel(ctx, server, request)
	if err != nil {
		return from, err
	}
	if level != "" {
		series := request.Selector.series
		from.recorded = &queries{atLevel(level, series).query(request.By), lossQuery("port", portLabels, series)}
		from.presence = "group(" + atLevel(level, Selector{}.series)[links] + ")"
	}
	have, err := server.labelsOf(ctx, "ib_expected_rate_bytes_per_second", request.Range)
	if err != nil {
		return from, err
	}
	if len(have) > 0 {
		if unknown = request.checkLabels(append(have, "network", "node", "rail")); unknown == nil {
			from.derived = rules.hostQueries(request)
		}
	}
	if from.recorded != nil {
		return from, nil
	}
	return from, unknown
}

func atLevel(level string, series seriesOf) expressions {
	if level == "port" {
		return perPort(series)
	}
	return recorded(level, "ports", series)
}

func lossQuery(level, labels string, series seriesOf) string {
	return fmt.Sprintf("max by (%s, loss) (%s)", labels, series(level+":ib_lost_bytes_per_second:sum"))
}

// cheapestLevel finds the level with the fewest series that has every label
// the request names. Only the server knows which labels a level has, since
// targets and remote storage add their own. Without such a level, unknown names
// the label, unless nothing is recorded.
func cheapestLevel(ctx context.Context, server *Server, request Request) (level string, unknown, err error) {
	for _, level := range []string{"rail", "node", "port"} {
		have, err := server.labelsOf(ctx, level+":ib_ports:sum", request.Range)
		if err != nil {
			return "", nil, err
		}
		if len(have) > 0 {
			if unknown = request.checkLabels(have); unknown == nil {
				return level, nil, nil
			}
		}
	}
	return "", unknown, nil
}

func (r Request) checkLabels(have []string) error {
	for _, label := range append(r.Selector.labels(), r.By...) {
		if !slices.Contains(have, label) {
			return fmt.Errorf("no port has the label %q; they have %q", label, have)
		}
	}
	return nil
}
