package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// History is what a host remembers of its ports. Its JSON is the state file's.
type History struct {
	Node  string         `json:"node"`
	Ports []*PortHistory `json:"ports"`
	// FrontEnds is the largest number of a cloud's front-end functions that the host has had at once; see isFrontEnd.
	FrontEnds int `json:"front_ends,omitempty"`
	// DataDirect are the PCI paths of the Data Direct functions that the host should have.
	DataDirect []string          `json:"data_direct,omitempty" anonymize:"keep"`
	Problems   incident.Timeline `json:"problems,omitempty"`
	Incidents  incident.Log      `json:"incidents,omitzero"`
	// Uptime is the host's when the incidents were last observed.
	Uptime time.Duration  `json:"uptime_ns,omitempty"`
	Holds  incident.Holds `json:"holds,omitempty"`
	// Acceptances has an entry for each port that a person has ever accepted.
	Acceptances []Acceptance  `json:"accepted_ports,omitempty"`
	Service     ServiceReport `json:"service,omitzero"`
	Drains      Drains        `json:"drains,omitzero"`

	// steady has an entry for each cable, and one at the zero PortID for the number of adapters.
	steady map[host.PortID]steadiness
}

// PortHistory is what is remembered of one physical port.
type PortHistory struct {
	PortIdentity
	// Card is the one that last had the port. Replaced is one of another kind that had it before, and was faster.
	Card     host.Card `json:"card,omitzero"`
	Replaced host.Card `json:"replaced_card,omitzero"`
	// Bond lists the members of the port's bond as they were when it last had all of them.
	Bond []MemberHistory `json:"bond,omitempty"`
	// Rail is the default rail that the port had when it was first seen.
	Rail      string `json:"rail" anonymize:"keep"`
	WasActive bool   `json:"was_active"`
	// WasOn is the link layer on which the port was last active. It is empty unless the port has another layer now.
	WasOn link.Layer `json:"was_on,omitempty"`
	BestRates
	// Role is the port's role as its hardware shows it, before any rule of the config.
	Role      host.Role        `json:"role,omitempty"`
	Socket    Socket           `json:"socket,omitzero"`
	Interface InterfaceHistory `json:"interface,omitzero"`
	// FailingSince is zero unless the driver fails every read of its state.
	FailingSince time.Time      `json:"failing_since,omitzero"`
	Losses       cable.Losses   `json:"losses,omitempty"`
	Errors       cable.ErrorLog `json:"errors,omitzero"`
	Neighbor     link.Neighbor  `json:"neighbor,omitzero"`
	Switches     link.Switches  `json:"switches,omitzero"`
	// GPUs are the bus ids of the GPUs that have no adapter nearer than this port's.
	GPUs []string `json:"gpus,omitempty" anonymize:"keep"`

	tally      cable.LossTally
	errorTally cable.ErrorTally
	// countsErrors and countsRetries are true while the port has working counters of errors and of retries.
	countsErrors, countsRetries bool
	readAt                      time.Time
	// bounced is true if the link was lost between the last two readings.
	bounced bool
	// onHold is true if a hold covered the port at the last reading.
	onHold bool
	// lacksHistory is true when no earlier process saw the port active, so that its best rate is only what
	// this process has read.
	lacksHistory bool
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

func (p PortIdentity) subject() config.Port {
	return config.Port{ID: p.PortID, PCIAddress: p.PCIAddress, BoardID: p.BoardID, Layer: p.Layer}
}

// subject returns the port as rules see it. Its link layer is the one on which it was last active, so
// that a change of layer does not change its rule.
func (p *PortHistory) subject() config.Port {
	known := p.PortIdentity.subject()
	known.Layer = cmp.Or(p.WasOn, known.Layer)
	return known
}

// formerSubject is subject with the name that the kernel last gave the device. A missing port so keeps
// its rule after another device has taken that name.
func (p *PortHistory) formerSubject() config.Port {
	known := p.subject()
	known.ID.Device = p.Name()
	return known
}

func (p PortIdentity) defaultRail() string {
	return fmt.Sprintf("%s/%d/%s", p.Device, p.Number, p.Layer)
}

// observe brings the history up to date, and reports whether what is stored changed.
func (h *History) observe(e *Evidence) (changed bool) {
	if e.Host.Trouble != "" {
		return false
	}
	matched := h.match(e)
	switch h.origin(e, matched) {
	case undecided:
		return false
	case otherMachine:
		*h = History{}
		changed = true
		matched = h.match(e)
	case thisMachine:
	}
	if h.Node != e.Node {
		h.Node = e.Node
		changed = true
	}
	if h.rebooted(e) {
		h.dropLossesOfShutdown()
	}
	if matched.followLostCards() {
		changed = true
	}
	placed := placements(e, &matched)
	reach := ReachOf(e.Host)
	held := h.Holds.Held()
	for _, present := range matched.present {
		if present.record == nil {
			present.record = &PortHistory{}
			h.Ports = append(h.Ports, present.record)
		}
		if present.record.observe(e, present, placed[present.port].Role, &h.Incidents, held) {
			changed = true
		}
		if present.record.observeGPUs(reach.Affected(present.device.PCIPlace)) {
			changed = true
		}
	}
	for _, record := range matched.missing {
		if h.observeMissing(e, record) {
			changed = true
		}
	}
	if count := h.frontEnds(e); count > h.FrontEnds {
		h.FrontEnds = count
		changed = true
	}
	if h.observeDataDirect(e.Host) {
		changed = true
	}
	railsChanged := h.assignRails()
	return changed || railsChanged
}

func (p *PortHistory) observe(
	e *Evidence, present presentPort, role host.Role, log *incident.Log, held incident.Held,
) (changed bool) {
	p.bounced = false
	if present.device.ReadAt.Before(p.readAt) {
		return false // A concurrent scrape brought a newer reading first.
	}
	port := present.port
	before := p.stored()
	p.readAt = present.device.ReadAt
	p.Role = role
	p.Socket = socketOf(present)
	p.observeCard(e.Host.Card(present.device), port)
	p.observeLayer(port)
	identity := identityOf(present.device, port)
	if identity.NodeGUID == p.NodeGUID {
		identity.PortGUID = cmp.Or(identity.PortGUID, p.PortGUID)
	}
	if p.Device != "" && p.Part() != identity.Part() {
		log.Move(p.Part().Adapter, identity.Part().Adapter)
	}
	p.PortIdentity = identity
	if port.Active() {
		p.BestRates.observe(port, e.Booting)
		p.lacksHistory = p.lacksHistory || !p.WasActive
		p.WasActive = true
	}
	p.Neighbor = cmp.Or(e.heardNeighbor(port.ID), p.Neighbor)
	if port.Fault == "" {
		p.FailingSince = time.Time{}
	} else if p.FailingSince.IsZero() || p.FailingSince.After(e.Now) {
		p.FailingSince = clock.Storable(e.Now)
	}
	hostsDoing := p.Interface.observe(port, e.Now)
	losses := p.countLosses(port)
	p.bounced = losses > 0 && !hostsDoing
	// Drivers and network managers bounce links as they start.
	if e.Booting || hostsDoing || !role.Wired() {
		losses = 0
	}
	errorsChanged := p.observeErrors(e, port)
	lossesChanged := p.recordLosses(e, losses, log, held)
	bondChanged := p.observeBond(&port.Netdev)
	return errorsChanged || lossesChanged || bondChanged || p.stored() != before
}

// storedPort holds the fields whose change makes the state file due for a write. Losses and errors are
// compared separately.
type storedPort struct {
	PortIdentity
	BestRates
	card, replaced      host.Card
	wasActive           bool
	wasOn               link.Layer
	role                host.Role
	socket              Socket
	neighbor            link.Neighbor
	seen, away          bool
	hadAddress          bool
	moved, failingSince time.Time
}

func (p *PortHistory) stored() storedPort {
	return storedPort{
		p.PortIdentity, p.BestRates, p.Card, p.Replaced, p.WasActive, p.WasOn, p.Role, p.Socket, p.Neighbor,
		p.Interface.Seen, p.Interface.Away, p.Interface.HadAddress, p.Interface.Moved, p.FailingSince,
	}
}

// observeLayer keeps the history of a port that is switched between InfiniBand and Ethernet, as a
// firmware reset may do. The old history is dropped once the port is active on its new layer, at no
// less than its best rate.
func (p *PortHistory) observeLayer(port *host.Port) {
	if p.Layer != port.Layer {
		p.tally = cable.LossTally{}
		p.Interface = InterfaceHistory{}
		p.BestRates = BestRates{Best: p.best()}
		p.WasOn = cmp.Or(p.WasOn, p.Layer)
		if p.WasOn == port.Layer {
			p.WasOn = ""
		} else if !p.WasActive {
			p.WasOn = ""
			p.Rail = ""
		}
	}
	if p.WasOn != "" && port.Active() && !link.Slower(port.Rate, p.Best) {
		p.WasOn = ""
		p.Rail = ""
		p.Neighbor = link.Neighbor{}
		p.BestRates = BestRates{}
	}
}

func (p *PortHistory) countLosses(port *host.Port) int {
	if !port.Up() && !port.Down() {
		return 0
	}
	if len(port.Netdev.Members) > 0 { // The counters of a bond's device are one member's.
		return p.tally.Observe(port.Up(), host.Reading[uint64]{}, host.Reading[uint64]{}, port.Netdev.CarrierLosses)
	}
	var carrier host.Reading[uint64]
	if port.Layer == link.Ethernet { // IPoIB also loses its carrier when the subnet manager changes.
		carrier = port.Netdev.CarrierLosses
	}
	return p.tally.Observe(port.Up(), host.Find(port.Counters, "link_downed"),
		host.Find(port.HardwareCounters, "link_downed"), carrier)
}

// assignRails gives each new port its default rail. A rail holds only one port of a host. If a renamed
// port already has that rail, the new port's PCI address or GUID is added to the name until the rail
// is free again.
func (h *History) assignRails() (changed bool) {
	for _, record := range h.Ports {
		rail := record.defaultRail()
		if record.Rail != "" && !strings.HasPrefix(record.Rail, rail+"/") {
			continue
		}
		if slices.ContainsFunc(h.Ports, func(other *PortHistory) bool { return other.Rail == rail }) {
			rail = cmp.Or(record.Rail, rail+"/"+cmp.Or(record.PCIAddress, record.NodeGUID.String()))
		}
		if record.Rail != rail {
			record.Rail = rail
			changed = true
		}
	}
	return changed
}
