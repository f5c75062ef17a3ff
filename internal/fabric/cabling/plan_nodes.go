package cabling

import (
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

// PlannedEnd is a port of Plan.Nodes[Node]. Port 0 stands for any.
type PlannedEnd struct{ Node, Port int }

// placedNode is a node of the plan, with the nodes of the fabric that it was matched to.
type placedNode struct {
	PlannedNode
	// found is empty for a node that is absent. If the plan names a host without a device, it has all of that host's
	// adapters.
	found   []*wiredNode
	anyPort bool
	// repeated is true if the name is a factory name or is not unique in the plan.
	// sharesShortName is true if another node has the same short name.
	repeated, sharesShortName bool
	cables                    int
}

// planCheck compares a plan with a fabric.
type planCheck struct {
	*wiring
	placed []placedNode
	inPlan map[*wiredNode]bool
	// hostsPlanned holds the switches to which the plan cables a host.
	hostsPlanned map[*wiredNode]bool
	// matchedByCables counts the nodes that were matched by their cables alone.
	matchedByCables int
}

// placeNodes matches the plan's nodes to the fabric's by GUID, then by name, then by where their cables lead.
func (c *planCheck) placeNodes() {
	names := stats.CountBy(c.plan.Nodes, func(n PlannedNode) string { return graph.NameKey(n.Name) })
	shortNames := stats.CountBy(c.plan.Nodes, func(n PlannedNode) string { return graph.ShortName(n.Name) })
	for i, planned := range c.plan.Nodes {
		ambiguousName := names[graph.NameKey(planned.Name)] > 1 || graph.IsFactoryName(planned.Name)
		c.placed[i] = placedNode{
			PlannedNode:     planned,
			sharesShortName: shortNames[graph.ShortName(planned.Name)] > 1,
			repeated:        planned.GUID != 0 && ambiguousName,
		}
		if n := c.byGUID[planned.GUID]; n != nil && n.answered() {
			c.place(&c.placed[i], n)
		}
	}
	byHost := c.adaptersByHost()
	for i := range c.placed {
		if p := &c.placed[i]; p.found == nil {
			c.placeByName(p, byHost)
		}
	}
	for _, cable := range c.plan.Cables {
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
	for _, n := range nodes {
		c.inPlan[n] = true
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
		p.anyPort = len(adapters) > 1
	}
}

// placeByCables takes an absent node to be the one that most of its cables lead
// to, if that is a switch that the plan lacks or an adapter with no name of its own.
// Unmanaged switches have no name, and a host has none until it has booted.
func (c *planCheck) placeByCables() (progress bool) {
	votes := map[int]map[link.GUID]int{}
	cast := map[int]int{}
	for _, cable := range c.plan.Cables {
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
		// A single cable may be a wrong one, so it takes two to overrule a switch's own name.
		if elected && (count > 1 || !n.named) {
			c.place(&c.placed[i], n)
			c.matchedByCables++
			progress = true
		}
	}
	return progress
}
