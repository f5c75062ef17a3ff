package sweep

import (
	"cmp"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// readSwitch begins with port 0, whose capabilities say how to read the others.
func (w *walk) readSwitch(n *walkedNode, arrival int) {
	at := target{via: &n.routes}
	w.describe(n, at)
	w.need(at, mad.AttrPortInfo, 0, func(payload *mad.Payload) {
		info := payload.PortInfo()
		n.capabilities = info.Capabilities
		n.Ports[0].Read = true
		n.Ports[0].LID = info.LID
		w.readManager(&n.Ports[0], at, info)
		for number := 1; number < len(n.Ports); number++ {
			if w.extent != neighborOnly || number == arrival {
				w.readPort(n, at, number)
			}
		}
	})
}

func (w *walk) readPort(n *walkedNode, at target, number int) {
	port := &n.Ports[number]
	if port.Read {
		return
	}
	w.need(at, mad.AttrPortInfo, number, func(payload *mad.Payload) {
		info := payload.PortInfo()
		capabilities := n.capabilities
		if n.Role != graph.RoleSwitch {
			capabilities = info.Capabilities
			port.LID = info.LID
			w.readManager(port, at, info)
		}
		record(port, info, capabilities)
		if port == w.local {
			w.subnet.SMLID = cmp.Or(w.subnet.SMLID, info.SMLID)
			if w.planar {
				w.planeLanes = max(w.planeLanes, port.Rate.Lanes)
			}
		}
		port.Plane = port.Rate.Known() && port.Rate.Lanes == w.planeLanes
		if port.Up() && port.Far == nil {
			w.cross(n, port)
		}
		if n.mellanox && port.Rate.Speed == link.QDR {
			w.directed(at, mad.AttrMellanoxPort, number, func(payload *mad.Payload) {
				if payload != nil {
					record(port, info.WithMellanoxPort(payload), capabilities)
				}
			})
		}
	})
}

func record(port *graph.Port, info mad.PortInfo, capabilities mad.Capabilities) {
	port.Read = true
	port.State = info.State
	port.PhysicalState = info.PhysicalState
	port.Rate = info.Active(capabilities)
	port.MTU = info.MTU
	port.Abilities = link.Abilities{Supported: info.Supported(capabilities), Enabled: info.Enabled(capabilities)}
}

// readManager asks the subnet manager on a port, if there is one, for its state.
func (w *walk) readManager(port *graph.Port, at target, info mad.PortInfo) {
	if w.extent == neighborOnly || !info.Capabilities.RunsSubnetManager() {
		return
	}
	w.directed(at, mad.AttrSMInfo, 0, func(payload *mad.Payload) {
		manager := graph.SubnetManager{Port: port, State: graph.ManagerSilent}
		if payload != nil {
			info := payload.SMInfo()
			manager.GUID = info.GUID
			manager.State = managerState(info.State)
			manager.Priority = info.Priority
		}
		w.subnet.Managers = append(w.subnet.Managers, manager)
	})
}

func managerState(state mad.SMState) graph.ManagerState {
	switch state {
	case mad.SMMaster:
		return graph.ManagerMaster
	case mad.SMStandby:
		return graph.ManagerStandby
	case mad.SMDiscovering:
		return graph.ManagerDiscovering
	default:
		return graph.ManagerInactive
	}
}

// readCounters asks each switch that has a LID what it counts, and then for the
// counters of each port with a link. A switch that ignores the first question
// is asked nothing more.
func (w *walk) readCounters() {
	for _, n := range w.subnet.Nodes {
		lid := n.Ports[0].LID
		if !isUnicast(lid) {
			continue
		}
		w.routed(attempts, mad.Performance(lid, mad.AttrClassPortInfo, 0), func(payload *mad.Payload) {
			support := payload.CounterSupport()
			for i := range n.Ports {
				if port := &n.Ports[i]; port.Up() {
					w.readPortCounters(port, lid, support)
				}
			}
		})
	}
}

func (w *walk) readPortCounters(port *graph.Port, lid uint16, support mad.CounterSupport) {
	for _, attribute := range support.Attributes() {
		w.routed(attempts, mad.Performance(lid, attribute, port.Number), func(payload *mad.Payload) {
			port.Counters = support.AppendCounters(port.Counters, attribute, payload)
		})
	}
}
