package cabling

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Marking is a port's name in a plan, such as 1/2. That one is port 2 of cage 1 on a faceplate, and cage 2 of slot 1
// on a switch's console, so a marking has two readings. One that makes no sense is zero.
type Marking struct{ Whole, AfterSlot link.Faceplate }

// String reads like "9/1".
func (m Marking) String() string {
	if m.Whole.Cage == 0 {
		return "1/" + m.AfterSlot.String()
	}
	return m.Whole.String()
}

// noSuchPort stands for a marking that a node does not have. Port numbers end at 254.
const noSuchPort = 255

// chooseReading takes a switch's markings to begin with the slot if any of them makes sense only so.
func (p *placedNode) chooseReading() {
	p.panel = p.found[0].panel()
	p.slotFirst = slices.ContainsFunc(p.markings, func(m Marking) bool {
		return p.panel.Number(m.Whole) == 0 && p.panel.Number(m.AfterSlot) != 0
	})
}

// number is the port's number on the node that was found, or 0 for any.
func (p *placedNode) number(end PlannedEnd) int {
	marked := end.Marking.Whole
	switch {
	case end.Marking == Marking{} && (end.Port == 0 || !p.countsCages()):
		return end.Port
	case end.Marking == Marking{}:
		marked = link.Faceplate{Cage: uint8(end.Port)} //nolint:gosec // A plan's ports end at 255.
	case !p.is(graph.RoleSwitch):
		return noSuchPort
	case p.slotFirst:
		marked = cmp.Or(end.Marking.AfterSlot, marked)
	}
	return cmp.Or(p.panel.Number(marked), noSuchPort)
}

// countsCages holds for a switch with splitter cables, where a plain 17 beside markings like 5/2 is cage 17.
func (p *placedNode) countsCages() bool { return len(p.markings) > 0 && p.panel.Split && !p.panel.Twin }

// portName is the fabric's name for a port if it has that port, and otherwise the plan's.
func (p *placedNode) portName(end PlannedEnd) string {
	switch number := p.number(end); {
	case p.found != nil && number != noSuchPort && !p.anyPort:
		return p.found[0].portName(number)
	case end.Marking != Marking{}:
		return end.Marking.String()
	default:
		return strconv.Itoa(end.Port)
	}
}

// guessesPanel holds for a switch whose model does not tell what its markings mean.
func (p *placedNode) guessesPanel() bool {
	return len(p.markings) > 0 && p.is(graph.RoleSwitch) && p.found[0].answered() && p.panel == link.Panel{}
}
