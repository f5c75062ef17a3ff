package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// fewestFolded is how many sightings of one kind must share a switch or a host to be shown as one.
	fewestFolded = 3
	// namedPlaces is how many ports, or sets of hosts, a folded item spells out.
	namedPlaces = 16
)

// sighting is a problem of a fleet or a finding of a sample, at one place on one host.
type sighting struct {
	kind  string
	host  string
	place Place
	// item shows it alone.
	item render.Item
	// onLink is true if its switch can be the cause. widespread is true if it is known to have no single cause.
	onLink, widespread bool
	// mayFollow is true if it may be the effect of an earlier sighting at the same place.
	mayFollow bool
}

type scopeKind int

const (
	onePlace scopeKind = iota
	oneHost
	oneSwitch
	everywhere
)

// scope is what some sightings share. id tells it from others of its kind, as its name may not.
type scope struct {
	kind     scopeKind
	id, name string
}

func (s *sighting) ownScope() scope {
	return scope{kind: onePlace, name: text.Join(" ", s.host, s.place.label())}
}

func hostScope(name string) scope { return scope{kind: oneHost, name: name} }

type hostPlace struct {
	host string
	Place
}

// census knows the switch of each of a fleet's cables, and how many cables each scope has.
type census struct {
	switches map[hostPlace]scope
	cables   map[scope]int
}

func (f *Fleet) census() census {
	c := census{map[hostPlace]scope{}, map[scope]int{}}
	for i := range f.Hosts {
		m := &f.Hosts[i]
		for _, port := range m.Ports {
			if !port.isCable() || port.isSpare() {
				continue
			}
			c.cables[scope{kind: everywhere}]++
			c.cables[hostScope(m.name)]++
			if port.Switch.ID != "" {
				leaf := scope{oneSwitch, port.Switch.ID, "switch " + link.NodeName(port.Switch.Name, port.Switch.ID)}
				c.switches[hostPlace{m.name, port.Place}] = leaf
				c.cables[leaf]++
			}
		}
	}
	return c
}

// candidates are the scopes that could explain a sighting, the narrowest first.
func (c census) candidates(s *sighting) []scope {
	scopes := []scope{hostScope(s.host)}
	if leaf, known := c.switches[hostPlace{s.host, s.place}]; known && s.onLink {
		scopes = append(scopes, leaf)
	}
	return append(scopes, scope{kind: everywhere})
}

// isMost reports whether so many sightings are on most of a scope's cables.
func (c census) isMost(count int, of scope) bool { return 2*count > c.cables[of] }

// scopesOf chooses a scope for each of some sightings of one kind. What is widespread goes to the narrowest scope
// that has all of it. Otherwise a sighting goes to its host or its switch, whichever has it on more of its cables.
func (c census) scopesOf(alike []*sighting) map[*sighting]scope {
	counts := map[scope]int{}
	for _, s := range alike {
		for _, candidate := range c.candidates(s) {
			counts[candidate]++
		}
	}
	share := func(of scope) float64 { return float64(counts[of]) / float64(max(1, c.cables[of])) }
	widespread := alike[0].widespread || c.isMost(len(alike), scope{kind: everywhere})
	chosen := map[*sighting]scope{}
	members := map[scope]int{}
	for _, s := range alike {
		candidates := slices.DeleteFunc(c.candidates(s), func(candidate scope) bool {
			if widespread {
				return counts[candidate] < len(alike)
			}
			return candidate.kind == everywhere || counts[candidate] < fewestFolded
		})
		if len(candidates) == 0 {
			continue
		}
		chosen[s] = candidates[0]
		if !widespread {
			chosen[s] = slices.MaxFunc(candidates, func(a, b scope) int { return cmp.Compare(share(a), share(b)) })
		}
		members[chosen[s]]++
	}
	for _, s := range alike {
		if members[chosen[s]] < fewestFolded {
			chosen[s] = s.ownScope()
		}
	}
	return chosen
}

// cause is one item of a report: sightings of one kind that share a scope, and then those that may follow from them.
type cause struct {
	scope
	sightings []*sighting
	effects   [][]*sighting
}

// explains holds for sightings of the cause's scope that are all at places which the cause names.
func (c *cause) explains(later []*sighting) bool {
	named := map[scope]bool{}
	for _, s := range c.sightings {
		named[s.ownScope()] = true
	}
	standsAlone := func(s *sighting) bool { return !s.mayFollow || !named[s.ownScope()] }
	return c.kind != everywhere && !slices.ContainsFunc(later, standsAlone)
}

type kindAndLevel struct {
	kind  string
	level problem.Level
}

func (s *sighting) kindAndLevel() kindAndLevel { return kindAndLevel{s.kind, s.item.Level} }

// causesOf folds sightings, and keeps their order.
func (c census) causesOf(sightings []*sighting) (causes []*cause) {
	scopes := map[*sighting]scope{}
	for _, alike := range stats.GroupBy(sightings, (*sighting).kindAndLevel) {
		maps.Copy(scopes, c.scopesOf(alike))
	}
	type key struct {
		kindAndLevel
		scope
	}
	earlier := map[scope]*cause{}
	keyOf := func(s *sighting) key { return key{s.kindAndLevel(), scopes[s]} }
	for shared, alike := range stats.GroupBy(sightings, keyOf) {
		if first := earlier[shared.scope]; first != nil && first.explains(alike) {
			first.effects = append(first.effects, alike)
			continue
		}
		earlier[shared.scope] = &cause{scope: shared.scope, sightings: alike}
		causes = append(causes, earlier[shared.scope])
	}
	return causes
}

