package cabling

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// An absent or extra node with at least minFoldedCables cables is one problem, rather than one for each cable.
const minFoldedCables = 3

// reportMissing reports a cable only if the sweep shows that it is not there. A cable behind a silent switch is not
// missing.
func (c *planCheck) reportMissing(cables []*PlannedCable) {
	sweptAll := c.sweep.Complete() && c.sweep.Failure == ""
	absent := map[*placedNode][]string{}
	missing := map[*placedNode][]MissingCable{}
	for _, cable := range cables {
		near := cable[0]
		far := cable[1]
		if c.rank(far) > c.rank(near) {
			near, far = far, near
		}
		state, vacant := c.vacancy(near)
		if !vacant {
			state, vacant = c.vacancy(far)
		}
		nearNode := &c.placed[near.Node]
		farNode := &c.placed[far.Node]
		switch {
		case nearNode.found == nil:
			if sweptAll {
				absent[nearNode] = append(absent[nearNode], c.plannedLabel(far))
				missing[nearNode] = append(missing[nearNode], c.plannedCable(near, far))
			}
		case !vacant:
		case farNode.found == nil && farNode.cables >= minFoldedCables:
			absent[farNode] = append(absent[farNode], c.plannedLabel(near))
			missing[farNode] = append(missing[farNode], c.plannedCable(near, far))
		default:
			c.reportMissingCable(near, far, state)
		}
	}
	for i := range c.placed {
		if p := &c.placed[i]; absent[p] != nil {
			slices.SortFunc(absent[p], text.Compare)
			c.report(problem.LinkMiswired, problem.Finding{
				Message: fmt.Sprintf("%s is in the plan but not in the fabric, "+
					"so the cables to it are missing from %s", p.label(), text.List(absent[p], namesShown)),
				Advice: "Check that it is switched on and cabled, " +
					"and that the plan spells its name as the fabric does. " + acceptOrReplan(p.label()),
			}, Problem{
				Problem:   problem.Problem{Subject: p.label()},
				Missing:   missing[p],
				Reason:    CableMissing,
				Condition: string(CableMissing),
				byPlan:    true,
			})
		}
	}
}

// rank chooses the end by which a missing cable is named. From the highest rank down, that is
// a leaf, another switch, a host, and the absent node with more cables.
func (c *planCheck) rank(end PlannedEnd) int {
	const found = 1 << 30
	switch p := &c.placed[end.Node]; {
	case p.found == nil:
		return p.cables
	case !p.is(graph.RoleSwitch):
		return found
	default:
		return found + 1 + min(p.found[0].hosts, 1)
	}
}

// vacancy reports whether the sweep shows that a planned cable is not at this end, and how.
func (c *planCheck) vacancy(end PlannedEnd) (state string, vacant bool) {
	id, exact := c.portOf(end)
	if !exact {
		found := c.placed[end.Node].found
		return "", found != nil && found[0].answered() && c.sweep.Complete()
	}
	n := c.byGUID[id.GUID]
	l := c.at[id]
	switch {
	case !n.answered():
		return "", false
	case id.Port >= len(n.seen[0].Ports):
		return n.label + " has no such port", true
	case l != nil && l.Live():
		return "that port has the cable of " + c.endLabel(l.Across(id)), true
	case l == nil && n.port(id.Port) != nil:
		return fmt.Sprintf("the port is down (%s)", n.port(id.Port).PhysicalState), true
	}
	return "", false
}

func (c *planCheck) reportMissingCable(near, far PlannedEnd, state string) {
	id, exact := c.portOf(near)
	found := Problem{
		Problem:   problem.Problem{Cable: id, Subject: c.plannedLabel(far)},
		Missing:   []MissingCable{c.plannedCable(near, far)},
		Reason:    CableMissing,
		Condition: string(CableMissing),
		byPlan:    true,
	}
	handle := id.String()
	advice := "Plug the cable in at both ends, or replace it."
	if !exact {
		found.Subject = c.plannedLabel(near) + " to " + found.Subject
		handle = found.Subject
	}
	var hosts []string
	if farNode := &c.placed[far.Node]; !farNode.is(graph.RoleSwitch) {
		hosts = []string{farNode.label()}
		advice = "If " + farNode.label() + " is on, plug the cable in at both ends, or replace it."
	}
	c.report(problem.LinkMiswired, problem.Finding{
		Message: text.Join(": ",
			fmt.Sprintf("the plan's cable from %s to %s is missing", c.plannedLabel(near), c.plannedLabel(far)), state),
		Advice: advice + " " + acceptOrReplan(handle), Peers: hosts,
	}, found)
}

// covers reports whether the plan would list a cable from a switch to another node. A plan that a person
// wrote may leave out the other racks on its spines, or all hosts, or all uplinks.
func (c *planCheck) covers(from, to *wiredNode) bool {
	switch {
	case !c.inPlan[from] || c.plan.Whole:
		return c.inPlan[from]
	case to.role == graph.RoleHost:
		return len(c.hostsPlanned) > 0
	default:
		return c.uplinksPlanned[from] && (c.inPlan[to] || c.hostsPlanned[from])
	}
}

func (c *planCheck) reportExtras() {
	extraSwitches := map[*wiredNode]bool{}
	uncovered := 0
	for _, l := range c.links {
		if c.planned[l] || !l.Live() {
			continue
		}
		known := c.byGUID[l.Ends[0].GUID]
		other := c.byGUID[l.Ends[1].GUID]
		if !c.inPlan[known] && l.Type() == graph.SwitchLink {
			known, other = other, known
		}
		extraSwitch := other.role == graph.RoleSwitch && !c.inPlan[other] && c.plan.Whole
		switch {
		case !c.covers(known, other):
			uncovered++
		case extraSwitch && len(other.links) >= minFoldedCables:
			if !extraSwitches[other] {
				c.reportExtraSwitch(other)
			}
			extraSwitches[other] = true
		default:
			c.planned[l] = true
			c.reportLink(l, CableExtra, problem.Finding{
				Message: fmt.Sprintf("the cable from %s to %s is not in the plan", c.endLabel(l.Ends[0]),
					c.endLabel(l.Ends[1])),
				Advice: "Find out what it is for, and remove it if it is a mistake. " +
					acceptOrReplan(l.Cable().String()),
			})
		}
	}
	if uncovered > 0 {
		c.note("The fabric has %s more, in parts that the plan does not cover.", text.Counted(uncovered, "cable"))
	}
}

func (c *planCheck) reportExtraSwitch(n *wiredNode) {
	c.report(problem.LinkMiswired, problem.Finding{
		Message: fmt.Sprintf("the switch %s and its %s are not in the plan", n.label,
			text.Counted(len(n.links), "cable")),
		Advice: "Find out what it is for, and remove it if it is a mistake. " + acceptOrReplan(n.label),
	}, Problem{
		Problem:   problem.Problem{Cable: link.EndID{GUID: n.guid}, Subject: n.label},
		Reason:    CableExtra,
		Condition: string(CableExtra),
		byPlan:    true,
	})
}
