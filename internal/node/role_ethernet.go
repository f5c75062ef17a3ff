package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// switchdev says how many of a device's ports without an interface are representors, judging by the
// device's unclaimed interfaces.
type switchdev int

const (
	noRepresentors switchdev = iota
	// someRepresentors means that there are more such ports than representors. The kernel keeps the others
	// for functions that do not exist.
	someRepresentors
	allRepresentors
)

func representorsOf(device *host.Device) switchdev {
	nameless := 0
	for i := range device.Ports {
		if device.Ports[i].Netdev.Name == "" {
			nameless++
		}
	}
	switch left := device.Unclaimed; {
	case left.Representors == 0 || left.Others > 0 || nameless == len(device.Ports): // Any of them may be a cable.
		return noRepresentors
	case nameless <= left.Representors:
		return allRepresentors
	}
	return someRepresentors
}

// placeAlone gives the role that a port has without regard to other devices.
func placeAlone(device *host.Device, port *host.Port, record *PortHistory, switched switchdev) Placement {
	wasActive := port.Active() || record.WasActive
	switch {
	case port.Netdev.PortName.Representor():
		return Placement{
			Role: host.RoleRepresentor, Why: "its interface stands for the function " + string(port.Netdev.PortName),
		}
	case port.Layer != link.Ethernet || port.Netdev.Name != "" || len(device.Ports) == 1:
	case record.Interface.Seen && record.Role == host.RoleCable: // A container has its interface.
	case switched == allRepresentors, switched == someRepresentors && wasActive, record.Role == host.RoleRepresentor:
		return Placement{Role: host.RoleRepresentor, Why: "its card is in switchdev mode, and it is not the uplink"}
	case !wasActive && hasInterface(device):
		return Placement{
			Role: host.RoleInternal, Why: "it has no interface and was never active, unlike other ports of its device",
		}
	}
	return Placement{Role: host.RoleCable}
}

// Socket is the opening in a card's faceplate that a port is wired to. The zero Socket is unknown.
type Socket struct {
	Card link.GUID     `json:"system_guid"`
	Name host.PortName `json:"name" anonymize:"keep"`
}

func socketOf(present presentPort) Socket {
	switch netdev := &present.port.Netdev; {
	case netdev.PortName.Physical() && present.device.SystemGUID != 0:
		return Socket{present.device.SystemGUID, netdev.PortName}
	case !netdev.Up.OK && present.record != nil: // A container has its interface.
		return present.record.Socket
	}
	return Socket{}
}

// placeTwins picks one cable among the functions that are wired to one socket, as with Socket Direct,
// and makes the others shared. The function that was the cable keeps that role even while it is
// missing. It loses the role if a guest has it or the config ignores it, because nothing would then
// judge the cable.
func placeTwins(e *Evidence, matched *matching, placed map[*host.Port]Placement) {
	type claim struct {
		id       host.PortID
		function string
		strength int
	}
	const (
		ignored = iota + 1
		anyPort
		active
		established
	)
	owners := map[Socket]claim{}
	propose := func(socket Socket, next claim) {
		if socket != (Socket{}) && next.strength > owners[socket].strength {
			owners[socket] = next
		}
	}
	for _, record := range matched.absent() {
		lent := e.function(record.PCIAddress).HandedOver()
		if record.Role == host.RoleCable && record.WasActive && !lent && !e.ruleFor(record.subject()).Ignore {
			propose(record.Socket, claim{record.PortID, record.PCIAddress, established})
		}
	}
	for _, present := range matched.present {
		strength := anyPort
		if socketOf(present) == (Socket{}) {
			continue
		}
		if record := matched.recordOf(present.port); e.ruleFor(subjectOf(present.device, present.port)).Ignore {
			strength = ignored
		} else if record.Role == host.RoleCable && record.WasActive {
			strength = established
		} else if present.port.Active() {
			strength = active
		}
		if placed[present.port].Role == host.RoleCable {
			propose(socketOf(present), claim{present.port.ID, present.device.PCIAddress, strength})
		}
	}
	for _, present := range matched.present {
		owner, owned := owners[socketOf(present)]
		ownedByAnother := owned && owner.function != present.device.PCIAddress
		if ownedByAnother && placed[present.port].Role == host.RoleCable {
			placed[present.port] = Placement{
				Role: host.RoleShared, Why: "it is a second way to the cable of " + owner.id.Short(), Cable: owner.id,
			}
		}
	}
}

// hasInterface reports whether the device's function has a network interface other than a representor.
func hasInterface(device *host.Device) bool {
	return device.Unclaimed.Others > 0 ||
		slices.ContainsFunc(device.Ports, func(p host.Port) bool { return p.Netdev.Name != "" })
}
