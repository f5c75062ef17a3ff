package node

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// An NVLink bridge is an InfiniBand card on the GPUs' board, through which the fabric manager reaches their NVLink
// switches. It has no cable.

// bridgeBoards names the machines whose bridge has each board.
var bridgeBoards = map[string]string{"MT_0000001121": "B200", "NVD0000000079": "B300"}

const (
	bridgeFunctions = 4
	// bridgeLanes is as wide as a bridge's PCIe link gets.
	bridgeLanes = 2
)

func bridgePlacement(sign string) Placement {
	return Placement{Role: host.RoleInternal, Why: "it leads to the GPUs' NVLink switches (" + sign + ")", bridge: true}
}

// bridgeSign says how a device is known to be a function of an NVLink bridge, or is empty.
func bridgeSign(h *host.Host, device *host.Device) string {
	if device.VirtualFunction || len(device.Ports) == 0 || device.Ports[0].Layer != link.InfiniBand {
		return ""
	}
	if machine := bridgeBoards[device.BoardID]; machine != "" {
		return "its board is a " + machine + "'s bridge"
	}
	card := host.CardOf(device.PCIAddress)
	// functions are at the card's address, and scattered are at others.
	var functions, scattered int
	counting := false
	for i := range h.Devices {
		other := &h.Devices[i]
		if !onOneCard(device, other) {
			continue
		}
		if other.ManagesSwitches {
			return "its card's VPD says so"
		}
		if host.CardOf(other.PCIAddress) == card {
			functions++
		} else {
			scattered++
		}
		counting = counting || hasWorkingCounters(other)
	}
	// A failed function still counts, so that the card's other functions keep their role.
	for _, function := range h.Unattached {
		if function.InfiniBand && host.CardOf(function.Address) == card {
			functions++
		}
	}
	switch {
	case counting:
	case functions == bridgeFunctions && tooNarrow(device):
		return fmt.Sprintf("its card has %d functions with no counters, on a PCIe link too narrow for them", functions)
	case functions+scattered > 1 && looksPassedThrough(h, device):
		return "its card's functions have no counters, and no PCIe link that could feed a cable"
	}
	return ""
}

// onOneCard holds for physical functions of one card. A hypervisor may put each on a bus of its own.
func onOneCard(a, b *host.Device) bool {
	if b.VirtualFunction || a.PCIAddress == "" {
		return false
	}
	sameSystem := a.SystemGUID != 0 && a.SystemGUID == b.SystemGUID && a.BoardID == b.BoardID
	return host.CardOf(a.PCIAddress) == host.CardOf(b.PCIAddress) || sameSystem
}

func hasWorkingCounters(device *host.Device) bool {
	return slices.ContainsFunc(device.Ports, func(p host.Port) bool { return p.HasCounters && !p.CountersRefused })
}

// widestLink is the card's own maximum, so that a link that trained badly does not count.
func widestLink(device *host.Device) link.PCIe {
	if len(device.PCIe) == 0 {
		return link.PCIe{}
	}
	return device.PCIe[0].Max
}

// tooNarrow reports whether a card's PCIe link is too narrow for its port.
func tooNarrow(device *host.Device) bool {
	best := widestLink(device)
	return best.Known() && (best.Lanes <= bridgeLanes || best.BytesPerSecond() < device.Ports[0].Rate.BytesPerSecond())
}

// looksPassedThrough tells a bridge in a guest, which may get only some of its functions, from the virtual functions
// that guests get for their cables. Those have no QP0, which the fabric manager needs.
func looksPassedThrough(h *host.Host, device *host.Device) bool {
	if device.SMDisabled().Value {
		return false
	}
	if best := widestLink(device); best.Known() {
		return best.Lanes <= bridgeLanes
	}
	return h.Virtual && device.Ports[0].CountersRefused
}

// wasBridge holds for the record of a bridge's function. The only other internal InfiniBand ports are planes, whose
// records do not outlive them.
func (p *PortHistory) wasBridge() bool {
	return p.Role == host.RoleInternal && p.Layer == link.InfiniBand
}

// isStillBridge holds for a function that was a bridge's, and whose signs went with the card's other functions.
func (p *PortHistory) isStillBridge(device *host.Device) bool {
	return p.wasBridge() && p.NodeGUID == device.NodeGUID && !hasWorkingCounters(device)
}

// AwaitsFabricManager holds for a bridge's port that is not active. The GPUs' own tools judge that.
func (v *PortVerdict) AwaitsFabricManager() bool {
	return v.bridge && v.Port != nil && !v.Port.Active()
}

func isStuckBridge(port PortVerdict) bool {
	return port.bridge && port.Device != nil && !port.Device.Responsive
}

// idleBridge returns the addresses of a card's functions, if it has as many as a bridge and they all show no device for
// the same reason. Without a device, no other sign of a bridge can be read.
func (j *judge) idleBridge(function host.Function) (addresses []string) {
	for _, other := range j.Host.Unattached {
		isAlike := other.InfiniBand && other.Driver == function.Driver && !other.HandedOver()
		if isAlike && host.CardOf(other.Address) == host.CardOf(function.Address) {
			addresses = append(addresses, other.Address)
		}
	}
	if len(addresses) != bridgeFunctions {
		return nil
	}
	return addresses
}
