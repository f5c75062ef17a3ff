package cabling

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// comparePlan finds the cables that are on the wrong port, extra or missing.
// A cable that was seen before and is down counts as being there: it is link_down's to report.
func (w *wiring) comparePlan() {
	if w.plan == nil {
		return
	}
	c := &planCheck{
		wiring:       w,
		placed:       make([]placedNode, len(w.plan.Nodes)),
		cables:       slices.Clone(w.plan.Cables),
		inPlan:       map[*wiredNode]bool{},
		hostsPlanned: map[*wiredNode]bool{},
	}
	c.placeNodes()
	if len(c.inPlan) == 0 {
		c.reportForeignPlan()
		return
	}
	var unmet []*PlannedCable
	inPlace := 0
	for i := range c.cables {
		cable := &c.cables[i]
		if c.leadsToAggregationNode(cable) {
			continue
		}
		c.noteScope(cable)
		l := c.linkFor(cable)
		if l == nil {
			unmet = append(unmet, cable)
			continue
		}
		w.planned[l] = true
		switch {
		case !l.Live():
		case c.isVague(cable[0]) || c.isVague(cable[1]):
			w.vague[l] = true
		default:
			inPlace++
		}
	}
	explained := c.reportWrongPorts(c.matchMisplaced(unmet))
	c.reportMissing(slices.DeleteFunc(unmet, func(cable *PlannedCable) bool { return explained[cable] }))
	c.noteComparison(inPlace)
	c.reportExtras()
}

// noteComparison says how the plan was read, and what of it could not be compared.
func (c *planCheck) noteComparison(inPlace int) {
	c.note("The plan has %s, of which %d are up and in place.", text.Counted(len(c.cables), "cable"), inPlace)
	if len(c.vague) > 0 {
		first := c.links[slices.IndexFunc(c.links, func(l *graph.Link) bool { return c.vague[l] })]
		c.doubts = append(c.doubts, fmt.Sprintf("For %s of the plan, such as that from %s to %s, the nodes are right "+
			"but the adapter or port was not compared. Give both ends a column titled `port`, "+
			"and a host's device by name, like mlx5_0, once the host has booted.",
			text.Counted(len(c.vague), "cable"), c.endLabel(first.Ends[0]), c.endLabel(first.Ends[1])))
	}
	if c.numbered > 0 {
		c.note("For %s, the plan's numbers were read as adapters: 1 is mlx5_0 or HCA-1.", text.Counted(c.numbered, "host"))
	}
	if guessed := stats.CountBy(c.placed, func(p placedNode) bool { return p.guessesPanel() })[true]; guessed > 0 {
		c.note("The faceplate of %s is not known. Ports were counted through the cages in order: 2/1 is port 3.",
			text.CountedAs(guessed, "switch", "switches"))
	}
	if c.matchedByCables > 0 {
		c.note("No GUID or name matches %s of the plan. Each was taken to be the node that its cables lead to.",
			text.Counted(c.matchedByCables, "node"))
	}
}

// noteScope records whether the plan gives a switch hosts or uplinks. A node that is not in the
// fabric counts as a host if it has one cable, and as a switch otherwise.
func (c *planCheck) noteScope(cable *PlannedCable) {
	for side, end := range cable {
		near := &c.placed[end.Node]
		far := &c.placed[cable[1-side].Node]
		switch {
		case !near.is(graph.RoleSwitch):
		case far.is(graph.RoleHost) || far.found == nil && far.cables == 1:
			c.hostsPlanned[near.found[0]] = true
		default:
			c.uplinksPlanned[near.found[0]] = true
		}
	}
}

// linkFor finds a cable that is as planned, and that no other line of the plan has taken.
func (c *planCheck) linkFor(cable *PlannedCable) *graph.Link {
	from := cable[0]
	if _, exact := c.portOf(from); !exact {
		from = cable[1]
	}
	for _, l := range c.linksAt(from) {
		straight := c.fits(cable[0], l.Ends[0]) && c.fits(cable[1], l.Ends[1])
		reversed := c.fits(cable[0], l.Ends[1]) && c.fits(cable[1], l.Ends[0])
		if !c.planned[l] && (straight || reversed) {
			return l
		}
	}
	return nil
}

// planMatch is a guess that a link is a planned cable with one end in the wrong place.
type planMatch struct {
	link  *graph.Link
	cable *PlannedCable
	// right is the link's end that stays, and wrong the one that belongs at wanted.
	right, wrong graph.End
	wanted       PlannedEnd
	weight       int
}

