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

const (
	// MinPHYBudget is enough queries to map the ports of the largest switch and read one of them, beside the share
	// of the hardware.
	MinPHYBudget = 500
	// Switches' hardware may take one part in hardwareParts of the budget. The ports have all that it leaves.
	hardwareParts    = 3
	generalInfoTries = 2
)

// turn says when a port or a switch's hardware is next read.
type turn struct {
	// asked is zero if it was never read. What has changed is read first.
	asked   time.Time
	changed bool
	// rest is the pause before the next reading. It grows while the switch refuses.
	rest time.Duration
}

func (t *turn) due(now time.Time, interval time.Duration) bool {
	return now.Sub(t.asked) >= max(interval, t.rest)
}

// candidate is a switch's port, or with number 0 its hardware, that is due to be read.
type candidate struct {
	*turn
	node   *graph.Node
	number int
}

// plan spends the budget: first on what has just changed, then on what has waited longest.
func (s *SwitchPHY) plan(subnets []*graph.Subnet, now time.Time) map[*graph.Node]*visit {
	if s.switches == nil {
		s.switches = map[link.GUID]*switchState{}
	}
	var hardware, ports []candidate
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			if node.Role == graph.RoleSwitch && mad.HasRegisters(node.VendorID) && isUnicast(node.Ports[0].LID) {
				ports = append(ports, s.follow(node, now)...)
				if state := s.switches[node.GUID]; state.hardwareDue(now, s.Interval) {
					hardware = append(hardware, candidate{turn: &state.hardware.turn, node: node})
				}
			}
		}
	}
	maps.DeleteFunc(s.switches, func(_ link.GUID, state *switchState) bool {
		return now.Sub(state.seen) > watch.LongestRest
	})
	visits := map[*graph.Node]*visit{}
	spent := s.spend(s.Budget/hardwareParts, hardware, visits)
	s.spend(s.Budget-spent, ports, visits)
	return visits
}

// spend adds as many candidates to the visits as the budget covers, and returns the most queries that they take.
func (s *SwitchPHY) spend(budget int, due []candidate, visits map[*graph.Node]*visit) (spent int) {
	slices.SortStableFunc(due, func(a, b candidate) int {
		return cmp.Or(falseFirst(!a.changed, !b.changed), a.asked.Compare(b.asked))
	})
	for _, next := range due {
		v := visits[next.node]
		if v == nil {
			v = &visit{switchState: s.switches[next.node.GUID], node: next.node, firstRest: s.Interval}
		}
		cost := v.costOf(next.number)
		if spent+cost > budget {
			break
		}
		spent += cost
		v.add(next.number)
		visits[next.node] = v
	}
	return spent
}

// costOf is the most queries that a candidate's number adds to the visit.
func (v *visit) costOf(number int) (queries int) {
	if !v.offered && !v.wantsHardware && len(v.due) == 0 {
		queries = generalInfoTries
	}
	if number == 0 {
		return queries + phy.QueriesPerSwitch
	}
	if v.chipPorts == nil && len(v.due) == 0 {
		queries += chipPortLimit(v.node) + maxRepeats
	}
	return queries + phy.QueriesPerPort
}

func (v *visit) add(number int) {
	if number == 0 {
		v.wantsHardware = true
	} else {
		v.due = append(v.due, number)
	}
}

// follow notes the links of a switch that have changed, and returns its ports that are due.
func (s *SwitchPHY) follow(node *graph.Node, now time.Time) (due []candidate) {
	state := s.switches[node.GUID]
	if state == nil || len(state.ports) != len(node.Ports) { // Splitting ports renumbers them.
		state = &switchState{ports: make([]switchPort, len(node.Ports)), gap: cable.GapPending}
		state.hardware.gap = cable.GapPending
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
				turn:          turn{changed: !port.asked.IsZero() || port.changed},
			}
		}
		if port.due(now, s.Interval) && !now.Before(state.restEnds) {
			due = append(due, candidate{&port.turn, node, number})
		}
	}
	return due
}
