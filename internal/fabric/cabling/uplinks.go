package cabling

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// treeLeaf is a switch with hosts below it and other switches above.
type treeLeaf struct {
	*wiredNode
	// spines has the far end of each uplink. An uplink that is down but remembered counts, because it is reported as
	// link_down.
	spines []*wiredNode
	ports  []int
	// unsure is true when a port that may be an uplink gave no answer.
	unsure bool
}

// compareUplinks finds the leaves that have fewer uplinks than at least half of the similar
// leaves. Leaves are similar if they are of one model and share spines.
func (w *wiring) compareUplinks() {
	var leaves []*treeLeaf
	pods := stats.DisjointSets[*wiredNode]{}
	for _, n := range w.nodes {
		if leaf := w.asLeaf(n); leaf != nil {
			leaves = append(leaves, leaf)
			for _, spine := range leaf.spines {
				pods.Join(spine, leaf.spines[0])
			}
		}
	}
	type likeness struct {
		pod    *wiredNode
		device uint32
		ports  int
	}
	for _, like := range stats.GroupBy(leaves, func(l *treeLeaf) likeness {
		return likeness{pods.Root(l.spines[0]), l.seen[0].DeviceID, len(l.seen[0].Ports)}
	}) {
		w.compareLeaves(like)
	}
}

// asLeaf returns nil for a spine, and for a switch of a chain or a mesh, whose neighbors have hosts as it does.
func (w *wiring) asLeaf(n *wiredNode) *treeLeaf {
	if n.role != graph.RoleSwitch || n.hosts == 0 || !n.answered() {
		return nil
	}
	leaf := &treeLeaf{wiredNode: n}
	upward := 0
	for number := 1; number < len(n.seen[0].Ports); number++ {
		id := link.EndID{GUID: n.guid, Port: number}
		switch l := w.at[id]; {
		case l == nil:
			leaf.unsure = leaf.unsure || n.port(number) == nil
		case l.Type() == graph.UnknownLink:
			leaf.unsure = true
		case l.Type() == graph.SwitchLink:
			spine := w.byGUID[l.Across(id).GUID]
			if spine.hosts > 2*n.hosts { // This is a spine with a server on it, and the neighbor is its leaf.
				return nil
			}
			leaf.spines = append(leaf.spines, spine)
			leaf.ports = append(leaf.ports, number)
			if 2*spine.hosts < n.hosts {
				upward++
			}
		}
	}
	if 2*upward <= len(leaf.spines) {
		return nil
	}
	return leaf
}

func (w *wiring) compareLeaves(like []*treeLeaf) {
	usual, count, _ := stats.Commonest(stats.CountBy(like, func(l *treeLeaf) int { return len(l.spines) }))
	if 2*count < len(like) {
		return
	}
	full := slices.DeleteFunc(slices.Clone(like), func(l *treeLeaf) bool { return len(l.spines) != usual })
	hosts, _, _ := stats.Commonest(stats.CountBy(full, func(l *treeLeaf) int { return l.hosts }))
	pattern := patternOf(full)
	for _, leaf := range like {
		uplinks := len(leaf.spines)
		// A leaf that is partly filled may have uplinks in proportion.
		proportionate := 3*leaf.hosts <= 2*hosts && uplinks*hosts >= usual*leaf.hosts
		// If only half have the usual number, the other half may be built to a second design,
		// with another number of hosts or fewer cables to every spine.
		thinnerToEverySpine := pattern.reachedBy(leaf) && usual%uplinks == 0
		secondDesign := 2*count == len(like) && (leaf.hosts != hosts || thinnerToEverySpine)
		enough := uplinks >= usual || proportionate || secondDesign
		if enough || leaf.unsure || w.uplinksPlanned[leaf.wiredNode] {
			continue
		}
		missing := pattern.missingUplinks(leaf, usual-uplinks)
		w.findSpinePorts(leaf, missing)
		remedy := "Plug in or replace " + text.Counted(len(missing), "missing cable")
		remedy = text.Join(": ", remedy, w.listMissing(missing))
		accept := "If it is meant to have fewer, run " + forgetCommand(leaf.label) + "."
		w.report(problem.UplinksMissing, problem.Finding{
			Message: text.Join("; ", fmt.Sprintf("%s has %s, where %s %d", leaf.label, text.Counted(uplinks, "uplink"),
				text.CountedAs(count, "leaf like it has", "leaves like it have"), usual), pattern.lacking(leaf)),
			Advice: "Its hosts share less bandwidth to the other leaves. " + remedy + ". " + accept,
		}, Problem{
			Problem:   problem.Problem{Cable: link.EndID{GUID: leaf.guid}, Subject: leaf.label},
			Condition: strconv.Itoa(uplinks),
			Missing:   missing,
		})
	}
}

