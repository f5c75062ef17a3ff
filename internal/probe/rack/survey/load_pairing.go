package survey

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
)

// loadable lists, by rail, the ports that passed data in the survey and whose exporters allow a burn-in.
func (r *run) loadable(record *rack.BurnIn) map[string][]int {
	rails := map[string][]int{}
	verdicts := r.rack.Judge().Ports
	for port, p := range r.rack.Ports {
		passedData := verdicts[port].Best.Bandwidth() > 0 && verdicts[port].Status != rack.PortUnreachable
		switch {
		case !passedData:
		case !r.members[p.Host].AllowsBurnIn:
			record.Ports[port].Reason = probe.Disabled
			record.Ports[port].Error = "its exporter was started without --probe.allow-burn-in"
		default:
			rails[p.Rail] = append(rails[p.Rail], port)
		}
	}
	return rails
}

// chooseLoadPairs adds a period to every port's record, and pairs the ports for it. With
// CrossSpines, every second period prefers pairs between switches.
func (r *run) chooseLoadPairs(rails map[string][]int, period int) (pairs [][2]int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	loads := r.rack.BurnIn.Ports
	// All rails use the same order of hosts. A host that is left over is then idle on all rails at
	// once, so the load on its PCIe is the same in every period that counts.
	turns := r.Random.Perm(len(r.members))
	idle := make([]int, len(loads))
	for port := range loads {
		for _, past := range loads[port].Periods {
			if past.Partner == rack.NoPartner {
				idle[port]++
			}
		}
		loads[port].Periods = append(loads[port].Periods, rack.LoadPeriod{Partner: rack.NoPartner})
	}
	for _, rail := range slices.Sorted(maps.Keys(rails)) {
		free := slices.SortedFunc(slices.Values(rails[rail]), func(a, b int) int {
			return cmp.Or(cmp.Compare(idle[b], idle[a]),
				cmp.Compare(turns[r.rack.Ports[a].Host], turns[r.rack.Ports[b].Host]))
		})
		for _, across := range r.loadScopes(period) {
			var matched [][2]int
			matched, free = r.match(free, across)
			pairs = append(pairs, matched...)
		}
	}
	for _, ends := range pairs {
		loads[ends[0]].Periods[period].Partner = ends[1]
		loads[ends[1]].Periods[period].Partner = ends[0]
	}
	return pairs
}

// loadScopes says, for each pass over a rail's free ports, whether its pairs are between switches.
func (r *run) loadScopes(period int) []bool {
	switch {
	case !r.CrossSpines:
		return []bool{false}
	case period%2 == 0:
		return []bool{false, true}
	default:
		return []bool{true, false}
	}
}

// match pairs the ports in their order, either between switches or within each. It also returns those left over.
func (r *run) match(free []int, across bool) (pairs [][2]int, rest []int) {
	for len(free) > 0 {
		port := free[0]
		free = free[1:]
		partner := cheapest(r.loadCandidates(port, free, across))
		if partner == rack.NoPartner {
			rest = append(rest, port)
			continue
		}
		pairs = append(pairs, [2]int{port, partner})
		at := slices.Index(free, partner)
		free = slices.Delete(free, at, at+1)
	}
	return pairs, rest
}

// loadCandidates yields the free ports that a port could be loaded with. A recent partner costs more.
func (r *run) loadCandidates(port int, free []int, across bool) iter.Seq2[int, int] {
	return func(yield func(port, cost int) bool) {
		for _, candidate := range free {
			fits := r.mayCross([2]int{port, candidate}) == across && r.canPair(port, candidate)
			if fits && !yield(candidate, recency(r.rack.BurnIn.Ports[port].Periods, candidate)) {
				return
			}
		}
	}
}

// recency is 0 for a partner that a port has not had recently, and highest for its latest partner.
func recency(periods []rack.LoadPeriod, partner int) (cost int) {
	const remembered = 5
	for i, period := range periods[max(0, len(periods)-remembered):] {
		if period.Partner == partner {
			cost = i + 1
		}
	}
	return cost
}
