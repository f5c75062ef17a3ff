// Package sweep finds what is at the other end of a port's cable, and sweeps whole subnets. It gathers
// evidence, which packages node and fabric judge.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// Ports lends out local ports. mad.Library implements it.
type Ports interface {
	Use(ctx context.Context, id host.PortID, work func(mad.Transport) error) error
}

// NoPorts refuses every port with this error.
type NoPorts struct{ Err error }

// Use implements Ports.
func (p NoPorts) Use(context.Context, host.PortID, func(mad.Transport) error) error { return p.Err }

// Host is the machine that the queries start from. monitor.Monitor implements it.
type Host interface {
	Links(context.Context) (*host.Host, error)
	JudgeSoon()
}

// Access is what it takes to query a fabric.
type Access struct {
	Ports  Ports
	Limits mad.Limits
	// Names gives the names that are in force.
	Names func() Names
}

// extent is how much a walk reads.
type extent int

const (
	neighborOnly extent = iota
	topology
	topologyAndCounters
)

// maxNodes is the number of unicast LIDs, so no subnet has more nodes.
const maxNodes = 0xbfff

// isUnicast is false for the LID of a port that no subnet manager has set up.
func isUnicast(lid uint16) bool { return lid > 0 && lid <= maxNodes }

var (
	errLocalSilent = errors.New("the local port does not answer subnet management queries (is an M_Key set?)")
	errLinkDown    = errors.New("the link is down")
)

// walkedNode is a node, with what it takes to ask it more.
type walkedNode struct {
	graph.Node
	mellanox bool
	routes   routes
	// capabilities are those of a switch's port 0.
	capabilities mad.Capabilities
}

// walk is one breadth-first discovery by directed route. Each answer queues the
// queries that it makes possible, so nothing waits for a silent node.
type walk struct {
	asker
	extent extent
	names  Names
	nodes  map[link.GUID]*walkedNode
	subnet graph.Subnet
	// planar is true when the walk starts from planes, and planeLanes is their width.
	planar     bool
	planeLanes int
	// local is nil until the local node has answered.
	local *graph.Port
	// uncrossed are the ports across which nothing answered. A query from the other end may still succeed.
	uncrossed []*graph.Port
}

// discover walks the subnet behind one cable, and returns an error if that cable is down. Each plane of a
// multi-plane cable leads to switches of its own, and together they are one subnet.
func (a Access) discover(ctx context.Context, from sendPorts, extent extent) (*walk, error) {
	w := &walk{
		extent: extent,
		names:  a.Names(),
		nodes:  map[link.GUID]*walkedNode{},
		subnet: graph.Subnet{From: from.port, Complete: true},
	}
	w.planar = len(from.planes) > 0
	var failures []error
	active := false
	for _, id := range from.directed() {
		if err := a.walkFrom(ctx, w, id); err != nil {
			failures = append(failures, err)
		} else {
			active = active || w.local.State.IsActive()
		}
	}
	switch {
	case from.wantsPlanes && errors.Is(cmp.Or(failures...), mad.ErrNoManagement):
		return w, fmt.Errorf("%w; %w", failures[0], errNoPlanes)
	case len(failures) == len(from.directed()):
		return w, failures[0]
	case slices.ContainsFunc(failures, func(err error) bool { return !errors.Is(err, errLinkDown) }),
		slices.ContainsFunc(w.uncrossed, func(port *graph.Port) bool { return port.Far == nil }):
		w.subnet.Complete = false
	}
	if extent == topologyAndCounters && active {
		return w, a.run(ctx, &w.asker, from.port, w.readCounters)
	}
	return w, nil
}

func (a Access) walkFrom(ctx context.Context, w *walk, id host.PortID) error {
	w.local = nil
	for _, n := range w.nodes { // They began at another plane.
		n.routes = routes{}
	}
	err := a.run(ctx, &w.asker, id, func() { w.start(id.Number) })
	switch {
	case err != nil:
		return err
	case w.local == nil || !w.local.Read:
		return errLocalSilent
	case w.local.Down():
		return errLinkDown
	}
	return nil
}