var scopeAdvice = map[scopeKind]string{
	oneHost:   "Most ports of this host have it, so look first at the host, its drivers and its settings.",
	oneSwitch: "Most ports have it, so look first at the switch and, with `ib_exporter fabric`, at its uplinks.",
}

func (c census) item(of *cause) render.Item {
	first := of.sightings[0]
	item := first.item
	if count := len(of.sightings); count > 1 {
		item.Label = first.kind + " on " + cmp.Or(of.name, text.Counted(len(hostsOf(of.sightings)), "host"))
		item.Text = c.extent(of.scope, of.sightings) + ". For example, on " + first.host + ": " + item.Text
		switch {
		case first.widespread || of.kind == everywhere:
		case c.isMost(count, of.scope):
			item.Advice = text.Join(" Otherwise, for that port: ", scopeAdvice[of.kind], item.Advice)
		case of.kind == oneSwitch: // A few bad cables are no reason to touch their switch.
			item.Label = fmt.Sprintf("%s on %d ports cabled to %s", first.kind, count, of.name)
			item.Advice = "For each of them: " + item.Advice
		}
		item.Advice += " `--all` lists each."
	}
	for _, effect := range of.effects {
		item.Text += ". " + alsoWords(effect)
	}
	return item
}

// alsoWords leave out the clauses on where a port is, which the cause has given.
func alsoWords(effect []*sighting) string {
	if len(effect) > 1 {
		return fmt.Sprintf("Also %s, on %d ports", effect[0].kind, len(effect))
	}
	seen, _, _ := strings.Cut(effect[0].item.Text, "; ")
	return fmt.Sprintf("Also %s: %s", effect[0].kind, seen)
}

// extent reads like "On 30 of the 32 ports seen: mlx5_3:1 on gpu[01-30]".
func (c census) extent(of scope, sightings []*sighting) string {
	var hostsAt stats.Groups[string, string]
	for _, s := range sightings {
		hostsAt.Add(s.place.label(), s.host)
	}
	slices.SortFunc(hostsAt.Keys(), text.Compare)
	var placesOn stats.Groups[string, string]
	for place, hosts := range hostsAt.All() {
		slices.SortFunc(hosts, text.Compare)
		placesOn.Add(briefHostList(hosts), place)
	}
	var lists []string
	for hosts, places := range placesOn.All() {
		if of.kind == oneHost {
			hosts = ""
		}
		lists = append(lists, text.Join(" on ", text.List(places, namedPlaces), hosts))
	}
	list := strings.Join(lists[:min(len(lists), namedPlaces)], "; ") + andMore(max(0, len(lists)-namedPlaces))
	switch count := len(sightings); {
	case sightings[0].place.Device == "":
		return "On " + list
	case sightings[0].place.Number == 0:
		return fmt.Sprintf("On %d devices: %s", count, list)
	case count < c.cables[of]:
		return fmt.Sprintf("On %d of the %d ports seen: %s", count, c.cables[of], list)
	case of.kind == oneHost:
		return fmt.Sprintf("On all of its %d ports", count)
	default:
		return fmt.Sprintf("On all %d ports seen: %s", count, list)
	}
}

// briefHostList counts the hosts whose names do not fold into a few lines.
func briefHostList(names []string) string {
	const longest = 300
	if list := hostList(names); len(list) <= longest {
		return list
	}
	return text.Counted(len(names), "host")
}

// hostsOf lists each host once, in order.
func hostsOf(sightings []*sighting) (hosts []string) {
	for _, s := range sightings {
		hosts = append(hosts, s.host)
	}
	slices.SortFunc(hosts, text.Compare)
	return slices.Compact(hosts)
}

// itemsOf shows sightings that share a switch or a host as one, unless the report is unfolded. A large fleet's report
// spells out only so many items of one kind, so that the next kind stays in sight. count includes the rest.
func (l fleetLayout) itemsOf(sightings []*sighting, spelledOut int) (items []render.Item, count int) {
	if l.Unfolded {
		for _, s := range sightings {
			items = append(items, s.item)
		}
		return items, len(items)
	}
	census := l.census()
	causes := census.causesOf(sightings)
	for kind, alike := range stats.GroupBy(causes, func(c *cause) kindAndLevel { return c.sightings[0].kindAndLevel() }) {
		var hidden []*sighting
		for i, cause := range alike {
			if l.folded && i >= spelledOut {
				hidden = append(hidden, cause.sightings...)
			} else {
				items = append(items, census.item(cause))
			}
		}
		if len(hidden) > 0 {
			items = append(items, render.Item{
				Level: kind.level, Label: kind.kind, Advice: "List them with `--all`.",
				Text: fmt.Sprintf("%d more, on %s", len(alike)-spelledOut, briefHostList(hostsOf(hidden))),
			})
		}
	}
	return items, len(causes)
}
