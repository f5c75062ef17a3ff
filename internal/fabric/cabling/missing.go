package cabling

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// MissingCable is a cable that should be there and has never been seen.
type MissingCable struct {
	// Ends has the leaf first. A port that cannot be told is 0, and a node that cannot be told is the zero End.
	// A node that only a plan knows may have no GUID.
	Ends [2]graph.End `json:"ends"`
}

// missingUplinks lists as many cables as the leaf is short of, in the order of its ports.
func (p uplinkPattern) missingUplinks(leaf *treeLeaf, short int) (cables []MissingCable) {
	spines := p.lackedBy(leaf)
	var unpaired []int
	add := func(port int, spine *wiredNode) {
		cables = append(cables, MissingCable{[2]graph.End{leaf.end(port), spine.end(0)}})
	}
	for _, port := range p.emptyPorts(leaf) {
		if at := slices.Index(spines, p.spineAt[port]); at >= 0 {
			add(port, spines[at])
			spines = slices.Delete(spines, at, at+1)
		} else {
			unpaired = append(unpaired, port)
		}
	}
	// What is left of either list counts only if it is no more than is missing. They pair up if one spine is left.
	left := short - len(cables)
	if len(unpaired) > left {
		unpaired = nil
	}
	if len(spines) > left || len(unpaired) > 0 && len(slices.Compact(slices.Clone(spines))) > 1 {
		spines = nil
	}
	for i := range max(left, 0) {
		add(itemAt(unpaired, i), itemAt(spines, i))
	}
	return cables[:short]
}

func itemAt[T any](items []T, i int) (item T) {
	if i < len(items) {
		return items[i]
	}
	return item
}

// findSpinePorts gives the missing cables the ports that the leaf has on most of its other spines, where just as
// many of those are empty.
func (w *wiring) findSpinePorts(leaf *treeLeaf, cables []MissingCable) {
	var farEnds []graph.End
	for _, port := range leaf.ports {
		id := link.EndID{GUID: leaf.guid, Port: port}
		farEnds = append(farEnds, w.at[id].Across(id))
	}
	var lacking []*graph.End
	for i := range cables {
		lacking = append(lacking, &cables[i].Ends[1])
	}
	for guid, ends := range stats.GroupBy(lacking, func(end *graph.End) link.GUID { return end.GUID }) {
		spine := w.byGUID[guid]
		if spine == nil {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(farEnds), func(end graph.End) bool { return end.GUID == guid })
		otherSpines := len(stats.CountBy(others, func(end graph.End) link.GUID { return end.GUID }))
		var empty []int
		for number, count := range stats.CountBy(others, func(end graph.End) int { return end.Port }) {
			if 2*count > otherSpines && w.isEmpty(spine, number) {
				empty = append(empty, number)
			}
		}
		slices.Sort(empty)
		if len(empty) == len(ends) {
			for i, end := range ends {
				*end = spine.end(empty[i])
			}
		}
	}
}

func (w *wiring) isEmpty(n *wiredNode, number int) bool {
	port := n.port(number)
	return port != nil && port.Down() && w.at[port.ID()] == nil
}

// listMissing reads like "port 35 to spine-1 port 3". It leaves out the cables of which neither end is known.
func (w *wiring) listMissing(cables []MissingCable) string {
	var listed []string
	for _, cable := range cables {
		near, far := cable.Ends[0], cable.Ends[1]
		from, to := "a free port", "a spine"
		if near.Port != 0 {
			from = "port " + near.PortName()
		}
		if far.GUID != 0 {
			to = w.endLabel(far)
		}
		if near.Port != 0 || far.GUID != 0 {
			listed = append(listed, "from "+from+" to "+to)
		}
	}
	return text.List(listed, 2*namesShown)
}

// noteMissing gives the total of the missing cables.
func (v *Verdict) noteMissing() {
	total := 0
	for i := range v.Problems {
		total += len(v.Problems[i].Missing)
	}
	if total > 0 {
		v.Notes = append(v.Notes, text.CountedAs(total, "cable is", "cables are")+" missing in all.")
	}
}

// plannedCable is a cable of the plan as the fabric would have it.
func (c *planCheck) plannedCable(near, far PlannedEnd) (cable MissingCable) {
	for side, end := range [...]PlannedEnd{near, far} {
		p := &c.placed[end.Node]
		id, exact := c.portOf(end)
		switch {
		case exact && id.Port != noSuchPort:
			cable.Ends[side] = p.found[0].end(id.Port)
		case len(p.found) == 1:
			cable.Ends[side] = p.found[0].end(0)
		default:
			cable.Ends[side] = graph.End{
				EndID: link.EndID{GUID: p.GUID, Port: end.Port}, Name: p.Name, Namesake: p.repeated,
				Faceplate: cmp.Or(end.Marking.Whole, end.Marking.AfterSlot),
			}
		}
	}
	return cable
}
