package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// History is what a host remembers of its ports. Its JSON is the state file's.
type History struct {
	Node     string         `json:"node"`
	Ports    []*PortHistory `json:"ports"`
	Problems Timeline       `json:"problems,omitempty"`
	Service  ServiceReport  `json:"service,omitzero"`
}

// PortHistory is what is remembered of one physical port.
type PortHistory struct {
	PortIdentity
	// Rail is the default rail that the port had when it was first seen.
	Rail      string    `json:"rail" anonymize:"keep"`
	WasActive bool      `json:"was_active"`
	Best      link.Rate `json:"best_rate,omitzero"`
	Losses    Losses    `json:"losses,omitempty"`
	Neighbor  Neighbor  `json:"neighbor,omitzero"`

	tally  LossTally
	readAt time.Time
}

// PortIdentity is how a port looked when it was last seen.
type PortIdentity struct {
	host.PortID
	PCIAddress string     `json:"pci_address,omitempty" anonymize:"keep"`
	NodeGUID   link.GUID  `json:"node_guid,omitzero"`
	PortGUID   link.GUID  `json:"port_guid,omitzero"`
	BoardID    string     `json:"board_id,omitempty" anonymize:"keep"`
	Layer      link.Layer `json:"link_layer"`
}

func identityOf(device *host.Device, port *host.Port) PortIdentity {
	return PortIdentity{port.ID, device.PCIAddress, device.NodeGUID, port.GUID, device.BoardID, port.Layer}
}

func (p PortIdentity) subject() subject {
	return subject{id: p.PortID, pciAddress: p.PCIAddress, boardID: p.BoardID, layer: p.Layer}
}

func (p PortIdentity) defaultRail() string {
	return fmt.Sprintf("%s/%d/%s", p.Device, p.Number, p.Layer)
}

// observe brings the history up to date, and reports whether what is stored changed.
func (h *History) observe(e *Evidence) (changed bool) {
	found := h.match(e)
	switch h.origin(e, found) {
	case undecided:
		return false
	case otherMachine:
		*h, changed = History{}, true
		found = h.match(e)
	case thisMachine:
	}
	if h.Node != e.Node {
		h.Node, changed = e.Node, true
	}
	repairs := h.Problems.repairs(e.Now)
	for _, present := range found.present {
		if present.record == nil {
			present.record = &PortHistory{}
			h.Ports = append(h.Ports, present.record)
		}
		_, repairing := repairs.at(place{port: present.port.ID})
		changed = present.record.observe(e, present, repairing) || changed
	}
	for _, record := range found.missing {
		changed = h.observeMissing(e, record) || changed
	}
	return h.assignRails() || changed
}

func (p *PortHistory) observe(e *Evidence, present presentPort, repairing bool) (changed bool) {
	if present.device.ReadAt.Before(p.readAt) {
		return false // A concurrent scrape brought a newer reading first.
	}
	port := present.port
	if p.Layer != port.Layer { // New, or switched between InfiniBand and Ethernet.
		*p = PortHistory{}
	}
	p.readAt = present.device.ReadAt
	identity := identityOf(present.device, port)
	if identity.NodeGUID == p.NodeGUID {
		identity.PortGUID = cmp.Or(identity.PortGUID, p.PortGUID)
	}
	if p.PortIdentity != identity {
		p.PortIdentity, changed = identity, true
	}
	if port.Active() && (!p.WasActive || Slower(p.Best, port.Rate)) {
		p.WasActive, p.Best, changed = true, port.Rate, true
	}
	if cable := e.neighborOf(port.ID).Cable; cable.Neighbor != p.Neighbor && cable.Neighbor != (Neighbor{}) {
		p.Neighbor, changed = cable.Neighbor, true
	}
	losses := p.countLosses(port)
	if e.Booting || repairing { // Drivers and network managers bounce links as they start.
		losses = 0
	}
	return p.Losses.Record(losses, e.Now) || changed
}

func (p *PortHistory) countLosses(port *host.Port) int {
	if !port.Up() && !port.Down() {
		return 0
	}
	var carrier host.Reading[uint64]
	if port.Layer == link.Ethernet { // IPoIB also loses its carrier when the subnet manager changes.
		carrier = port.Netdev.CarrierLosses
	}
	return p.tally.Observe(port.Up(), host.Find(port.Counters, "link_downed"), host.Find(port.HardwareCounters, "link_downed"), carrier)
}

func (h *History) observeMissing(e *Evidence, record *PortHistory) (changed bool) {
	record.tally = LossTally{}
	if !record.WasActive && !e.Booting || isBonded(e.Host, record.PCIAddress) {
		h.Ports = slices.DeleteFunc(h.Ports, func(other *PortHistory) bool { return other == record })
		return true
	}
	// When a card goes, the kernel hands its name to the next one.
	if slices.ContainsFunc(e.Host.Devices, func(d host.Device) bool { return d.Name == record.Device && record.isOther(&d) }) {
		record.Device = cmp.Or(record.PCIAddress, record.NodeGUID.String(), record.Device+" (missing)")
		return true
	}
	return false
}

// isBonded reports whether a function lives on in a bond. The driver removes
// the members' devices as it makes the bond's, on the first member's function.
func isBonded(h *host.Host, address string) bool {
	for _, port := range h.Ports() {
		if address != "" && slices.ContainsFunc(port.Netdev.Members, func(m host.BondMember) bool { return m.PCIAddress == address }) {
			return true
		}
	}
	return false
}

// isOther is false for the device that the record's port has vanished from.
func (p *PortHistory) isOther(device *host.Device) bool {
	if p.PCIAddress != "" || device.PCIAddress != "" {
		return p.PCIAddress != device.PCIAddress
	}
	return p.NodeGUID != device.NodeGUID
}

// assignRails gives new ports their rail. A rail holds one port of a host, so
// one whose name a renamed port had before is told apart by its place,
// until that rail is free again.
func (h *History) assignRails() (changed bool) {
	for _, record := range h.Ports {
		rail := record.defaultRail()
		if record.Rail != "" && !strings.HasPrefix(record.Rail, rail+"/") {
			continue
		}
		if slices.ContainsFunc(h.Ports, func(other *PortHistory) bool { return other.Rail == rail }) {
			rail = cmp.Or(record.Rail, rail+"/"+cmp.Or(record.PCIAddress, record.NodeGUID.String()))
		}
		record.Rail, changed = rail, changed || rail != record.Rail
	}
	return changed
}