// run sends the queries that begin queues, and all that their answers queue, from one local port.
func (a Access) run(ctx context.Context, queue *asker, id host.PortID, begin func()) error {
	return a.Ports.Use(ctx, id, func(transport mad.Transport) error {
		queue.Pipeline = mad.NewPipeline(transport, a.Limits)
		begin()
		return queue.Run(ctx)
	})
}

// need asks for an attribute, and marks the sweep as partial if there is no answer.
func (w *walk) need(to target, attribute mad.Attribute, port int, answer func(*mad.Payload)) {
	w.directed(to, attribute, port, func(payload *mad.Payload) {
		if payload == nil {
			w.subnet.Complete = false
			return
		}
		answer(payload)
	})
}

func (w *walk) start(number int) {
	here := target{via: &routes{known: []mad.Route{""}}}
	w.need(here, mad.AttrNodeInfo, 0, func(payload *mad.Payload) {
		info := payload.NodeInfo()
		local := w.nodes[info.GUID]
		if number > info.Ports || local != nil && number >= len(local.Ports) {
			return
		}
		if local == nil {
			local = w.add(info)
		}
		w.describe(local, here)
		local.routes.add("")
		w.local = &local.Ports[number]
		w.readPort(local, here, number)
	})
}

// cross finds out what is at the other end of a port's cable.
func (w *walk) cross(from *walkedNode, near *graph.Port) {
	across := target{via: &from.routes, exit: near.Number}
	w.directed(across, mad.AttrNodeInfo, 0, func(payload *mad.Payload) {
		route, fits := across.route()
		if payload == nil || !fits || !w.plausible(payload.NodeInfo(), near) {
			w.uncrossed = append(w.uncrossed, near)
			return
		}
		info := payload.NodeInfo()
		found, known := w.nodes[info.GUID]
		if !known {
			found = w.add(info)
		}
		far := &found.Ports[info.ArrivalPort]
		near.Far, far.Far = far, near
		if found.Role != graph.RoleSwitch {
			if !known {
				w.describe(found, across)
			}
			w.readPort(found, across, far.Number)
			return
		}
		found.routes.add(route)
		if back, ok := (target{via: &found.routes, exit: far.Number}).route(); ok && from.Role == graph.RoleSwitch {
			from.routes.add(back)
		}
		if !known {
			w.readSwitch(found, far.Number)
		}
	})
}

// plausible refuses an answer that contradicts itself or earlier ones, as two
// nodes with one GUID do, or a cable that is moved during the sweep. The second of two
// such nodes is then silent. They pass for one if they use different port numbers.
func (w *walk) plausible(info mad.NodeInfo, near *graph.Port) bool {
	if info.GUID == 0 || info.ArrivalPort < 1 || info.ArrivalPort > info.Ports {
		return false
	}
	found := w.nodes[info.GUID]
	if found == nil {
		return near.Far == nil && len(w.nodes) < maxNodes
	}
	if len(found.Ports) != info.Ports+1 {
		return false
	}
	far := &found.Ports[info.ArrivalPort]
	return near.Far == far || near.Far == nil && far.Far == nil
}

func (w *walk) add(info mad.NodeInfo) *walkedNode {
	added := &walkedNode{mellanox: info.HasMellanoxPort(), Node: graph.Node{
		GUID: info.GUID, Role: roleOf(info.Type), Name: w.names.Of(info.GUID),
		VendorID: info.VendorID, DeviceID: uint32(info.DeviceID), Ports: make([]graph.Port, info.Ports+1),
	}}
	for number := range added.Ports {
		added.Ports[number] = graph.Port{Node: &added.Node, Number: number}
	}
	w.nodes[info.GUID] = added
	w.subnet.Nodes = append(w.subnet.Nodes, &added.Node)
	return added
}

func (w *walk) describe(n *walkedNode, at target) {
	if n.Name == "" {
		w.need(at, mad.AttrNodeDescription, 0, func(payload *mad.Payload) { n.Name = payload.NodeDescription() })
	}
}

func roleOf(kind host.NodeType) graph.NodeRole {
	switch kind {
	case host.Switch:
		return graph.RoleSwitch
	case host.Router:
		return graph.RoleRouter
	default:
		return graph.RoleHost
	}
}
