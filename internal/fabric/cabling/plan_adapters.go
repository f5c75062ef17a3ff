package cabling

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// A plan may name a host and a number. As in UFM's sheets, 1 is then mlx5_0, 2 is mlx5_1, and so on.

// numberedHost is such a host.
type numberedHost struct {
	node int
	ends []*PlannedEnd
	// numbers are those that the plan gives it, and present those of its adapters in the fabric. Both are sorted.
	numbers, present []int
	// naming is nil unless its adapters' names all count in one way.
	naming *deviceNaming
}

// deviceNaming is a way to count a host's adapters.
type deviceNaming struct {
	prefix string
	first  int
}

// deviceNamings are the kernel's, and that of MLNX_OFED's node descriptions.
var deviceNamings = []deviceNaming{{"mlx5_", 0}, {"HCA-", 1}}

// numberOf counts from 1. It is 0 for an adapter that is named in another way.
func (d deviceNaming) numberOf(adapter *wiredNode) int {
	_, device, _ := graph.SplitDescription(graph.NameKey(adapter.name))
	digits, found := strings.CutPrefix(device, strings.ToLower(d.prefix))
	index, err := strconv.Atoi(digits)
	if !found || err != nil {
		return 0
	}
	return index - d.first + 1
}

// adapterAndPort reads 2 as port 1 of the second adapter, and 2/1 likewise.
func (e PlannedEnd) adapterAndPort() (adapter, port int) {
	if marked := cmp.Or(e.Marking.Whole, link.Faceplate{Cage: 1, Port: e.Marking.AfterSlot.Cage}); e.Marking != (Marking{}) {
		return int(marked.Cage), int(marked.Port)
	}
	return e.Port, 1
}

// placeNumberedAdapters gives each number of a host a node of its own. Where the numbers cannot be told, the host goes
// on standing for any of its adapters.
func (c *planCheck) placeNumberedAdapters() {
	numbersOf := func(h *numberedHost) string { return fmt.Sprint(h.numbers) }
	for _, alike := range stats.GroupBy(c.numberedHosts(), numbersOf) {
		// One host that does not fit is miswired. If most do not, the site counts its adapters in another way.
		siteFits := 2*stats.CountBy(alike, (*numberedHost).fitsNumbers)[true] >= len(alike)
		for _, h := range alike {
			if h.naming != nil && (siteFits || h.fitsNumbers()) {
				c.splitHost(h)
			} else {
				c.placed[h.node].anyPort = true
			}
		}
	}
}

func (c *planCheck) numberedHosts() (hosts []*numberedHost) {
	var ends []*PlannedEnd
	for i := range c.cables {
		for side := range c.cables[i] {
			if end := &c.cables[i][side]; c.placed[end.Node].wholeHost && end.namesPort() {
				ends = append(ends, end)
			}
		}
	}
	for node, own := range stats.GroupBy(ends, func(end *PlannedEnd) int { return end.Node }) {
		if !c.numbersArePorts(c.placed[node].found, own) {
			hosts = append(hosts, newNumberedHost(node, own, c.placed[node].found))
		}
	}
	return hosts
}

// numbersArePorts holds for a host with one adapter that has every port that the plan gives it. In UFM's sheets it
// takes an adapter with several ports.
func (c *planCheck) numbersArePorts(adapters []*wiredNode, ends []*PlannedEnd) bool {
	ports := adapters[0].portCount()
	lacked := func(end *PlannedEnd) bool { return end.Port == 0 || end.Port > ports }
	return len(adapters) == 1 && !slices.ContainsFunc(ends, lacked) && (ports > 1 || !c.plan.NumbersAdapters)
}

func newNumberedHost(node int, ends []*PlannedEnd, adapters []*wiredNode) *numberedHost {
	h := &numberedHost{node: node, ends: ends}
	for _, end := range ends {
		number, _ := end.adapterAndPort()
		h.numbers = append(h.numbers, number)
	}
	slices.Sort(h.numbers)
	for i, naming := range deviceNamings {
		var present []int
		for _, adapter := range adapters {
			present = append(present, naming.numberOf(adapter))
		}
		if slices.Min(present) > 0 {
			h.naming = &deviceNamings[i]
			h.present = present
		}
	}
	return h
}

// fitsNumbers is false if the host lacks an adapter of the plan and has another instead, as a DGX does whose rails
// 1 to 8 are mlx5_0, mlx5_3, mlx5_4 and so on.
func (h *numberedHost) fitsNumbers() bool {
	within := func(some, all []int) bool {
		return !slices.ContainsFunc(some, func(number int) bool { return !slices.Contains(all, number) })
	}
	return h.naming != nil && (within(h.numbers, h.present) || within(h.present, h.numbers))
}

func (c *planCheck) splitHost(h *numberedHost) {
	host := c.placed[h.node]
	nodes := map[int]int{}
	for _, end := range h.ends {
		number, port := end.adapterAndPort()
		if nodes[number] == 0 {
			name := fmt.Sprint(host.Name, " ", h.naming.prefix, number-1+h.naming.first)
			adapter := placedNode{PlannedNode: PlannedNode{Name: name}}
			if at := slices.Index(h.present, number); at >= 0 {
				c.place(&adapter, host.found[at])
			}
			nodes[number] = len(c.placed)
			c.placed = append(c.placed, adapter)
		}
		*end = PlannedEnd{Node: nodes[number], Port: port}
	}
	c.numbered++
}
