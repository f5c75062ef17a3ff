package report

import (
	"fmt"
	"math"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// BondMember is one interface of a port's bond, present or remembered.
type BondMember struct {
	Name       string           `json:"name"`
	State      node.MemberState `json:"state"`
	Gbps       float64          `json:"gbps,omitempty"`
	PCIAddress string           `json:"pci_address,omitempty"`
}

func describeMembers(port *node.PortVerdict) (members List[BondMember]) {
	for _, member := range port.BondMembers() {
		members = append(members, BondMember{member.Name, member.State, member.Gbps, member.PCIAddress})
	}
	return members
}

// cableCount counts the cables that should be up, those of them that are active, and the ports that nobody expects
// to be. Each member of a bond is a cable.
type cableCount struct{ wanted, active, spare int }

func (h *Host) cables() cableCount {
	count := cableCount{wanted: h.UnseenCables}
	for _, port := range h.Ports {
		switch {
		case !port.isCable():
		case port.isSpare():
			count.spare++
		default:
			count.wanted += max(1, len(port.Members))
			count.active += port.activeCables()
		}
	}
	return count
}

// isCable leaves out the ports that the config ignores.
func (p Port) isCable() bool { return !p.Ignored && (p.Role == "" || p.Role == host.RoleCable) }

// isSpare is false for a port that has never been up although its siblings are.
func (p Port) isSpare() bool { return p.Spare && !p.ExpectedRate.Known() }

func (p Port) activeCables() (count int) {
	if !p.active() {
		return 0
	}
	if len(p.Members) == 0 {
		return 1
	}
	for _, member := range p.Members {
		if member.State.HasLink() {
			count++
		}
	}
	return count
}

// String reads like "7 of 8 cables active, 2 spare ports".
func (c cableCount) String() string {
	var active, spare string
	if c.wanted+c.spare > 0 {
		active = "no cable active"
	}
	if c.wanted > 0 {
		active = fmt.Sprintf("%d of %s active", c.active, text.Counted(c.wanted, "cable"))
	}
	if c.spare > 0 {
		spare = text.Counted(c.spare, "spare port")
	}
	return text.Join(", ", active, spare)
}

// membersWords explain a rate that a bond should have by its members, like "2 members of 400 Gb/s".
func (p Port) membersWords() string {
	var fastest float64
	for _, member := range p.Members {
		fastest = max(fastest, member.Gbps)
	}
	if math.Abs(fastest*float64(len(p.Members))-p.ExpectedRate.Gbps) > 1 {
		return "its members' best so far"
	}
	return fmt.Sprintf("%s of %s", text.Counted(len(p.Members), "member"), link.Rate{Gbps: fastest})
}

func (h *Host) bondSection() render.Section {
	g := render.NewTable("PORT", "MEMBER", "STATE", "RATE", "PCI ADDRESS", "SLOT").NamedBy(2)
	problems := h.problems()
	for _, port := range h.Ports {
		for _, member := range port.Members {
			var level problem.Level
			if !member.State.Sound() {
				level = problem.LevelAt(problems, host.PortID(port.Place))
			}
			g.AddAt(level, port.label(), member.Name, string(member.State), link.Rate{Gbps: member.Gbps}.String(),
				member.PCIAddress, port.Card.Name())
		}
	}
	return render.Section{Title: "Bond members", Tables: []*render.Table{g}}
}

// deviceSection also has a row for each card that is gone, as it was last seen.
func (h *Host) deviceSection() render.Section {
	cards := render.NewTable("DEVICE", "SLOT", "MODEL", "BOARD", "NODE GUID", "PCI ADDRESS")
	setups := render.NewTable("DEVICE", "TYPE", "FIRMWARE", "DRIVER", "PCIE LINK", "NUMA")
	names := render.NewTable("DEVICE", "SYSTEM GUID", "DESCRIPTION", "GPUS")
	problems := h.problems()
	levelOf := func(device string) problem.Level { return problem.LevelAt(problems, host.PortID{Device: device}) }
	cardOf := map[string]host.Card{}
	for _, port := range h.Ports {
		_, isListed := cardOf[port.Device]
		cardOf[port.Device] = port.Card
		if card := port.Card; port.State == stateMissing && !isListed {
			cards.AddAt(levelOf(port.Device), port.Device+" (gone)", card.Name(), card.Model, card.BoardID,
				card.GUID.String(), card.PCIAddress)
		}
	}
	for _, d := range h.Devices {
		kind := d.Type
		if d.VirtualFunction {
			kind = text.Join(" ", kind, "VF")
		}
		card := cardOf[d.Name]
		cards.AddAt(levelOf(d.Name), d.Name, card.Name(), card.Model, d.BoardID, d.NodeGUID.String(), d.PCIAddress)
		setups.Add(d.Name, kind, d.Firmware, d.Driver, pcieCell(d.PCIe), numberCell(d.NUMANode))
		names.Add(d.Name, d.SystemGUID.String(), d.Description, text.List(d.GPUs, 2))
	}
	return render.Section{Title: "Devices", Tables: []*render.Table{cards, setups, names}}
}