// uplinkPattern is what most of the leaves with the usual number of uplinks have in common.
type uplinkPattern struct {
	spines []uplinkTo
	ports  []int
	// spineAt has the spine that a port leads to, where most agree on that.
	spineAt map[int]*wiredNode
}

// uplinkTo is a leaf's first, second or later cable to one spine.
type uplinkTo struct {
	spine *wiredNode
	nth   int
}

func (l *treeLeaf) uplinks() []uplinkTo {
	uplinks := make([]uplinkTo, len(l.spines))
	counts := map[*wiredNode]int{}
	for i, spine := range l.spines {
		counts[spine]++
		uplinks[i] = uplinkTo{spine, counts[spine]}
	}
	return uplinks
}

func patternOf(leaves []*treeLeaf) uplinkPattern {
	type route struct {
		port  int
		spine *wiredNode
	}
	routesOf := func(l *treeLeaf) (routes []route) {
		for i, port := range l.ports {
			routes = append(routes, route{port, l.spines[i]})
		}
		return routes
	}
	spineAt := map[int]*wiredNode{}
	for _, usual := range onMost(leaves, routesOf) {
		spineAt[usual.port] = usual.spine
	}
	return uplinkPattern{
		onMost(leaves, (*treeLeaf).uplinks), onMost(leaves, func(l *treeLeaf) []int { return l.ports }), spineAt,
	}
}

func onMost[T comparable](leaves []*treeLeaf, itemsOf func(*treeLeaf) []T) (common []T) {
	counts := map[T]int{}
	for _, leaf := range leaves {
		for _, item := range itemsOf(leaf) {
			counts[item]++
			if counts[item] == len(leaves)/2+1 {
				common = append(common, item)
			}
		}
	}
	return common
}

func (p uplinkPattern) reachedBy(leaf *treeLeaf) bool {
	return !slices.ContainsFunc(p.spines, func(uplink uplinkTo) bool {
		return !slices.Contains(leaf.spines, uplink.spine)
	})
}

// lackedBy has a spine once for each cable that the leaf lacks to it, in the order of their names.
func (p uplinkPattern) lackedBy(leaf *treeLeaf) (spines []*wiredNode) {
	has := leaf.uplinks()
	for _, uplink := range p.spines {
		if !slices.Contains(has, uplink) {
			spines = append(spines, uplink.spine)
		}
	}
	slices.SortStableFunc(spines, func(a, b *wiredNode) int { return text.Compare(a.label, b.label) })
	return spines
}

// emptyPorts are uplinks on the other leaves, and down on this one.
func (p uplinkPattern) emptyPorts(leaf *treeLeaf) []int {
	return slices.DeleteFunc(slices.Sorted(slices.Values(p.ports)), func(number int) bool {
		port := leaf.port(number)
		return port == nil || !port.Down() || slices.Contains(leaf.ports, number)
	})
}

// lacking is a clause on the spines that a leaf is short of, or empty.
func (p uplinkPattern) lacking(leaf *treeLeaf) string {
	var short []string
	for spine, cables := range stats.GroupBy(p.lackedBy(leaf), func(spine *wiredNode) *wiredNode { return spine }) {
		short = append(short, fmt.Sprint(len(cables), " to ", spine.label))
	}
	if len(short) == 0 {
		return ""
	}
	return "it lacks " + text.List(short, namesShown)
}
