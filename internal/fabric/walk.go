// Package fabric finds what is at the other end of a port's cable, and sweeps
// whole subnets. It gathers evidence; health judges it.
package fabric

import (
	"context"
	"errors"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/mad"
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

var (
	errLocalSilent = errors.New("the local port does not answer subnet management queries (is an M_Key set?)")
	errLinkDown    = errors.New("the link is down")
)

// node is a node, with what it takes to ask it more.
type node struct {
	health.FabricNode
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
	nodes  map[link.GUID]*node
	subnet health.Subnet
	// local is nil until the local node has answered.
	local *health.FabricPort
	// uncrossed are the ports across which nothing answered. A query from the other end may still succeed.
	uncrossed []*health.FabricPort
}

// discover walks from one local port. Without an error, that port is up.
func (a Access) discover(ctx context.Context, from host.PortID, extent extent) (*walk, error) {
	w := &walk{extent: extent, names: a.Names(), nodes: map[link.GUID]*node{}, subnet: health.Subnet{From: from, Complete: true}}
	err := a.Ports.Use(ctx, from, func(transport mad.Transport) error {
		w.Pipeline = mad.NewPipeline(transport, a.Limits)
		w.start()
		if err := w.Run(ctx); err != nil {
			return err
		}
		if slices.ContainsFunc(w.uncrossed, func(port *health.FabricPort) bool { return port.Far == nil }) {
			w.subnet.Complete = false
		}
		switch {
		case w.local == nil || !w.local.Read:
			return errLocalSilent
		case w.local.Down():
			return errLinkDown
		case extent == topologyAndCounters && w.local.State.IsActive():
			w.readCounters()
		}
		return w.Run(ctx)
	})
	return w, err
}

// need asks for something without which the result is partial.
func (w *walk) need(to target, attribute mad.Attribute, port int, answer func(*mad.Payload)) {
	w.directed(to, attribute, port, func(payload *mad.Payload) {
		if payload == nil {
			w.subnet.Complete = false
			return
		}
		answer(payload)
	})
}

func (w *walk) start() {
	here := target{via: &routes{known: []mad.Route{""}}}
	w.need(here, mad.AttrNodeInfo, 0, func(payload *mad.Payload) {
		info, number := payload.NodeInfo(), w.subnet.From.Number
		if number > info.Ports {
			return
		}
		local := w.add(info)
		w.describe(local, here)
		local.routes.add("")
		w.local = &local.Ports[number]
		w.readPort(local, here, number)
	})
}

// cross finds out what is at the other end of a port's cable.
func (w *walk) cross(from *node, near *health.FabricPort) {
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
		if found.Role != health.RoleSwitch {
			if !known {
				w.describe(found, across)
			}
			w.readPort(found, across, far.Number)
			return
		}
		found.routes.add(route)
		if back, ok := (target{via: &found.routes, exit: far.Number}).route(); ok && from.Role == health.RoleSwitch {
			from.routes.add(back)
		}
		if !known {
			w.readSwitch(found, far.Number)
		}
	})
}

// plausible refuses an answer that contradicts itself or earlier ones, as two
// nodes with one GUID do, or a cable that is moved during the sweep.
func (w *walk) plausible(info mad.NodeInfo, near *health.FabricPort) bool {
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

func (w *walk) add(info mad.NodeInfo) *node {
	added := &node{mellanox: info.HasMellanoxPort(), FabricNode: health.FabricNode{
		GUID: info.GUID, Role: roleOf(info.Type), Name: w.names[info.GUID],
		VendorID: info.VendorID, DeviceID: uint32(info.DeviceID), Ports: make([]health.FabricPort, info.Ports+1),
	}}
	for number := range added.Ports {
		added.Ports[number] = health.FabricPort{Node: &added.FabricNode, Number: number}
	}
	w.nodes[info.GUID] = added
	w.subnet.Nodes = append(w.subnet.Nodes, &added.FabricNode)
	return added
}

func (w *walk) describe(n *node, at target) {
	if n.Name == "" {
		w.need(at, mad.AttrNodeDescription, 0, func(payload *mad.Payload) { n.Name = payload.NodeDescription() })
	}
}

func roleOf(kind host.NodeType) health.NodeRole {
	switch kind {
	case host.Switch:
		return health.RoleSwitch
	case host.Router:
		return health.RoleRouter
	default:
		return health.RoleHost
	}
}
