package cabling

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// wiring indexes the cables of a sweep, seen and remembered, and collects what is found in them.
type wiring struct {
	problems []Problem
	notes    []string
	doubts   []string

	sweep *graph.Sweep
	plan  *Plan
	// links leaves out the aggregation nodes.
	links  []*graph.Link
	at     map[link.EndID]*graph.Link
	nodes  []*wiredNode
	byGUID map[link.GUID]*wiredNode
	// aggregationNodes are keyed by the switch port that leads to each.
	aggregationNodes map[link.EndID]graph.End
	// byName and byLooseName hold a remembered node only if none that answered has its name.
	byName, byLooseName map[string][]*wiredNode
	// planned holds the links that were judged by the plan, and uplinksPlanned the switches whose uplinks the plan
	// lists.
	planned        map[*graph.Link]bool
	uplinksPlanned map[*wiredNode]bool
	// vague holds the planned links whose adapter or port the plan does not tell.
	vague map[*graph.Link]bool
}

// wiredNode is a node with at least one cable.
type wiredNode struct {
	guid link.GUID
	name string
	role graph.NodeRole
	// seen has the node as each subnet's sweep saw it. It is empty for one that is only remembered.
	seen   []*graph.Node
	subnet *graph.Subnet
	links  []*graph.Link
	hosts  int
	// named is false for a factory or repeated description.
	named bool
	// label is the node's name in messages, and is unique.
	label string
}

func newWiring(sweep *graph.Sweep, links []*graph.Link) *wiring {
	w := &wiring{
		sweep:            sweep,
		at:               make(map[link.EndID]*graph.Link, 2*len(links)),
		byGUID:           map[link.GUID]*wiredNode{},
		byName:           map[string][]*wiredNode{},
		byLooseName:      map[string][]*wiredNode{},
		planned:          map[*graph.Link]bool{},
		vague:            map[*graph.Link]bool{},
		uplinksPlanned:   map[*wiredNode]bool{},
		aggregationNodes: map[link.EndID]graph.End{},
	}
	for _, l := range links {
		if graph.IsAggregationNode(l.Ends[1].Name) || l.Ports[1] != nil && l.Ports[1].Node.IsAggregationNode() {
			w.aggregationNodes[l.Cable()] = l.Ends[1]
		} else {
			w.addLink(l)
		}
	}
	for _, subnet := range sweep.Subnets {
		for _, node := range subnet.Nodes {
			if n := w.byGUID[node.GUID]; n != nil {
				n.seen = append(n.seen, node)
				n.subnet = cmp.Or(n.subnet, subnet)
			}
		}
	}
	w.indexNames()
	return w
}

func (w *wiring) addLink(l *graph.Link) {
	w.links = append(w.links, l)
	for side, end := range l.Ends {
		if end.GUID == 0 {
			continue
		}
		n := w.byGUID[end.GUID]
		if n == nil {
			n = &wiredNode{guid: end.GUID, name: end.Name, role: end.Role}
			w.byGUID[end.GUID] = n
			w.nodes = append(w.nodes, n)
		}
		w.at[end.EndID] = l
		n.links = append(n.links, l)
		if l.Ends[1-side].Role == graph.RoleHost {
			n.hosts++
		}
	}
}

func (w *wiring) indexNames() {
	add := func(index map[string][]*wiredNode, key string, n *wiredNode) {
		if others := index[key]; len(others) == 0 || others[0].answered() == n.answered() {
			index[key] = append(others, n)
		} else if n.answered() {
			index[key] = []*wiredNode{n}
		}
	}
	for _, n := range w.nodes {
		if !link.IsFactoryName(n.name) {
			add(w.byName, graph.NameKey(n.name), n)
			add(w.byLooseName, graph.LooseName(n.name), n)
		}
	}
	for _, n := range w.nodes {
		n.named = slices.Equal(w.byName[graph.NameKey(n.name)], []*wiredNode{n})
		switch {
		case !n.named || link.IsDefaultName(n.name):
			n.label = link.Brief(link.WithID(n.name, n.guid.String()))
		case len(w.byLooseName[graph.LooseName(n.name)]) == 1:
			n.label = link.ShortName(n.name)
		default: // The chips of a director switch share its name.
			n.label = n.name
		}
	}
}

func (n *wiredNode) answered() bool { return len(n.seen) > 0 }

// port returns nil unless the port was read.
func (n *wiredNode) port(number int) *graph.Port {
	for _, node := range n.seen {
		if number < len(node.Ports) && node.Ports[number].Read {
			return &node.Ports[number]
		}
	}
	return nil
}

// portCount goes by the cables of a node that is only remembered.
func (n *wiredNode) portCount() int {
	if !n.answered() {
		return len(n.links)
	}
	return len(n.seen[0].Ports) - 1
}

// end is zero for a nil node.
func (n *wiredNode) end(number int) graph.End {
	if n == nil {
		return graph.End{}
	}
	return graph.End{
		EndID: link.EndID{GUID: n.guid, Port: number}, Name: n.name, Role: n.role,
		Namesake: !n.named && !link.IsFactoryName(n.name), Faceplate: n.panel().Faceplate(number),
	}
}

// portLabel reads like "leaf-03 port 17" or "gpu01 mlx5_0".
func (n *wiredNode) portLabel(number int) string {
	onlyPort := n.role == graph.RoleHost && number == 1 && len(n.links) == 1
	if number == 0 || onlyPort {
		return n.label
	}
	return n.label + " port " + n.portName(number)
}

func (n *wiredNode) portName(number int) string { return n.panel().Faceplate(number).PortName(number) }

// panel is zero for a node that is only remembered.
func (n *wiredNode) panel() link.Panel {
	if !n.answered() {
		return link.Panel{}
	}
	return n.seen[0].Panel()
}

func (w *wiring) endLabel(end graph.End) string { return w.byGUID[end.GUID].portLabel(end.Port) }

// report adds a problem. Its words come from the finding, and its place and condition from at.
func (w *wiring) report(kind problem.Kind, finding problem.Finding, at Problem) {
	reported := at
	reported.Problem = finding.Problem(kind)
	reported.Cable = at.Cable
	reported.Subject = handleOf(at.Subject)
	w.problems = append(w.problems, reported)
}

// reportLink is for a cable that is there and should not be.
func (w *wiring) reportLink(l *graph.Link, reason Miswiring, found problem.Finding) {
	w.report(problem.LinkMiswired, found, Problem{
		Problem:   problem.Problem{Cable: l.Cable()},
		Reason:    reason,
		Condition: l.Ends[1].EndID.String(),
		byPlan:    reason != WrongRail,
	})
}

func (w *wiring) note(format string, figures ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, figures...))
}
