package sweep

import (
	"context"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// phyPatience is the longest that reading switches' registers may hold up a sweep's result.
const phyPatience = 30 * time.Second

// SwitchPHY reads the hardware of NVIDIA switches and the physical layer of their ports after each sweep,
// as far as its budget goes, and remembers it for the sweeps in between.
type SwitchPHY struct {
	// Budget is the most queries that one sweep adds.
	Budget int
	// Interval is the least time between readings of a switch's hardware, or of a port whose link has not changed.
	Interval time.Duration

	switches map[link.GUID]*switchState
}

// switchState is what is known of one switch. A switch is sent one query at a time.
type switchState struct {
	// offered is true once the switch has said that it has registers, until it falls silent.
	offered  bool
	hardware switchHardware
	// chipPorts has the chip's number for each InfiniBand port, or 0. It is nil until the switch has been asked.
	chipPorts []uint8
	ports     []switchPort
	gap       cable.Gap
	backOff   time.Duration
	restEnds  time.Time
	seen      time.Time
}

type switchPort struct {
	turn
	asker         phy.Asker
	linkCondition linkCondition
	reading       *phy.Reading
}

// linkCondition changes whenever a link retrains or is lost.
type linkCondition struct {
	rate   link.Rate
	up     bool
	losses uint64
}

// read gives the subnets' switch ports their readings. A local port that fails
// leaves the earlier ones in force: the sweep itself reports such trouble.
func (s *SwitchPHY) read(ctx context.Context, access Access, subnets []*graph.Subnet) {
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
		if slices.ContainsFunc(subnet.Nodes, func(node *graph.Node) bool { return visits[node] != nil }) {
			_ = access.run(ctx, &queue, subnet.From, begin)
		}
		for _, node := range subnet.Nodes {
			if state := s.switches[node.GUID]; state != nil && len(state.ports) == len(node.Ports) {
				node.PHYGap = state.gap
				node.Hardware = state.hardware.reading
				node.HardwareGap = state.hardware.gap
				for i := range node.Ports {
					node.Ports[i].PHY = state.ports[i].reading
				}
			}
		}
	}
}
