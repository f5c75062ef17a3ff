package sweep

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// MinPHYBudget is enough queries to map the ports of the largest switch and read one of them.
const MinPHYBudget = 500

// candidate is a switch port that is due to be read.
type candidate struct {
	*switchPort
	node   *graph.Node
	number int
}

// plan spends the budget: first on links that have just changed, then on those that have waited longest.
func (s *SwitchPHY) plan(subnets []*graph.Subnet, now time.Time) map[*graph.Node]*visit {
	if s.switches == nil {
		s.switches = map[link.GUID]*switchState{}
	}
	var due []candidate
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			if node.Role == graph.RoleSwitch && mad.HasRegisters(node.VendorID) && isUnicast(node.Ports[0].LID) {
				due = append(due, s.follow(node, now)...)
			}
		}
	}
	maps.DeleteFunc(s.switches, func(_ link.GUID, state *switchState) bool {
		return now.Sub(state.seen) > watch.LongestRest
	})
	slices.SortStableFunc(due, func(a, b candidate) int {
		return cmp.Or(falseFirst(!a.changed, !b.changed), a.asked.Compare(b.asked))
	})
	visits := map[*graph.Node]*visit{}
	left := s.Budget
	for _, port := range due {
		state := s.switches[port.node.GUID]
		cost := phy.QueriesPerPort
		if visits[port.node] == nil && state.chipPorts == nil {
			const generalInfoTries = 2
			cost += generalInfoTries + chipPortLimit(port.node) + maxRepeats
		}
		left -= cost
		if left < 0 {
			break
		}
		if visits[port.node] == nil {
			visits[port.node] = &visit{switchState: state, node: port.node, firstRest: s.Interval}
		}
		visits[port.node].due = append(visits[port.node].due, port.number)
	}
	return visits
}

// follow notes the links of a switch that have changed, and returns its ports that are due.
func (s *SwitchPHY) follow(node *graph.Node, now time.Time) (due []candidate) {
	state := s.switches[node.GUID]
	if state == nil || len(state.ports) != len(node.Ports) { // Splitting ports renumbers them.
		state = &switchState{ports: make([]switchPort, len(node.Ports)), gap: cable.GapPending}
		s.switches[node.GUID] = state
	}
	state.seen = now
	for number := 1; number < len(node.Ports); number++ {
		seen := &node.Ports[number]
		port := &state.ports[number]
		if !seen.Read {
			continue
		}
		current := linkCondition{seen.Rate, seen.Up(), port.linkCondition.losses}
		if losses := host.Find(seen.Counters, "link_downed"); losses.OK {
			current.losses = losses.Value
		}
		if current != port.linkCondition {
			*port = switchPort{
				linkCondition: current,
				reading:       port.reading.Remembered(),
				changed:       !port.asked.IsZero() || port.changed,
			}
		}
		if now.Sub(port.asked) >= max(s.Interval, port.rest) && !now.Before(state.restEnds) {
			due = append(due, candidate{port, node, number})
		}
	}
	return due
}
