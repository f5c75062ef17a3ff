package node

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// LLDPAnswer is what an Ethernet port has heard from its switch.
type LLDPAnswer struct {
	Port host.PortID `json:"at"`
	// Neighbor is zero until a frame has come.
	Neighbor link.Neighbor `json:"neighbor,omitzero"`
	// Silent is true once the link has been up for minutes without one.
	Silent bool `json:"silent,omitempty"`
	// Error is why it cannot listen.
	Error string `json:"error,omitempty" anonymize:"drop"`
}

// Topology is what the topology file says of this host.
type Topology struct {
	// Group is the one of a topology.conf that lists it. It stands for one switch on each rail.
	Group string `json:"group,omitempty"`
	// Ports are those that a sweep has.
	Ports []DeclaredPort `json:"ports,omitempty"`
	// Failures counts the reads that failed, and Failing is true while the last has.
	Failures uint64 `json:"failures,omitempty"`
	Failing  bool   `json:"failing,omitempty"`
}

// DeclaredPort is a port with the switch that it had in a sweep.
type DeclaredPort struct {
	Port   host.PortID `json:"at"`
	Switch link.GUID   `json:"switch"`
	Name   string      `json:"name,omitempty"`
	// Cage is the switch's cage, and Sharers names the far ends of its other cables. Both are zero if it had none.
	Cage    uint8  `json:"cage,omitempty"`
	Sharers string `json:"sharers,omitempty"`
}

// sharersOf is empty unless the sweep saw a port of this host in the neighbor's cage. The topology may be nil.
func (t *Topology) sharersOf(neighbor link.Neighbor) string {
	if t == nil {
		return ""
	}
	var sharers []string
	for _, declared := range t.Ports {
		if declared.Switch == neighbor.GUID && declared.Cage == neighbor.Faceplate.Cage {
			sharers = append(sharers, declared.Sharers)
		}
	}
	return cmp.Or(sharers...)
}

func (g *Gathered) lldpOf(port host.PortID) LLDPAnswer {
	if i := slices.IndexFunc(g.LLDP, func(answer LLDPAnswer) bool { return answer.Port == port }); i >= 0 {
		return g.LLDP[i]
	}
	return LLDPAnswer{}
}

// heardNeighbor is the far end of a port's cable as either source has it now, or zero.
func (g *Gathered) heardNeighbor(port host.PortID) link.Neighbor {
	return cmp.Or(g.neighborOf(port).Cable.Neighbor, g.lldpOf(port).Neighbor)
}

// switchesOf believes the last known neighbor only while its source is on and
// would have noticed a new one.
func (g *Gathered) switchesOf(port host.PortID, neighbor link.Neighbor, rule *config.Rule) (s link.Switches) {
	asked := g.neighborOf(port)
	switch heard := g.lldpOf(port); {
	case neighbor.Chassis != "" && g.LLDP != nil && !heard.Silent:
		s.Measured = link.Switch{ID: neighbor.Chassis, Name: neighbor.NodeName(), Source: link.SwitchByLLDP}
	case neighbor.GUID != 0 && g.Neighbors != nil && asked.Gap != cable.GapNoLibrary && asked.Gap != cable.GapNoAccess:
		s.Measured = link.Switch{ID: neighbor.ID(), Name: neighbor.NodeName(), Source: link.SwitchByNeighbor}
	}
	switch {
	case rule.Switch != "":
		s.Declared = link.Switch{ID: rule.Switch, Name: rule.Switch, Source: link.SwitchByConfig}
	case g.Topology != nil:
		s.Declared = g.Topology.switchOf(port)
	}
	return s
}

func (t *Topology) switchOf(port host.PortID) link.Switch {
	for _, declared := range t.Ports {
		if declared.Port == port {
			return link.Switch{
				ID:     declared.Switch.String(),
				Name:   link.NodeName(declared.Name, declared.Switch.String()),
				Source: link.SwitchByTopology,
			}
		}
	}
	if t.Group == "" {
		return link.Switch{}
	}
	return link.Switch{ID: t.Group, Name: t.Group, Source: link.SwitchByTopology}
}
