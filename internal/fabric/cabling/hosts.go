package cabling

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// railHost is a host as its adapters' descriptions show it.
type railHost struct {
	name string
	// ports are sorted by rail.
	ports []*railPort
	kind  *hostKind
}

// railPort is a host's port with a live cable to a switch.
type railPort struct {
	host    *railHost
	rail    string
	link    *graph.Link
	adapter *wiredNode
	leaf    *railLeaf
	// partner is the cable to swap it with, once one is found.
	partner *railPort
}

// hostKind is the hosts that have the same adapters under the same names.
type hostKind struct {
	// adapters has a rail and a device id for each port.
	adapters []string
	hosts    []*railHost
}

// railHosts groups the adapters into hosts. It also counts the adapters whose description gives no host and rail.
func (w *wiring) railHosts() (hosts []*railHost, nameless int) {
	byName := map[string]*railHost{}
	repeated := map[string]bool{}
	for _, n := range w.nodes {
		if n.role != graph.RoleHost || !n.answered() {
			continue
		}
		name, device, ok := graph.SplitDescription(n.name)
		if !ok || !n.named {
			repeated[name] = repeated[name] || ok
			nameless++
			continue
		}
		h := byName[name]
		if h == nil {
			h = &railHost{name: name}
			byName[name] = h
			hosts = append(hosts, h)
		}
		for _, l := range n.links {
			if l.Live() && l.Ends[0].Role == graph.RoleSwitch {
				rail := railName(device, l.Ends[1].Port)
				h.ports = append(h.ports, &railPort{host: h, rail: rail, link: l, adapter: n})
			}
		}
		slices.SortFunc(h.ports, func(a, b *railPort) int { return text.Compare(a.rail, b.rail) })
	}
	// A name that two machines share may have adapters of both. A host with one port has no rails to cross.
	return slices.DeleteFunc(hosts, func(h *railHost) bool { return repeated[h.name] || len(h.ports) < 2 }), nameless
}

func (h *railHost) adapters() []string {
	adapters := make([]string, len(h.ports))
	for i, port := range h.ports {
		adapters[i] = port.rail + " " + strconv.Itoa(int(port.adapter.seen[0].DeviceID))
	}
	return adapters
}

// maxWholeKinds is how many of the commonest kinds a host that lacks a cable is compared with. It keeps the cost
// linear.
const maxWholeKinds = 16

// sortIntoKinds groups hosts by their adapters. A host that has more than half of a
// commoner kind's adapters, and no others, belongs to that kind.
func sortIntoKinds(hosts []*railHost) (kinds []*hostKind) {
	var exact []*hostKind
	for _, alike := range stats.GroupBy(hosts, func(h *railHost) string { return strings.Join(h.adapters(), ",") }) {
		exact = append(exact, &hostKind{adapters: alike[0].adapters(), hosts: alike})
	}
	slices.SortStableFunc(exact, func(a, b *hostKind) int {
		return cmp.Or(len(b.hosts)-len(a.hosts), len(b.adapters)-len(a.adapters))
	})
	for _, kind := range exact {
		if i := slices.IndexFunc(kinds[:min(len(kinds), maxWholeKinds)], kind.isMostOf); i >= 0 {
			kinds[i].hosts = append(kinds[i].hosts, kind.hosts...)
		} else {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		for _, h := range kind.hosts {
			h.kind = kind
		}
	}
	return kinds
}

func (k *hostKind) isMostOf(whole *hostKind) bool {
	foreign := func(adapter string) bool { return !slices.Contains(whole.adapters, adapter) }
	return 2*len(k.adapters) > len(whole.adapters) && !slices.ContainsFunc(k.adapters, foreign)
}

// renumbered holds for a host that looks as it would if it had booted without one
// of its cards: the kernel then gives each later card the name of the one before.
func (h *railHost) renumbered() bool {
	firstNamesOnly := len(h.ports) < len(h.kind.adapters) && slices.Equal(h.adapters(), h.kind.adapters[:len(h.ports)])
	if !firstNamesOnly {
		return false
	}
	inOrder := slices.IsSortedFunc(h.ports, func(a, b *railPort) int { return text.Compare(a.leaf.rail, b.leaf.rail) })
	rails := stats.CountBy(h.ports, func(p *railPort) string { return p.leaf.rail })
	return inOrder && len(rails) == len(h.ports)
}

// otherPurposeHosts returns the hosts that have this kind's adapters but another purpose, like two storage servers
// among GPU hosts. Their names follow another pattern than most, and at least half of them are cabled differently.
func (k *hostKind) otherPurposeHosts() map[*railHost]bool {
	familyOf := func(h *railHost) string { return nameFamily(h.name) }
	usual, count, _ := stats.Commonest(stats.CountBy(k.hosts, familyOf))
	otherPurposeHosts := map[*railHost]bool{}
	for family, hosts := range stats.GroupBy(k.hosts, familyOf) {
		onWrongLeaf := stats.CountBy(hosts, func(h *railHost) bool {
			return slices.ContainsFunc(h.ports, (*railPort).onWrongLeaf)
		})[true]
		oddName := family != usual && 2*count > len(k.hosts)
		if oddName && 2*onWrongLeaf >= len(hosts) {
			for _, h := range hosts {
				otherPurposeHosts[h] = true
			}
		}
	}
	return otherPurposeHosts
}
