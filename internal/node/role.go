package node

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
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
			switch record := matched.recordOf(port); {
			case whole.Role != host.RoleCable:
			case record.isStillBridge(device):
				placed[port] = bridgePlacement("its card showed that before")
			default:
				placed[port] = placeAlone(device, port, record, switched)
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
		return bridgePlacement(sign)
	}
	return Placement{Role: host.RoleCable}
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
