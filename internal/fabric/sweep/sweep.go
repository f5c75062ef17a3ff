package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// Sweep reads each subnet that the chosen ports reach, once, from the first that works.
// It may return both subnets and an error, about the ports that failed.
func (a Access) Sweep(ctx context.Context, h *host.Host, chosen []host.PortID, counters bool) ([]*graph.Subnet, error) {
	origins, failures := originsOf(h, chosen)
	extent := topology
	if counters {
		extent = topologyAndCounters
	}
	var walks []*walk
	for _, origin := range origins {
		if slices.ContainsFunc(walks, func(w *walk) bool { return w.reached(origin) }) {
			continue
		}
		next, err := a.discover(ctx, origin.sendPorts, extent)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", origin.port, err))
			continue
		}
		walks = merge(walks, next)
	}
	if len(chosen) == 0 && len(walks) > 0 { // Access is often granted to one port alone.
		failures = slices.DeleteFunc(failures, func(err error) bool {
			return errors.Is(err, mad.ErrNoAccess) || errors.Is(err, mad.ErrNoManagement)
		})
	}
	subnets := make([]*graph.Subnet, len(walks))
	for i, w := range walks {
		subnet := w.subnet // A copy, which lets go of the walk.
		subnets[i] = &subnet
	}
	graph.MarkNamesakes(subnets)
	return subnets, errors.Join(failures...)
}

// reached reports whether the walk has crossed every cable of an origin.
func (w *walk) reached(o origin) bool {
	n := w.nodes[o.node]
	uncrossed := func(id host.PortID) bool { return id.Number >= len(n.Ports) || n.Ports[id.Number].Far == nil }
	return n != nil && !slices.ContainsFunc(o.directed(), uncrossed)
}

// merge adds a walk to the list. Two partial walks of one subnet can overlap although
// neither reached the other's origin. The one that saw more nodes is kept.
func merge(walks []*walk, next *walk) []*walk {
	for _, earlier := range walks {
		if earlier.overlaps(next) && len(earlier.nodes) >= len(next.nodes) {
			return walks
		}
	}
	return append(slices.DeleteFunc(walks, next.overlaps), next)
}

// overlaps reports whether two walks are of one subnet. For an adapter it
// compares ports, since these may be on different subnets.
func (w *walk) overlaps(other *walk) bool {
	for guid, n := range w.nodes {
		twin := other.nodes[guid]
		if twin == nil {
			continue
		}
		if n.Role == graph.RoleSwitch {
			return true
		}
		for i := range min(len(n.Ports), len(twin.Ports)) {
			if n.Ports[i].Read && twin.Ports[i].Read {
				return true
			}
		}
	}
	return false
}
