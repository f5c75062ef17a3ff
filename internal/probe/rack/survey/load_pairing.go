package survey

import (
	"cmp"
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
		switch load := &record.Ports[port]; {
		case verdicts[port].Best.Bandwidth() == 0 || verdicts[port].Status == rack.PortUnreachable:
		case !r.members[p.Host].AllowsBurnIn:
			load.Reason = probe.Disabled
			load.Error = "its exporter was started without --probe.allow-burn-in"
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
		within := func(a, b int) bool { return !r.mayCross([2]int{a, b}) }
		across := func(a, b int) bool { return r.CrossSpines && !within(a, b) }
		first := within
		second := across
		if r.CrossSpines && period%2 == 1 {
			first = across
			second = within
		}
		r.match(r.match(free, first, &pairs), second, &pairs)
	}
	return pairs
}

// match pairs the ports in their order, and prefers partners that a port has not
// had recently. It returns the ports that are left over.
func (r *run) match(free []int, allowed func(a, b int) bool, pairs *[][2]int) (rest []int) {
	loads := r.rack.BurnIn.Ports
	for len(free) > 0 {
		port := free[0]
		best := 0
		least := 0
		for i := 1; i < len(free) && (best == 0 || least > 0); i++ {
			if !allowed(port, free[i]) || !r.canPair(port, free[i]) {
				continue
			}
			if cost := recency(loads[port].Periods, free[i]); best == 0 || cost < least {
				best = i
				least = cost
			}
		}
		if best == 0 {
			rest = append(rest, port)
			free = free[1:]
			continue
		}
		now := len(loads[port].Periods) - 1
		loads[port].Periods[now].Partner = free[best]
		loads[free[best]].Periods[now].Partner = port
		*pairs, free = append(*pairs, [2]int{port, free[best]}), slices.Delete(free, best, best+1)[1:]
	}
	return rest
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
