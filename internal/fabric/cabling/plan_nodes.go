package cabling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// Plan is the cables that should exist. It is shared: never modify one.
type Plan struct {
	Nodes  []PlannedNode
	Cables []PlannedCable
	// Whole is true for a copy of a whole fabric. A plan that a person wrote may be of one rack.
	Whole bool
	// NumbersAdapters is true if the file says that the number beside a host counts its adapters, as in UFM's sheets.
	NumbersAdapters bool
	// Stale is true while the file cannot be read, so that this is its last good content.
	Stale bool
}

// PlannedNode has a GUID, a name or both. The name may be a host's, for any of its adapters.
type PlannedNode struct {
	GUID link.GUID
	Name string
}

// PlannedCable is two ends, in no order.
type PlannedCable [2]PlannedEnd

// PlannedEnd is a port of Plan.Nodes[Node], by its number or by its marking. With neither, it stands for any.
type PlannedEnd struct {
	Node, Port int
	Marking    Marking
}

func (e PlannedEnd) namesPort() bool { return e.Port != 0 || e.Marking != Marking{} }

// placedNode is a node of the plan, with the nodes of the fabric that it was matched to.
type placedNode struct {
	PlannedNode
	// found is empty for a node that is absent. If the plan names a host without a device, it has all of that host's
	// adapters.
	found []*wiredNode
	// wholeHost is true if so, and anyPort if the plan's ports do not tell those adapters apart.
	wholeHost, anyPort bool
	// markings are those that the plan gives its ports. panel and slotFirst say how they are read.
	markings  []Marking
	panel     link.Panel
	slotFirst bool
	// repeated is true if the name is a factory name or is not unique in the plan.
	// sharesShortName is true if another node has the same short name.
	repeated, sharesShortName bool
	cables                    int
}

// planCheck compares a plan with a fabric.
type planCheck struct {
	*wiring
	placed []placedNode
	// cables are the plan's. Each numbered adapter of a host has become a node of placed.
	cables []PlannedCable
	inPlan map[*wiredNode]bool
	// hostsPlanned holds the switches to which the plan cables a host.
	hostsPlanned map[*wiredNode]bool
	// matchedByCables counts the nodes that were matched by their cables alone.
	matchedByCables int
	// numbered counts the hosts whose numbers were read as adapters.
	numbered int
}

// placeNodes matches the plan's nodes to the fabric's by GUID, then by name, then by where their cables lead.
func (c *planCheck) placeNodes() {
	names := stats.CountBy(c.plan.Nodes, func(n PlannedNode) string { return graph.NameKey(n.Name) })
	shortNames := stats.CountBy(c.plan.Nodes, func(n PlannedNode) string { return link.ShortName(n.Name) })
	for i, planned := range c.plan.Nodes {
		ambiguousName := names[graph.NameKey(planned.Name)] > 1 || link.IsFactoryName(planned.Name)
		c.placed[i] = placedNode{
			PlannedNode:     planned,
			sharesShortName: shortNames[link.ShortName(planned.Name)] > 1,
			repeated:        planned.GUID != 0 && ambiguousName,
		}
	}
	for _, cable := range c.cables {
		for _, end := range cable {
			if p := &c.placed[end.Node]; end.Marking != (Marking{}) {
				p.markings = append(p.markings, end.Marking)
			}
		}
	}
	for i := range c.placed {
		if n := c.byGUID[c.placed[i].GUID]; n != nil && n.answered() {
			c.place(&c.placed[i], n)
		}
	}
	for i := range c.placed {
		if p := &c.placed[i]; p.found == nil && p.GUID != 0 {
			c.placeByPortGUID(p)
		}
	}
	byHost := c.adaptersByHost()
	for i := range c.placed {
		if p := &c.placed[i]; p.found == nil {
			c.placeByName(p, byHost)
		}
	}
	c.placeNumberedAdapters()
	for _, cable := range c.cables {
		c.placed[cable[0].Node].cables++
		c.placed[cable[1].Node].cables++
	}
	// A round reaches one hop further, and six lead from any host of three tiers to any other.
	for range 6 {
		if !c.placeByCables() {
			break
		}
	}
}