// matchMisplaced pairs the links that are not as planned with the planned cables that are not there, the likeliest
// pairs first.
func (c *planCheck) matchMisplaced(unmet []*PlannedCable) map[*graph.Link]planMatch {
	var candidates []planMatch
	for _, cable := range unmet {
		for side, end := range cable {
			for _, l := range c.linksAt(end) {
				if !c.planned[l] && l.Ends[1].GUID != 0 {
					candidates = append(candidates, c.weighMatch(l, cable, side))
				}
			}
		}
	}
	matches := map[*graph.Link]planMatch{}
	taken := map[*PlannedCable]bool{}
	for weight := hostMoved; weight >= 0; weight-- {
		for _, match := range candidates {
			if match.weight == weight && matches[match.link].link == nil && !taken[match.cable] {
				matches[match.link] = match
				taken[match.cable] = true
			}
		}
	}
	return matches
}

// The weights of a match, from the least likely.
const (
	uplinkToWrongSpine = 1 + iota
	wrongPortOfRightSwitch
	hostMoved
)

func (c *planCheck) weighMatch(l *graph.Link, cable *PlannedCable, side int) planMatch {
	match := planMatch{link: l, cable: cable, right: l.Ends[0], wrong: l.Ends[1], wanted: cable[1-side]}
	if !c.fits(cable[side], match.right) {
		match.right, match.wrong = match.wrong, match.right
	}
	switch {
	case match.right.Role == graph.RoleHost:
		match.weight = hostMoved
	case slices.Contains(c.placed[match.wanted.Node].found, c.byGUID[match.wrong.GUID]):
		match.weight = wrongPortOfRightSwitch
	case c.byGUID[match.right.GUID].hosts > 0:
		match.weight = uplinkToWrongSpine
	}
	return match
}

// reportWrongPorts returns the planned cables that it has accounted for.
func (c *planCheck) reportWrongPorts(matches map[*graph.Link]planMatch) (explained map[*PlannedCable]bool) {
	explained = map[*PlannedCable]bool{}
	for _, l := range c.links {
		match, matched := matches[l]
		if !matched {
			continue
		}
		explained[match.cable] = true
		c.planned[l] = true
		if !l.Live() {
			continue
		}
		message := fmt.Sprintf("%s is cabled to %s, but the plan says %s", c.endLabel(match.right),
			c.endLabel(match.wrong), c.plannedLabel(match.wanted))
		action := "Move the cable."
		cables := []string{l.Cable().String()}
		if c.placed[match.wanted.Node].found == nil {
			message += ", which is not in the fabric"
			action = "Check the cable, and the name in the plan."
		}
		if target, exact := c.portOf(match.wanted); exact && c.at[target] != nil && c.at[target].Live() {
			other := c.at[target]
			occupant := c.endLabel(other.Across(target))
			if theirs, matched := matches[other]; matched && c.fits(theirs.wanted, match.wrong) {
				message += "; swap it with the cable of " + occupant + ", which is there"
				action = "Swap the two cables."
				cables = append(cables, other.Cable().String())
			} else {
				action = "First move the cable of " + occupant + ", which is in its place. Then move this one."
			}
		}
		c.reportLink(l, WrongPort, problem.Finding{Message: message, Advice: action + " " + acceptOrReplan(cables...)})
	}
	return explained
}

func acceptOrReplan(what ...string) string {
	return "If it is deliberate, change the plan or run " + forgetCommand(what...) + "."
}

// reportForeignPlan reports a plan of which no node is in the fabric as one problem, rather than one for each cable.
func (c *planCheck) reportForeignPlan() {
	if len(c.nodes) == 0 || len(c.placed) == 0 {
		return
	}
	c.report(problem.LinkMiswired, problem.Finding{
		Message: fmt.Sprintf("none of the plan's %s is in the fabric: the plan has names like %q, "+
			"and the fabric has names like %q",
			text.Counted(len(c.placed), "node"), c.placed[0].label(), c.nodes[0].label),
		Advice: "Check that `--fabric.plan` is the plan of this fabric. " +
			"Its names must be those that `ib_exporter fabric links` lists.",
	}, Problem{
		Problem: problem.Problem{Subject: "plan"}, Reason: CableMissing, Condition: string(CableMissing), byPlan: true,
	})
}
