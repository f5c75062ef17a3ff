package sweep

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

const (
	// firmwareInterval is the time between two queries to a node that stays in the fabric.
	firmwareInterval = time.Hour
	// Nodes are asked in batches. The first is small, and each further one is twice
	// as large, because every query that a key refuses sends a trap to the subnet manager.
	firstFirmwareBatch   = 4
	largestFirmwareBatch = 128
	// firmwarePatience is the time after which no further batch holds up a sweep's result.
	firmwarePatience = 10 * time.Second
)

// FirmwareReader asks NVIDIA's nodes for their firmware after each sweep, and remembers it for the
// sweeps in between. New firmware takes a reset, so a node that has been away is asked at once.
type FirmwareReader struct {
	nodes map[link.GUID]*firmwareAnswer
	// refused holds the time at which a whole batch of a group gave no answer.
	refused map[firmwareGroup]time.Time
}

type firmwareAnswer struct {
	graph.Firmware
	asked time.Time
	// answered is true if the latest query had an answer.
	answered bool
}

// firmwareGroup is the nodes of one model in one subnet. If some of them do not answer, the rest probably will not
// either.
type firmwareGroup struct {
	from     host.PortID
	role     graph.NodeRole
	deviceID uint32
	// managers is true for the nodes that run a subnet manager.
	managers bool
}

// read sets the Firmware of the subnets' nodes. Nodes for which there was no time are asked after the next sweep.
func (r *FirmwareReader) read(ctx context.Context, access Access, subnets []*graph.Subnet) {
	if len(subnets) == 0 {
		return
	}
	start := time.Now()
	r.followNodes(subnets)
	maps.DeleteFunc(r.refused, func(_ firmwareGroup, at time.Time) bool { return start.Sub(at) >= firmwareInterval })
	for _, subnet := range subnets {
		groups, due := r.dueNodes(subnet, start)
		for _, group := range groups {
			// Under ibsim no node answers, and a query to a subnet manager's node crashes opensm.
			if !group.managers || slices.ContainsFunc(subnet.Nodes, r.hasAnswered) {
				r.askGroup(ctx, access, group, due[group], start.Add(firmwarePatience))
			}
		}
		for _, node := range subnet.Nodes {
			if answer := r.nodes[node.GUID]; answer != nil {
				node.Firmware = answer.Firmware
			}
		}
	}
}

// followNodes adds the NVIDIA nodes that are new, and forgets those that have left.
func (r *FirmwareReader) followNodes(subnets []*graph.Subnet) {
	present := make(map[link.GUID]*firmwareAnswer, len(r.nodes))
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			if mad.HasRegisters(node.VendorID) && !node.IsAggregationNode() {
				present[node.GUID] = cmp.Or(r.nodes[node.GUID], &firmwareAnswer{})
			}
		}
	}
	r.nodes = present
	if r.refused == nil {
		r.refused = map[firmwareGroup]time.Time{}
	}
}

func (r *FirmwareReader) hasAnswered(node *graph.Node) bool {
	return r.nodes[node.GUID] != nil && r.nodes[node.GUID].answered
}

// dueNodes lists the nodes to ask now, and orders their groups: switches, adapters, subnet managers.
// Of a group that has refused within the hour, only the nodes that answered their last query are due.
func (r *FirmwareReader) dueNodes(
	subnet *graph.Subnet, now time.Time,
) (groups []firmwareGroup, due map[firmwareGroup][]*graph.Node) {
	due = map[firmwareGroup][]*graph.Node{}
	if reachableLID(subnet.Nodes[0]) == 0 {
		return nil, due
	}
	for _, node := range subnet.Nodes {
		answer := r.nodes[node.GUID]
		if answer == nil || reachableLID(node) == 0 || now.Sub(answer.asked) < firmwareInterval {
			continue
		}
		group := firmwareGroup{
			subnet.From, node.Role, node.DeviceID,
			slices.ContainsFunc(subnet.Managers, func(m graph.SubnetManager) bool { return m.Port.Node == node }),
		}
		if _, refused := r.refused[group]; refused && !answer.answered {
			continue
		}
		if due[group] == nil {
			groups = append(groups, group)
		}
		due[group] = append(due[group], node)
	}
	slices.SortStableFunc(groups, func(a, b firmwareGroup) int {
		return cmp.Or(falseFirst(a.managers, b.managers),
			falseFirst(a.role != graph.RoleSwitch, b.role != graph.RoleSwitch))
	})
	return groups, due
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// askGroup stops at a batch that gives no answer. Nodes that failed before go last, so that they do not stop it early.
func (r *FirmwareReader) askGroup(
	ctx context.Context, access Access, group firmwareGroup, due []*graph.Node, deadline time.Time,
) {
	failed := func(answer *firmwareAnswer) bool { return !answer.answered && !answer.asked.IsZero() }
	slices.SortStableFunc(due, func(a, b *graph.Node) int {
		first := r.nodes[a.GUID]
		second := r.nodes[b.GUID]
		return cmp.Or(falseFirst(failed(first), failed(second)), first.asked.Compare(second.asked))
	})
	size := firstFirmwareBatch
	for len(due) > 0 && time.Now().Before(deadline) {
		batch := due[:min(size, len(due))]
		due = due[len(batch):]
		size = min(2*size, largestFirmwareBatch)
		if r.askBatch(ctx, access, group.from, batch) != nil {
			return // The sweep itself reports a local port that fails.
		}
		if len(batch) >= firstFirmwareBatch && !slices.ContainsFunc(batch, r.hasAnswered) {
			r.refused[group] = time.Now()
			return
		}
	}
}

func (r *FirmwareReader) askBatch(ctx context.Context, access Access, from host.PortID, nodes []*graph.Node) error {
	var queue asker
	return access.run(ctx, &queue, from, func() {
		for _, node := range nodes {
			queue.tryTwice(mad.GeneralInfo(reachableLID(node)), func(payload *mad.Payload, err error) {
				answer := r.nodes[node.GUID]
				answer.asked = time.Now()
				answer.answered = err == nil
				if answer.answered {
					answer.BoardID, answer.Version = payload.Firmware()
				}
			})
		}
	})
}

// reachableLID is 0 for a node that no subnet manager has set up.
func reachableLID(node *graph.Node) uint16 {
	for i := range node.Ports {
		if port := &node.Ports[i]; isUnicast(port.LID) && (i == 0 || port.State.IsActive()) {
			return port.LID
		}
	}
	return 0
}
