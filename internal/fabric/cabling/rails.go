package cabling

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// railLeaf is a leaf with the cables of one kind of host.
type railLeaf struct {
	*wiredNode
	ports []*railPort
	// rail is empty unless the leaf serves one rail. votes is how many of its ports are of that rail.
	rail  string
	votes int
}

// minRailVotes is the fewest cables that make a leaf a rail's.
const minRailVotes = 3

// compareRails finds the cables of another rail on leaves that serve one.
func (w *wiring) compareRails() {
	hosts, nameless := w.railHosts()
	kinds := sortIntoKinds(hosts)
	named := map[*wiredNode]int{}
	for _, h := range hosts {
		for _, port := range h.ports {
			named[w.byGUID[port.link.Ends[0].GUID]]++
		}
	}
	serving := map[*wiredNode]bool{}
	for _, kind := range kinds {
		leaves := w.leavesOf(kind)
		for _, leaf := range leaves {
			leaf.chooseRail(named[leaf.wiredNode])
		}
		dropChanceMajorities(kind, leaves)
		for _, leaf := range leaves {
			if leaf.rail != "" {
				serving[leaf.wiredNode] = true
			}
		}
		w.reportWrongRails(kind)
	}
	switch {
	case len(serving) > 0:
		w.note("Rails were compared on the %s one rail each.",
			text.CountedAs(len(serving), "leaf that serves", "leaves that serve"))
	case w.plan == nil:
		w.note("No leaf serves one rail, so only a plan (`--fabric.plan`) can show crossed cables.")
	}
	if nameless > 0 && len(serving) > 0 {
		w.note("The rail of %s is unknown, because the description is the factory's, "+
			"is repeated or is not HOST DEVICE.", text.Counted(nameless, "adapter"))
	}
}

func (w *wiring) leavesOf(kind *hostKind) (leaves []*railLeaf) {
	var ports []*railPort
	for _, h := range kind.hosts {
		ports = append(ports, h.ports...)
	}
	switchOf := func(p *railPort) *wiredNode { return w.byGUID[p.link.Ends[0].GUID] }
	for node, attached := range stats.GroupBy(ports, switchOf) {
		leaf := &railLeaf{wiredNode: node, ports: attached}
		for _, port := range attached {
			port.leaf = leaf
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}

// chooseRail decides whether the leaf serves one rail. A plain majority is not enough, since a leaf that two rails
// share has one as soon as a cable is out. A kind of host with under a third of the leaf's hosts gives the leaf no
// rail.
func (l *railLeaf) chooseRail(allKinds int) {
	rail, votes, second := stats.Commonest(stats.CountBy(l.ports, func(p *railPort) string { return p.rail }))
	clearMajority := 2*votes > len(l.ports) && votes > 2*second
	enoughHosts := votes >= minRailVotes && 3*len(l.ports) >= allKinds
	if clearMajority && enoughHosts {
		l.rail = rail
		l.votes = votes
	}
}

// dropChanceMajorities takes their rails from leaves that share hosts, unless three quarters of their cables
// follow those rails. Cabling with no pattern also gives some small leaves a majority.
func dropChanceMajorities(kind *hostKind, leaves []*railLeaf) {
	pods := stats.DisjointSets[*railLeaf]{}
	for _, h := range kind.hosts {
		for _, port := range h.ports {
			pods.Join(port.leaf, h.ports[0].leaf)
		}
	}
	for _, pod := range stats.GroupBy(leaves, pods.Root) {
		cables := 0
		following := 0
		for _, leaf := range pod {
			cables += len(leaf.ports)
			following += leaf.votes
		}
		for _, leaf := range pod {
			if 4*following < 3*cables {
				leaf.rail = ""
				leaf.votes = 0
			}
		}
	}
}

func (p *railPort) onWrongLeaf() bool { return p.leaf.rail != "" && p.leaf.rail != p.rail }

func (w *wiring) reportWrongRails(kind *hostKind) {
	otherPurposeHosts := kind.otherPurposeHosts()
	var miswired []*railPort
	for _, h := range kind.hosts {
		for _, port := range h.ports {
			judgedByPlan := w.planned[port.link] && !w.vague[port.link]
			if port.onWrongLeaf() && !judgedByPlan && !otherPurposeHosts[h] && !h.renumbered() {
				miswired = append(miswired, port)
			}
		}
	}
	for _, port := range miswired {
		port.pairWith(port.host.ports, func(other *railPort) bool {
			return other.leaf.rail == port.rail || other.leaf.rail == ""
		})
	}
	for _, port := range miswired {
		expectedLeaf := port.expectedLeaf()
		if expectedLeaf != nil {
			port.pairWith(expectedLeaf.ports, func(other *railPort) bool { return other.expectedLeaf() == port.leaf })
		}
		w.reportLink(port.link, WrongRail, port.wrongRailFinding(expectedLeaf))
	}
}

// pairWith looks for a cable that belongs where this one is.
func (p *railPort) pairWith(candidates []*railPort, fits func(*railPort) bool) {
	i := slices.IndexFunc(candidates, func(other *railPort) bool {
		unpaired := p.partner == nil && other.partner == nil
		belongsHere := other.rail == p.leaf.rail && other.leaf != p.leaf
		return unpaired && belongsHere && fits(other)
	})
	if i >= 0 {
		p.partner = candidates[i]
		candidates[i].partner = p
	}
}

// expectedLeaf returns the leaf to which the other hosts of the pod cable this rail, or nil.
func (p *railPort) expectedLeaf() (expectedLeaf *railLeaf) {
	sound := slices.IndexFunc(p.host.ports, func(other *railPort) bool { return other.leaf.rail == other.rail })
	if sound < 0 {
		return nil
	}
	votes := map[*railLeaf]int{}
	for _, sameLeaf := range p.host.ports[sound].leaf.ports {
		for _, port := range sameLeaf.host.ports {
			if port.rail == p.rail && port.leaf.rail == p.rail {
				votes[port.leaf]++
				if votes[port.leaf] > votes[expectedLeaf] {
					expectedLeaf = port.leaf
				}
			}
		}
	}
	return expectedLeaf
}

func (p *railPort) adapterLabel() string { return p.adapter.portLabel(p.link.Ends[1].Port) }

func (p *railPort) leafLabel() string { return p.leaf.portLabel(p.link.Ends[0].Port) }

func (p *railPort) wrongRailFinding(expectedLeaf *railLeaf) problem.Finding {
	remedy := "it belongs on a leaf that serves " + p.rail
	action := "Move the cable."
	cables := []string{p.link.Cable().String()}
	switch other := p.partner; {
	case other != nil:
		remedy = fmt.Sprintf("swap it with the cable of %s, in %s", other.adapterLabel(), other.leafLabel())
		action = "Swap the two cables at the leaves."
		cables = append(cables, other.link.Cable().String())
		if other.host == p.host {
			action = "Swap the two cables at " + p.host.name + "."
		}
	case expectedLeaf != nil:
		remedy = "it belongs on " + expectedLeaf.label
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s is cabled to %s, but that leaf serves %s; %s", p.adapterLabel(), p.leafLabel(),
			p.leaf.rail, remedy),
		Advice: fmt.Sprintf("%s Of the %d hosts like this one on the leaf, %d have %s there. "+
			"If the cabling is deliberate, run %s.",
			action, len(stats.CountBy(p.leaf.ports, func(p *railPort) *railHost { return p.host })), p.leaf.votes,
			p.leaf.rail, forgetCommand(cables...)),
	}
}
