package cabling

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// portOf returns the fabric's port for a planned end. It reports false if the
// node was not found, or the plan allows several ports.
func (c *planCheck) portOf(end PlannedEnd) (id link.EndID, exact bool) {
	if p := &c.placed[end.Node]; p.found != nil && !p.anyPort && end.namesPort() {
		return link.EndID{GUID: p.found[0].guid, Port: p.number(end)}, true
	}
	return link.EndID{}, false
}

// isVague holds for an end at which the plan would not notice two cables being swapped, or a number being wrong.
func (c *planCheck) isVague(end PlannedEnd) bool {
	_, exact := c.portOf(end)
	return !exact && (end.namesPort() || len(c.linksAt(end)) > 1)
}

func (c *planCheck) fits(planned PlannedEnd, end graph.End) bool {
	if id, exact := c.portOf(planned); exact {
		return id == end.EndID
	}
	return slices.Contains(c.placed[planned.Node].found, c.byGUID[end.GUID])
}

// linksAt lists the cables that have an end that fits.
func (c *planCheck) linksAt(end PlannedEnd) (links []*graph.Link) {
	if id, exact := c.portOf(end); exact {
		if l := c.at[id]; l != nil {
			links = append(links, l)
		}
		return links
	}
	for _, n := range c.placed[end.Node].found {
		links = append(links, n.links...)
	}
	return links
}

// label is the fabric's name for a node if it has one, and otherwise the plan's.
func (p *placedNode) label() string {
	switch {
	case len(p.found) == 1 && p.found[0].named && !p.anyPort:
		return p.found[0].label
	case p.repeated || p.Name == "":
		return link.WithID(p.Name, p.GUID.String())
	case p.sharesShortName:
		return p.Name
	default:
		return link.ShortName(p.Name)
	}
}

func (c *planCheck) plannedLabel(end PlannedEnd) string {
	p := &c.placed[end.Node]
	_, _, isAdapter := graph.SplitDescription(p.label())
	onlyPort := end.Port == 1 && p.cables == 1 && (isAdapter || p.is(graph.RoleHost))
	if !end.namesPort() || onlyPort {
		return p.label()
	}
	return p.label() + " port " + p.portName(end)
}

func (p *placedNode) is(role graph.NodeRole) bool { return p.found != nil && p.found[0].role == role }

// leadsToAggregationNode finds the aggregation nodes that the plan's reader has kept because they were renamed.
func (c *planCheck) leadsToAggregationNode(cable *PlannedCable) bool {
	for side, end := range cable {
		port, _ := c.portOf(end)
		far := c.placed[cable[1-side].Node].PlannedNode
		node, found := c.aggregationNodes[port]
		if found && (node.GUID == far.GUID || graph.NameKey(node.Name) == graph.NameKey(far.Name)) {
			return true
		}
	}
	return false
}
