package capacity

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// queries are those of a section: sums gives the measures, and losses the links that fall short.
type queries struct {
	sums, losses string
	// seen gives a series for each link whose condition is known, among those that
	// a matcher selects. It is nil if the server keeps no such series.
	seen func(matcher string) string
}

type results struct{ sums, losses []stream }

// drop removes the unwanted points, and the streams that then have none.
func (r *results) drop(unwanted func(point) bool) {
	rest := func(streams []stream) []stream {
		for i := range streams {
			streams[i].points = slices.DeleteFunc(streams[i].points, unwanted)
		}
		return slices.DeleteFunc(streams, func(s stream) bool { return len(s.points) == 0 })
	}
	r.sums, r.losses = rest(r.sums), rest(r.losses)
}

func (q *queries) run(ctx context.Context, server *Server, steps grid) (found results, err error) {
	if q == nil {
		return found, nil
	}
	found.sums, err = server.sample(ctx, q.sums, steps)
	if err != nil || len(found.sums) == 0 {
		return found, err
	}
	found.losses, err = server.sample(ctx, q.losses, steps)
	return found, err
}

// source says where the figures of one section come from.
type source struct {
	by []string
	// recorded reads the rules' series and derived the exporter's. Each is nil if the server has none.
	recorded, derived *queries
	// presence has a sample wherever the rules ran, whatever the selector.
	presence string
	// owner is the label by which seen selects links.
	owner string
	// identify tells one link from another, and describe names it.
	identify []string
	describe func(labels map[string]string) string
}

// clusterLabel tells apart the clusters that share a server. Targets need not have it.
const clusterLabel = "cluster"

func switchSource(ctx context.Context, server *Server, request Request) (source, error) {
	cables := switchCables()
	from := source{
		by:       switchGroups(request.By),
		presence: "group(" + cables.sumName("fabric", links) + ")",
		owner:    "cable",
		identify: []string{clusterLabel, "cable"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s port %s to %s port %s", l["name"], l["port"], l["neighbor"], l["neighbor_port"])
		},
	}
	lossLabels := []string{clusterLabel, "cable", "name", "port", "neighbor", "neighbor_port"}
	hasRecorded, err := server.has(ctx, cables.counted.name, request.Range)
	if err != nil {
		return from, err
	}
	if hasRecorded {
		from.recorded = &queries{
			sums:   cables.sums("fabric", request.Selector).query(from.by),
			losses: lossQuery(lossLabels, request.Selector.series(cables.lost.name)),
			seen:   matching(cables.counted.name),
		}
	}
	hasRaw, err := server.has(ctx, "ib_fabric_expected_rate_bytes_per_second", request.Range)
	if err != nil {
		return from, err
	}
	if hasRaw {
		read := func(d *definition) string { return request.Selector.filter(inline(d)) }
		from.derived = &queries{
			sums:   cables.perLink(read).query(from.by),
			losses: lossQuery(lossLabels, read(cables.lost)),
			seen:   derivedCablesSeen,
		}
	}
	return from, nil
}

// switchGroups is the labels of by that cables have.
func switchGroups(by []string) []string {
	if slices.Contains(by, clusterLabel) {
		return []string{clusterLabel}
	}
	return nil
}

func portLabels() []string {
	return []string{clusterLabel, "instance", "node", "network", "rail", "device", "port"}
}

func hostSource(ctx context.Context, server *Server, request Request) (source, error) {
	ports := hostPorts()
	from := source{
		by:       request.By,
		owner:    "instance",
		identify: []string{clusterLabel, "instance", "device", "port"},
		describe: func(l map[string]string) string {
			return fmt.Sprintf("%s %s port %s", l["node"], l["device"], l["port"])
		},
	}
	level, unknown, err := cheapestLevel(ctx, server, request)
	if err != nil {
		return from, err
	}
	if level != "" {
		sums := ports.sums(level, request.Selector)
		if level == "port" {
			sums = ports.perLink(func(d *definition) string { return request.Selector.series(d.name) })
		}
		from.recorded = &queries{
			sums:   sums.query(request.By),
			losses: lossQuery(append(portLabels(), request.By...), request.Selector.series(ports.lost.name)),
		}
		hasPorts, err := server.has(ctx, ports.counted.name, request.Range)
		if err != nil {
			return from, err
		}
		if hasPorts {
			from.recorded.seen = matching(ports.counted.name)
		}
		from.presence = "group(" + ports.sumName(level, links) + ")"
	}
	raw, err := server.labelsOf(ctx, "ib_expected_rate_bytes_per_second", request.Range)
	if err != nil {
		return from, err
	}
	if len(raw) > 0 {
		unknown = request.checkLabels(append(raw, "network", "node", "rail"))
		if unknown == nil {
			from.derived = derivedPortQueries(ports, request)
		}
	}
	if from.recorded != nil {
		return from, nil
	}
	return from, unknown
}

func matching(metric string) func(string) string {
	return func(matcher string) string { return metric + "{" + matcher + "}" }
}

func lossQuery(labels []string, losses string) string {
	return fmt.Sprintf("max by (%s, loss) (%s)", strings.Join(labels, ", "), losses)
}

// cheapestLevel finds the level with the fewest series that has every label
// the request names. Only the server knows which labels a level has, since
// targets and remote storage add their own. If the server has recorded series but no level
// has all those labels, unknown says which label is lacking.
func cheapestLevel(ctx context.Context, server *Server, request Request) (level string, unknown, err error) {
	for _, level := range []string{"rail", "node", "port"} {
		have, err := server.labelsOf(ctx, level+":ib_ports:sum", request.Range)
		if err != nil {
			return "", nil, err
		}
		needsCluster := slices.Contains(have, clusterLabel) && slices.Contains(request.labels(), clusterLabel)
		if level == "rail" && needsCluster {
			// Sums by rail that the rules of 0.1.0 stored have no cluster, so they cannot answer.
			older, err := server.labelsOf(ctx, `rail:ib_ports:sum{cluster=""}`, request.Range)
			if err != nil {
				return "", nil, err
			}
			if len(older) > 0 {
				have = older
			}
		}
		if len(have) > 0 {
			unknown = request.checkLabels(have)
			if unknown == nil {
				return level, nil, nil
			}
		}
	}
	return "", unknown, nil
}

func (r Request) labels() []string { return append(r.Selector.labels(), r.By...) }

func (r Request) checkLabels(have []string) error {
	for _, label := range r.labels() {
		if !slices.Contains(have, label) {
			return fmt.Errorf("no port has the label %q; they have %q", label, have)
		}
	}
	return nil
}
