package node

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Placement is a port's role. Why gives the reason, and is empty for a plain cable.
type Placement struct {
	Role host.Role
	Why  string
	// Cable is the port that stands for a shared port's cable, if that is known.
	Cable host.PortID
	// bridge is true for a port of an NVLink bridge.
	bridge bool
}

// placements finds each port's role from its hardware, before any rule applies. The ports of a stuck
// device are left out, because their roles come from their records.
func placements(e *Evidence, matched *matching) map[*host.Port]Placement {
	h := e.Host
	placed := map[*host.Port]Placement{}
	parents := physicalFunctions(h)
	for i := range h.Devices {
		device := &h.Devices[i]
		if !device.Responsive {
			continue
		}
		whole := placeDevice(h, device, parents)
		switched := representorsOf(device)
		for j := range device.Ports {
			port := &device.Ports[j]
			placed[port] = whole
			if whole.Role == host.RoleCable {
				placed[port] = placeAlone(device, port, matched.recordOf(port), switched)
			}
		}
	}
	placeTwins(e, matched, placed)
	return placed
}

// physicalFunctions names the device on each physical function that the host shows.
func physicalFunctions(h *host.Host) map[string]string {
	names := make(map[string]string, len(h.Devices))
	for i := range h.Devices {
		if device := &h.Devices[i]; !device.VirtualFunction && device.PCIAddress != "" && !h.IsPlane(device) {
			names[device.PCIAddress] = device.Name
		}
	}
	return names
}

func placeDevice(h *host.Host, device *host.Device, parents map[string]string) Placement {
	if parent := parents[device.Parent]; device.VirtualFunction && parent != "" {
		return Placement{Role: host.RoleShared, Why: "it is a virtual function of " + parent}
	}
	if parent := h.ParentOfPlane(device); parent != nil {
		return Placement{Role: host.RoleInternal, Why: "it is a plane of the cable of " + parent.Name}
	}
	if sign := bridgeSign(h, device); sign != "" {
		return Placement{
			Role: host.RoleInternal, Why: "it leads to the GPUs' NVLink switches (" + sign + ")", bridge: true,
		}
	}
	return Placement{Role: host.RoleCable}
}

const (
	b300BridgeBoard = "NVD0000000079"
	bridgeFunctions = 4
	// bridgeLanes is as wide as a bridge's PCIe link gets.
	bridgeLanes = 2
)

// bridgeSign says how a device is known to be a function of an NVLink bridge, or is empty.
func bridgeSign(h *host.Host, device *host.Device) string {
	if device.VirtualFunction || len(device.Ports) == 0 || device.Ports[0].Layer != link.InfiniBand {
		return ""
	}
	if device.BoardID == b300BridgeBoard {
		return "its board is a B300's bridge"
	}
	card := host.CardOf(device.PCIAddress)
	functions := 0
	counting := false
	for i := range h.Devices {
		other := &h.Devices[i]
		if other.VirtualFunction || card == "" || host.CardOf(other.PCIAddress) != card {
			continue
		}
		if other.ManagesSwitches {
			return "its card's VPD says so"
		}
		functions++
		counting = counting ||
			slices.ContainsFunc(other.Ports, func(p host.Port) bool { return p.HasCounters && !p.CountersRefused })
	}
	// A failed function still counts, so that the card's other functions keep their role.
	for _, function := range h.Unattached {
		if function.InfiniBand && host.CardOf(function.Address) == card {
			functions++
		}
	}
	if functions == bridgeFunctions && !counting && tooNarrow(device) {
		return fmt.Sprintf("its card has %d functions with no counters, on a PCIe link too narrow for them", functions)
	}
	return ""
}

// tooNarrow reports whether a card's PCIe link is too narrow for its port. It uses the card's maximum,
// so that a link that trained badly does not count.
func tooNarrow(device *host.Device) bool {
	if len(device.PCIe) == 0 || !device.PCIe[0].Max.Known() {
		return false
	}
	best := device.PCIe[0].Max
	return best.Lanes <= bridgeLanes || best.BytesPerSecond() < device.Ports[0].Rate.BytesPerSecond()
}

// AwaitsFabricManager holds for a bridge's port that is not active. The GPUs' own tools judge that.
func (v *PortVerdict) AwaitsFabricManager() bool {
	return v.bridge && v.Port != nil && !v.Port.Active()
}

// Outward returns the host with only the ports from which a query may be sent into a fabric. Planes
// are kept, because the queries for their cable go through them.
func (e *Evidence) Outward() *host.Host {
	outward := *e.Host
	parents := physicalFunctions(e.Host)
	outward.Devices = slices.Clone(outward.Devices)
	for i := range outward.Devices {
		device := &e.Host.Devices[i]
		natural := placeDevice(e.Host, device, parents)
		outward.Devices[i].Ports = slices.DeleteFunc(slices.Clone(device.Ports), func(port host.Port) bool {
			return !cmp.Or(e.ruleFor(subjectOf(device, &port)).Role, natural.Role).Wired() && !e.Host.IsPlane(device)
		})
	}
	return &outward
}

// SharesCableOf reports whether the port is a further function on that cable.
func (v *PortVerdict) SharesCableOf(cable *PortVerdict) bool {
	isChild := v.Device.VirtualFunction && v.Device.Parent == cable.Device.PCIAddress && v.ID.Number == cable.ID.Number
	return v.Role == host.RoleShared && (v.Cable == cable.ID || isChild)
}
