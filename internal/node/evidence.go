package node

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Evidence is what is known of a host at one moment, history aside.
type Evidence struct {
	Node string
	Now  time.Time
	Host *host.Host
	// Booting is true while links may still be coming up.
	Booting bool
	// ErrorWindow is the time over which errors are judged. 0 means the default.
	ErrorWindow time.Duration
	// Confirm is how long a part must be bad to open an incident, and sound to close one. It may be 0.
	Confirm time.Duration
	// Allows returns false for the devices that the flags exclude. An excluded device never counts as missing.
	Allows func(device string) bool
	Rules  []config.Rule
	// Bystander is true for a command or a replay. It reports what the running
	// exporter has on record, and keeps no record of its own.
	Bystander bool
	Gathered
}

// Gathered is the evidence of the background sources, a field for each. A field
// is nil while its source is off. It is shared: never modify one.
//
// A snapshot saves it as JSON. Anonymizing replaces every GUID in it, and every
// plain string whose field has no anonymize tag.
type Gathered struct {
	Neighbors    []NeighborAnswer `json:"neighbors,omitempty"`
	PHY          []PHYAnswer      `json:"phy,omitempty"`
	TransmitWait []WideCount      `json:"transmit_wait,omitempty"`
	LLDP         []LLDPAnswer     `json:"lldp,omitempty"`
	Topology     *Topology        `json:"topology,omitempty"`
	Probes       *probe.Evidence  `json:"probes,omitempty"`
	Jobs         *Jobs            `json:"jobs,omitempty"`
}

func (g *Gathered) neighborOf(port host.PortID) NeighborAnswer {
	for i := range g.Neighbors {
		if g.Neighbors[i].Port == port {
			return g.Neighbors[i]
		}
	}
	return NeighborAnswer{}
}

// ruleFor returns the first rule that matches, or one that declares nothing.
func (e *Evidence) ruleFor(port config.Port) *config.Rule {
	for i := range e.Rules {
		if rule := &e.Rules[i]; rule.Host.Matches(e.Node) && rule.Matches(port) {
			return rule
		}
	}
	return &config.Rule{}
}

func subjectOf(device *host.Device, port *host.Port) config.Port {
	return config.Port{ID: port.ID, PCIAddress: device.PCIAddress, BoardID: device.BoardID, Layer: port.Layer}
}

// NeighborAnswer is what asking across an InfiniBand port's cable has given since its link last trained.
type NeighborAnswer struct {
	Port host.PortID `json:"at"`
	// Cable may name the neighbor even with a Gap.
	Cable link.Cable `json:"cable,omitzero"`
	Gap   cable.Gap  `json:"gap,omitempty"`
}
