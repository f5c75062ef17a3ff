package listing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// picture is the switches of a fabric, those that are only remembered or planned included, and their cables.
type picture struct {
	byGUID map[link.GUID]*drawnSwitch
	cables []drawnCable
}

type drawnSwitch struct {
	render.Switch
	guid        link.GUID
	hosts, tier int
	// pod is the same for the leaves that share spines, and empty for other switches.
	pod string
	// neighbors has the far end of each cable to another switch.
	neighbors []*drawnSwitch
	// upward are the cables that it is the lower end of.
	upward []drawnCable
	// remarks has the ports of each thing that is written under it.
	remarks stats.Groups[remark, string]
}

// remark is a fault, and the node at the other end of the cables that have it.
type remark struct {
	level      problem.Level
	words, far string
}

// about reads like "ports 39, 40 missing, to spine-2".
func (r remark) about(ports ...string) render.Fault {
	written := render.Fault{Level: r.level, Text: r.words}
	if names := text.Join(", ", ports...); strings.Contains(names, ",") {
		written.Text = "ports " + names + " " + r.words
	} else if names != "" {
		written.Text = "port " + names + " " + r.words
	}
	if r.far != "" {
		written.Detail = "to " + r.far
	}
	return written
}

// drawnCable is between two switches.
type drawnCable struct {
	ends [2]*drawnSwitch
	// names are those of the two ports.
	names [2]string
	fault
}

// fault is zero for a sound cable.
type fault struct {
	level  problem.Level
	words  string
	absent bool
}

// switches returns the picture's switches by name, each with its tier and its cables.
func (l *Listing) switches() []*drawnSwitch {
	p := picture{byGUID: map[link.GUID]*drawnSwitch{}}
	for _, subnet := range l.verdict.Subnets {
		for _, n := range subnet.Nodes {
			if n.Role == graph.RoleSwitch {
				p.switchAt(n.Ports[len(n.Ports)-1].End())
			}
		}
	}
	byCable := map[string][]listedProblem{}
	for _, found := range l.Problems {
		if s := p.byGUID[found.node]; s != nil && found.Cable == "" {
			s.Level = s.Level.Worse(problem.Level(found.Severity))
			if found.Kind != problem.UplinksMissing { // Its cables say more.
				s.remarks.Add(remark{level: problem.Level(found.Severity), words: string(found.Kind)}, "")
			}
		} else if found.Subject == "" {
			byCable[found.Cable] = append(byCable[found.Cable], found)
		}
	}
	for i := range l.verdict.Links {
		p.addLink(&l.verdict.Links[i], byCable[l.verdict.Links[i].Cable().String()])
	}
	for _, found := range l.verdict.Cabling.Problems {
		for _, missing := range found.Missing {
			p.addCable(missing.Ends, fault{problem.Level(found.Severity), "missing", true})
		}
	}
	switches := slices.SortedFunc(maps.Values(p.byGUID), compareSwitches)
	rank(switches)
	for _, c := range p.cables {
		c.attach()
	}
	for _, s := range switches {
		for remark, ports := range s.remarks.All() {
			s.Faults = append(s.Faults, remark.about(ports...))
		}
	}
	return switches
}

func compareSwitches(a, b *drawnSwitch) int {
	return cmp.Or(cmp.Compare(a.tier, b.tier), text.Compare(a.Name, b.Name), cmp.Compare(a.guid, b.guid))
}

// switchAt adds the end's switch and port if they are new. It returns nil for an end that is no known switch's.
func (p *picture) switchAt(end graph.End) *drawnSwitch {
	if end.Role != graph.RoleSwitch || end.GUID == 0 {
		return nil
	}
	s := p.byGUID[end.GUID]
	if s == nil {
		s = &drawnSwitch{guid: end.GUID, Switch: render.Switch{Name: end.Brief()}}
		p.byGUID[end.GUID] = s
	}
	s.Ports = append(s.Ports, make([]render.Port, max(0, end.Port-len(s.Ports)))...)
	return s
}

func (p *picture) addLink(l *fabric.Link, problems []listedProblem) {
	sharpEngine := graph.IsAggregationNode(l.Ends[1].Name) || l.Ports[1] != nil && l.Ports[1].Node.IsAggregationNode()
	if sharpEngine && len(problems) == 0 {
		return
	}
	for _, end := range l.Ends {
		s := p.switchAt(end)
		if s != nil && end.Port > 0 {
			s.Ports[end.Port-1].Cabled = l.Up()
		}
		if s != nil && l.Type() == graph.HostLink {
			s.hosts++
		}
	}
	p.addCable(l.Ends, fault{levelOf(problems), strings.Join(kinds(problems), ", "), !l.Up()})
}

// addCable marks the cable's ports. A faulty one that leads to no switch is also written under the switch it has.
func (p *picture) addCable(ends [2]graph.End, f fault) {
	c := drawnCable{fault: f}
	for side, end := range ends {
		c.ends[side] = p.switchAt(end)
		if s := c.ends[side]; s != nil && f.level != "" {
			s.Level = s.Level.Worse(f.level)
			c.names[side] = portName(end)
			if end.Port > 0 {
				s.Ports[end.Port-1].Level = s.Ports[end.Port-1].Level.Worse(f.level)
			}
		}
	}
	if c.ends[0] != nil && c.ends[1] != nil {
		p.cables = append(p.cables, c)
		c.ends[0].neighbors = append(c.ends[0].neighbors, c.ends[1])
		c.ends[1].neighbors = append(c.ends[1].neighbors, c.ends[0])
		return
	}
	for side, s := range c.ends {
		if s != nil && f.level != "" {
			s.remarks.Add(remark{f.level, f.words, ends[1-side].Brief()}, c.names[side])
		}
	}
}

// portName is the faceplate's name alone, as a picture has little room.
func portName(end graph.End) string {
	if end.Port == 0 {
		return ""
	}
	name, _, _ := strings.Cut(end.PortName(), " ")
	return name
}

// attach hands the cable to its lower end, once the tiers are known.
func (c drawnCable) attach() {
	if compareSwitches(c.ends[0], c.ends[1]) > 0 {
		slices.Reverse(c.ends[:])
		slices.Reverse(c.names[:])
	}
	lower := c.ends[0]
	lower.upward = append(lower.upward, c)
	if c.level != "" {
		lower.remarks.Add(remark{c.level, c.words, c.ends[1].Name}, c.names[0])
	}
}
