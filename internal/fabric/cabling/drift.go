package cabling

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// namesShown is how many nodes a cabling message names before it counts the rest.
const namesShown = 5

// compareFirmware raises one problem for each model, however many of its nodes differ.
func (w *wiring) compareFirmware() {
	known := slices.DeleteFunc(slices.Clone(w.nodes), func(n *wiredNode) bool { return n.firmware().BoardID == "" })
	for board, nodes := range stats.GroupBy(known, func(n *wiredNode) string { return n.firmware().BoardID }) {
		versions, summary := spread(nodes,
			func(n *wiredNode) string { return n.firmware().Version }, func(n *wiredNode) string { return n.label })
		if summary == "" {
			continue
		}
		noun := "adapters"
		if nodes[0].role == graph.RoleSwitch {
			noun = "switches"
		}
		w.report(problem.FirmwareDrift, problem.Finding{
			Message: fmt.Sprintf("the %s with board %s run different firmware: %s", noun, board, summary),
			Advice: "Bring them to one version. `ib_exporter fabric hosts` and `ib_exporter fabric switches` list " +
				"each node's firmware. " +
				"If these versions are meant to be mixed, run " + forgetCommand(board) + ".",
		}, Problem{Problem: problem.Problem{Subject: board}, Condition: versions})
	}
	if answered := stats.CountBy(w.nodes, (*wiredNode).answered)[true]; len(known) < answered {
		w.note("Firmware is known for %d of %s. The others are not NVIDIA's, were not asked or did not answer.",
			len(known), text.Counted(answered, "node"))
	}
}

func (n *wiredNode) firmware() (firmware graph.Firmware) {
	for _, node := range n.seen {
		firmware = cmp.Or(firmware, node.Firmware)
	}
	return firmware
}

// compareMTUs raises one problem for each rail of a subnet. The cables between switches count as one more rail.
func (w *wiring) compareMTUs() {
	type group struct {
		subnet *graph.Subnet
		name   string
	}
	groupOf := func(l *graph.Link) group {
		subnet := w.byGUID[l.Ends[0].GUID].subnet
		far := w.byGUID[l.Ends[1].GUID]
		if !l.Live() || !l.State.IsActive() || l.MTU() == 0 { // The subnet manager sets the MTU as it activates a link.
			return group{}
		}
		if l.Type() == graph.SwitchLink {
			return group{subnet, "switch links"}
		}
		if _, device, ok := graph.SplitDescription(far.name); ok && far.named {
			return group{subnet, "rail " + railName(device, l.Ends[1].Port)}
		}
		return group{}
	}
	for g, links := range stats.GroupBy(w.links, groupOf) {
		if g.subnet == nil {
			continue
		}
		mtus, summary := spread(links,
			func(l *graph.Link) string { return strconv.Itoa(l.MTU()) },
			func(l *graph.Link) string { return w.endLabel(l.Ends[1]) })
		if summary == "" {
			continue
		}
		subject := g.name
		if len(w.sweep.Subnets) > 1 {
			subject += " of subnet " + g.subnet.ID().String()
		}
		w.report(problem.MTUDrift, problem.Finding{
			Message: fmt.Sprintf("the MTUs differ on %s: %s", subject, summary),
			Advice: "A path carries packets no larger than its smallest MTU, " +
				"and a port below its partition's MTU cannot join IPoIB. " +
				"Raise the MTU of the odd ports, on the adapter or the switch. " +
				"If the difference is deliberate, run " + forgetCommand(subject) + ".",
		}, Problem{Problem: problem.Problem{Subject: subject}, Condition: mtus})
	}
}

// spread lists the values that the items have, and sums them up like "4096 on 30;
// 2048 on gpu03 mlx5_0", with the commonest first. The summary is empty when all agree.
func spread[Item any](items []Item, valueOf, nameOf func(Item) string) (values, summary string) {
	var groups [][]Item
	var found, parts []string
	for value, group := range stats.GroupBy(items, valueOf) {
		groups = append(groups, group)
		found = append(found, value)
	}
	if len(groups) < 2 {
		return "", ""
	}
	slices.SortFunc(groups, func(a, b []Item) int {
		return cmp.Or(len(b)-len(a), text.Compare(valueOf(b[0]), valueOf(a[0])))
	})
	for i, group := range groups[:min(len(groups), namesShown)] {
		who := strconv.Itoa(len(group)) + " of them"
		if i > 0 || len(group) == 1 {
			names := make([]string, len(group))
			for k, item := range group {
				names[k] = nameOf(item)
			}
			slices.SortFunc(names, text.Compare)
			who = text.List(names, namesShown)
		}
		parts = append(parts, valueOf(group[0])+" on "+who)
	}
	if more := len(groups) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprint("and ", more, " more"))
	}
	slices.Sort(found)
	return strings.Join(found, " "), strings.Join(parts, "; ")
}