func (c *planCheck) place(p *placedNode, nodes ...*wiredNode) {
	p.found = nodes
	p.chooseReading()
	for _, n := range nodes {
		c.inPlan[n] = true
	}
}

// placeByPortGUID finds an adapter of the same name whose GUID is just below. The ports of ConnectX-3, Connect-IB and
// older cards count on from their node's GUID.
func (c *planCheck) placeByPortGUID(p *placedNode) {
	const farthest = 8
	for below := link.GUID(1); below <= farthest; below++ {
		n := c.byGUID[p.GUID-below]
		isNamesake := n != nil && n.role == graph.RoleHost && graph.NameKey(n.name) == graph.NameKey(p.Name)
		if isNamesake && (!c.inPlan[n] || n.portCount() > 1) {
			c.place(p, n)
			return
		}
	}
}

func (c *planCheck) adaptersByHost() map[string][]*wiredNode {
	byHost := map[string][]*wiredNode{}
	for _, n := range c.nodes {
		if host, _, ok := graph.SplitDescription(graph.LooseName(n.name)); ok && n.named && n.role == graph.RoleHost {
			byHost[host] = append(byHost[host], n)
		}
	}
	return byHost
}

func (c *planCheck) placeByName(p *placedNode, byHost map[string][]*wiredNode) {
	namesakes := c.byName[graph.NameKey(p.Name)]
	if namesakes == nil {
		namesakes = c.byLooseName[graph.LooseName(p.Name)]
	}
	switch adapters := byHost[graph.LooseName(p.Name)]; {
	case len(namesakes) == 1 && !p.repeated && (p.GUID == 0 || !c.inPlan[namesakes[0]]):
		c.place(p, namesakes[0])
	case c.byGUID[p.GUID] != nil: // It is only remembered, and nothing has taken its name.
		c.place(p, c.byGUID[p.GUID])
	case adapters != nil && p.GUID == 0:
		c.place(p, adapters...)
		p.wholeHost = true
	}
}

// placeByCables takes an absent node to be the one that most of its cables lead
// to, if that is a switch that the plan lacks or an adapter with no name of its own.
// Unmanaged switches have no name, and a host has none until it has booted.
func (c *planCheck) placeByCables() (progress bool) {
	votes := map[int]map[link.GUID]int{}
	cast := map[int]int{}
	for _, cable := range c.cables {
		for side, absent := range cable {
			near, exact := c.portOf(cable[1-side])
			if c.placed[absent.Node].found != nil || !exact || c.at[near] == nil {
				continue
			}
			far := c.at[near].Across(near)
			n := c.byGUID[far.GUID]
			cast[absent.Node]++
			if n == nil || c.inPlan[n] || n.named && n.role == graph.RoleHost {
				continue
			}
			if votes[absent.Node] == nil {
				votes[absent.Node] = map[link.GUID]int{}
			}
			votes[absent.Node][far.GUID]++
		}
	}
	for i := range c.placed {
		guid, count, _ := stats.Commonest(votes[i])
		n := c.byGUID[guid]
		elected := 2*count > cast[i] && !c.inPlan[n]
		switch p, adapters := &c.placed[i], c.freeAdapters(votes[i]); {
		case p.mayBeHost() && 2*len(adapters) > cast[i] && (len(adapters) > 1 || c.plan.NumbersAdapters):
			c.place(p, adapters...)
			p.anyPort = true
		// A single cable may be a wrong one, so it takes two to overrule a switch's own name.
		case elected && (count > 1 || !n.named):
			c.place(p, n)
		default:
			continue
		}
		c.matchedByCables++
		progress = true
	}
	return progress
}

// mayBeHost holds for a node that the plan gives neither a GUID nor a device.
func (p *placedNode) mayBeHost() bool { return p.GUID == 0 && !strings.Contains(p.Name, " ") }

// freeAdapters lists the adapters among the candidates that no node of the plan has taken.
func (c *planCheck) freeAdapters(candidates map[link.GUID]int) (adapters []*wiredNode) {
	for guid := range candidates {
		if n := c.byGUID[guid]; n.role == graph.RoleHost && !c.inPlan[n] {
			adapters = append(adapters, n)
		}
	}
	slices.SortFunc(adapters, func(a, b *wiredNode) int { return cmp.Compare(a.guid, b.guid) })
	return adapters
}
