package fabric

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/mad"
	"github.com/ib-exporter/ib_exporter/internal/phy"
)

// phyPatience is the longest that reading switches' registers may hold up a sweep's result.
const phyPatience = 30 * time.Second

// SwitchPHY reads the physical layer of NVIDIA switches' ports after each sweep,
// as far as its budget goes, and remembers it for the sweeps in between.
type SwitchPHY struct {
	// Budget is the most queries that one sweep adds.
	Budget int
	// Interval is the least time between readings of a port whose link has not changed.
	Interval time.Duration

	switches map[link.GUID]*switchState
}

// switchState is what is known of one switch. A switch is sent one query at a time.
type switchState struct {
	// chipPorts has the chip's number for each InfiniBand port, or 0. It is nil until the switch has been asked.
	chipPorts []uint8
	ports     []switchPort
	gap       health.Gap
	backOff   time.Duration
	restEnds  time.Time
	seen      time.Time
}

type switchPort struct {
	asker   phy.Asker
	spell   spell
	reading *phy.Reading
	// asked is zero for a port that was never read. changed puts it first in line.
	asked   time.Time
	changed bool
}

// spell identifies a time in which a link stayed as it was.
type spell struct {
	rate   link.Rate
	up     bool
	losses uint64
}

// read gives the subnets' switch ports their readings. A local port that fails
// leaves the earlier ones in force: the sweep itself reports such trouble.
func (s *SwitchPHY) read(ctx context.Context, access Access, subnets []*health.Subnet) {
	ctx, cancel := context.WithTimeout(ctx, phyPatience)
	defer cancel()
	now := time.Now()
	visits := s.plan(subnets, now)
	for _, subnet := range subnets {
		var queue asker
		begin := func() {
			for _, node := range subnet.Nodes {
				if v := visits[node]; v != nil {
					v.begin(queue)
				}
			}
		}
		if slices.ContainsFunc(subnet.Nodes, func(node *health.FabricNode) bool { return visits[node] != nil }) {
			_ = access.run(ctx, &queue, subnet.From, begin)
		}
		for _, node := range subnet.Nodes {
			if state := s.switches[node.GUID]; state != nil && len(state.ports) == len(node.Ports) {
				node.PHYGap = state.gap
				for i := range node.Ports {
					node.Ports[i].PHY = state.ports[i].reading
				}
			}
		}
	}
}

// candidate is a port that is due.
type candidate struct {
	*switchPort
	node   *health.FabricNode
	number int
}

// plan spends the budget: first on links that have just changed, then on those that have waited longest.
func (s *SwitchPHY) plan(subnets []*health.Subnet, now time.Time) map[*health.FabricNode]*visit {
	if s.switches == nil {
		s.switches = map[link.GUID]*switchState{}
	}
	var due []candidate
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			if lid := node.Ports[0].LID; node.Role == health.RoleSwitch && mad.HasRegisters(node.VendorID) && lid > 0 && lid <= maxNodes {
				due = append(due, s.follow(node, now)...)
			}
		}
	}
	maps.DeleteFunc(s.switches, func(_ link.GUID, state *switchState) bool { return now.Sub(state.seen) > lastBackOff })
	slices.SortStableFunc(due, func(a, b candidate) int {
		if a.changed != b.changed && a.changed {
			return -1
		} else if a.changed != b.changed {
			return 1
		}
		return a.asked.Compare(b.asked)
	})
	visits, left := map[*health.FabricNode]*visit{}, s.Budget
	for _, port := range due {
		state, cost := s.switches[port.node.GUID], phy.QueriesPerPort
		if visits[port.node] == nil && state.chipPorts == nil {
			cost += 2 + chipPortLimit(port.node)
		}
		if left -= cost; left < 0 {
			break
		}
		if visits[port.node] == nil {
			visits[port.node] = &visit{switchState: state, node: port.node, firstRest: s.Interval}
		}
		visits[port.node].due = append(visits[port.node].due, port.number)
	}
	return visits
}

// MinPHYBudget is enough to begin with the largest switch.
const MinPHYBudget = 500

// follow notes the links of a switch that have changed, and returns its ports that are due.
func (s *SwitchPHY) follow(node *health.FabricNode, now time.Time) (due []candidate) {
	state := s.switches[node.GUID]
	if state == nil || len(state.ports) != len(node.Ports) { // Splitting ports renumbers them.
		state = &switchState{ports: make([]switchPort, len(node.Ports)), gap: health.GapPending}
		s.switches[node.GUID] = state
	}
	state.seen = now
	for number := 1; number < len(node.Ports); number++ {
		seen, port := &node.Ports[number], &state.ports[number]
		if !seen.Read {
			continue
		}
		current := spell{seen.Rate, seen.Up(), port.spell.losses}
		if losses := host.Find(seen.Counters, "link_downed"); losses.OK {
			current.losses = losses.Value
		}
		if current != port.spell {
			*port = switchPort{spell: current, reading: port.reading.Remembered(), changed: !port.asked.IsZero() || port.changed}
		}
		if now.Sub(port.asked) >= s.Interval && !now.Before(state.restEnds) {
			due = append(due, candidate{port, node, number})
		}
	}
	return due
}
