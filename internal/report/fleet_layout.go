package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/health"
)

const (
	// largeFleet is the number of hosts above which what is healthy is folded.
	largeFleet = 8
	// shownAlike is how many findings of one kind a folded report spells out.
	shownAlike = 20
	// shortHostList is the room that a row of the inventory leaves for its hosts.
	shortHostList = 24
)

// fleetLayout lays out one report.
type fleetLayout struct {
	*Fleet
	folded bool
}

func (f *Fleet) document(unfolded bool) *document {
	l := fleetLayout{f, !unfolded && len(f.Hosts) > largeFleet}
	d := &document{Level: f.Status, Headline: f.tally(false)}
	bad := badPathSection(f.unblamedPaths())
	if hidden := len(bad.Items) - shownAlike; l.folded && hidden > 0 {
		bad.Items = append(bad.Items[:shownAlike], item{Text: fmt.Sprintf("And %d more, which `--all` lists.", hidden)})
	}
	d.add(l.problems(), l.silent(), l.shared("Could not tell", func(h *Host) []string { return h.Doubts }), bad, l.summary())
	d.add(l.measurements()...)
	d.add(l.inventory(), l.shared("Notes", func(h *Host) []string { return h.Notes }))
	return d
}

func (l fleetLayout) names(names []string) string {
	if l.folded && len(names) > largeFleet {
		return hostList(names)
	}
	return strings.Join(names, ", ")
}

func (l fleetLayout) problems() section {
	type kind struct {
		health.Kind
		health.Severity
	}
	var items []item
	var hidden groups[kind]
	shown := map[kind]int{}
	for i := range l.Hosts {
		for _, problem := range l.Hosts[i].Problems {
			if key := (kind{problem.Kind, problem.Severity}); l.folded && shown[key] == shownAlike {
				hidden.add(key, l.Hosts[i].name)
			} else {
				shown[key]++
				items = append(items, problem.item(l.Hosts[i].name))
			}
		}
	}
	for key, names := range hidden.all() {
		items = append(items, item{
			Level: health.Level(key.Severity), Label: string(key.Kind),
			Text: fmt.Sprintf("%d more, on %s", len(names), hostList(names)), Advice: "List them with `--all`.",
		})
	}
	slices.SortStableFunc(items, func(a, b item) int { return byUrgency(a.Level, b.Level) })
	return section{Title: "Problems", Items: items}
}

func byUrgency(a, b health.Level) int {
	order := []health.Level{health.LevelUnknown, health.LevelWarning, health.LevelCritical}
	return cmp.Compare(slices.Index(order, b), slices.Index(order, a))
}

func (l fleetLayout) silent() section {
	var causes groups[string]
	for i := range l.Hosts {
		if member := &l.Hosts[i]; member.Error != "" {
			causes.add(member.Error, member.Address)
		}
	}
	s := section{Title: "No answer"}
	for cause, addresses := range causes.all() {
		s.Items = append(s.Items, item{Text: l.names(addresses) + ": " + cause})
	}
	return s
}

// shared prints each sentence once, with the hosts that say it.
func (l fleetLayout) shared(title string, sentencesOf func(*Host) []string) section {
	var sentences groups[string]
	for i := range l.Hosts {
		for _, sentence := range sentencesOf(&l.Hosts[i].Host) {
			sentences.add(sentence, l.Hosts[i].name)
		}
	}
	s := section{Title: title}
	for sentence, names := range sentences.all() {
		s.Items = append(s.Items, item{Text: l.names(names) + ": " + sentence})
	}
	return s
}

// summary has a row per host, or when folded, per group of hosts that read the same.
func (l fleetLayout) summary() section {
	type row struct {
		level                                     health.Level
		address, standing, ports, paths, problems string
	}
	var rows groups[row]
	for i := range l.Hosts {
		m := &l.Hosts[i]
		r := row{level: m.Status, standing: m.standing(), paths: m.pathTally(), problems: m.problemKinds()}
		if m.Error == "" {
			r.ports = fmt.Sprintf("%d of %d", m.activePorts(), len(m.Ports))
		}
		if !l.folded {
			r.address = m.Address
		}
		rows.add(r, m.name)
	}
	if l.folded {
		slices.SortStableFunc(rows.keys, func(a, b row) int { return byUrgency(a.level, b.level) })
	}
	g := newGrid("HOST", "ADDRESS", "STATUS", "ACTIVE PORTS", "PATHS OK", "PROBLEMS")
	for r, names := range rows.all() {
		if r.level == health.LevelOK {
			r.level = ""
		}
		g.add(r.level, hostList(names), r.address, r.standing, r.ports, r.paths, r.problems)
	}
	return section{Title: "Summary", Tables: []*grid{g}}
}

func (h *Host) pathTally() string {
	if len(h.Paths) == 0 {
		return ""
	}
	good := 0
	for i := range h.Paths {
		path := &h.Paths[i]
		if measured := path.Bandwidth.Grade == health.GradeGood || path.Latency.Grade == health.GradeGood; measured && !path.troubled() {
			good++
		}
	}
	return fmt.Sprintf("%d of %d", good, len(h.Paths))
}

func (p *Path) troubled() bool { return p.Bad || p.Bandwidth.level() != "" || p.Latency.level() != "" }

func (h *Host) problemKinds() string {
	var kinds []string
	for _, problem := range h.Problems {
		kinds = append(kinds, string(problem.Kind))
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ", ")
}

// inventory, when folded, has a row per kind of port, so that the odd one stands out.
func (l fleetLayout) inventory() section {
	type row struct {
		level                                         health.Level
		host, port, state, rate, kind, firmware, pcie string
	}
	var rows groups[row]
	for i := range l.Hosts {
		m := &l.Hosts[i]
		devices := make(map[string]Device, len(m.Devices))
		for _, device := range m.Devices {
			devices[device.Name] = device
		}
		for _, port := range m.Ports {
			d := devices[port.Device]
			r := row{m.levelAt(port.Place), m.name, port.label(), port.State, rateCell(port.Rate), d.Type, d.Firmware, pcieCell(d.PCIe)}
			if l.folded {
				r.host = ""
			}
			rows.add(r, m.name)
		}
	}
	if l.folded {
		slices.SortStableFunc(rows.keys, func(a, b row) int { return cmp.Compare(a.port, b.port) })
	}
	g := newGrid("HOST", "PORT", "STATE", "RATE", "TYPE", "FIRMWARE", "PCIE LINK")
	for r, names := range rows.all() {
		hosts := hostList(names)
		if len(names) > largeFleet && len(hosts) > shortHostList {
			hosts = counted(len(names), "host")
		}
		g.add(r.level, hosts, r.port, r.state, r.rate, r.kind, r.firmware, r.pcie)
	}
	return section{Title: "Inventory", Tables: []*grid{g}}
}
