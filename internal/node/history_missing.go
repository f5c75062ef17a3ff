package node

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

func (h *History) observeMissing(e *Evidence, record *PortHistory) (changed bool) {
	record.tally = cable.LossTally{}
	record.bounced = false
	record.Interface = InterfaceHistory{Seen: record.Interface.Seen}
	neverUsed := !record.WasActive && !e.Booting
	if neverUsed || isBonded(e.Host, record.PCIAddress) || h.isPart(e.Host, record) || h.isFrontEnd(e, record) {
		h.Ports = slices.DeleteFunc(h.Ports, func(other *PortHistory) bool { return other == record })
		return true
	}
	// When a card goes, the kernel hands its name to the next one.
	if slices.ContainsFunc(e.Host.Devices, func(d host.Device) bool {
		return d.Name == record.Device && record.isOther(&d)
	}) {
		record.Device = cmp.Or(record.PCIAddress, record.NodeGUID.String(), record.Device+" (missing)")
		return true
	}
	return false
}

// isBonded reports whether a function lives on in a bond. The driver removes
// the devices of one card's members as it makes the bond's, on the first member's function.
func isBonded(h *host.Host, address string) bool {
	for device, port := range h.Ports() {
		sameCardOrSoftware := host.CardOf(device.PCIAddress) == host.CardOf(address) || device.PCIAddress == ""
		if port.Netdev.HasMemberOn(address) && sameCardOrSoftware {
			return true
		}
	}
	return false
}

// isPart reports whether a record is that of a plane or a representor. Such a port is not reported as
// missing, because its function's cable is.
func (h *History) isPart(reading *host.Host, record *PortHistory) bool {
	if record.Role == "" { // Older versions stored no role.
		return slices.ContainsFunc(reading.Devices, func(d host.Device) bool {
			return d.PCIAddress == record.PCIAddress && !d.VirtualFunction && d.SMDisabled().Value
		})
	}
	return !record.Role.Wired() && slices.ContainsFunc(h.Ports, func(other *PortHistory) bool {
		return other.PCIAddress == record.PCIAddress && other.Role.Wired()
	})
}

// isFrontEnd holds for the Ethernet function that a cloud gives a guest beside
// its InfiniBand, and takes away whenever it services the host.
func (h *History) isFrontEnd(e *Evidence, record *PortHistory) bool {
	known := record.formerSubject()
	return e.Host.Virtual && known.Layer == link.Ethernet && e.ruleFor(known).RateGbps == 0 &&
		slices.ContainsFunc(h.Ports, func(other *PortHistory) bool { return other.Layer == link.InfiniBand })
}

func (h *History) frontEnds(e *Evidence) (count int) {
	for i := 0; i < len(h.Ports) && e.Host.Virtual; i++ {
		if h.isFrontEnd(e, h.Ports[i]) {
			count++
		}
	}
	return count
}

func (h *History) elsewhere(e *Evidence, missing []*PortHistory) (count int) {
	for _, function := range e.Host.Unattached {
		remembered := slices.ContainsFunc(missing, func(r *PortHistory) bool {
			return r.PCIAddress == function.Address
		})
		if function.HandedOver() && (remembered || RDMACapable(e.Host, function)) {
			count++
		}
	}
	return count + max(0, h.FrontEnds-h.frontEnds(e))
}

// isOther reports whether device is a different device from the one that had this port.
func (p *PortHistory) isOther(device *host.Device) bool {
	if p.PCIAddress != "" || device.PCIAddress != "" {
		return p.PCIAddress != device.PCIAddress
	}
	return p.NodeGUID != device.NodeGUID
}

// MissingPorts lists the remembered ports that match no device of the host.
func (h *History) MissingPorts(e *Evidence) (missing []PortIdentity) {
	for _, record := range h.match(e).missing {
		missing = append(missing, record.PortIdentity)
	}
	return missing
}
