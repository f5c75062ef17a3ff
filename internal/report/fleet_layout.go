package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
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

func (f *Fleet) layout() fleetLayout { return fleetLayout{f, !f.Unfolded && len(f.Hosts) > largeFleet} }

// Document implements render.Report.
func (f *Fleet) Document() *render.Document {
	l := f.layout()
	d := &render.Document{Level: f.Status, Headline: f.tally(false)}
	d.Add(l.problems(), l.silent(), l.shared("Could not tell", func(h *Host) []string { return h.Doubts }),
		l.badPaths(), l.shared(plannedWork, (*Host).holdSentences), l.unreached(), l.summary())
	d.Add(l.measurements()...)
	d.Add(l.inventory(), l.shared("Notes", func(h *Host) []string { return h.Notes }))
	return d
}

func (l fleetLayout) badPaths() render.Section {
	bad := badPathSection(l.unblamedPaths())
	if hidden := len(bad.Items) - shownAlike; l.folded && hidden > 0 {
		bad.Items = append(bad.Items[:shownAlike], render.Item{
			Text: fmt.Sprintf("And %d more, which `--all` lists.", hidden),
		})
	}
	return bad
}

func (l fleetLayout) names(names []string) string {
	if l.folded && len(names) > largeFleet {
		return hostList(names)
	}
	return strings.Join(names, ", ")
}

func (l fleetLayout) problems() render.Section {
	var sightings []*sighting
	for i := range l.Hosts {
		m := &l.Hosts[i]
		for _, found := range m.Problems {
			sightings = append(sightings, &sighting{
				kind: string(found.Kind), host: m.name, place: found.Place, item: found.item(m.name, m.Time),
				onLink: found.Kind != problem.SettingsOutlier,
			})
		}
	}
	items, _ := l.itemsOf(sightings, shownAlike)
	slices.SortStableFunc(items, func(a, b render.Item) int { return problem.CompareUrgency(a.Level, b.Level) })
	return render.Section{Title: "Problems", Items: items}
}

func (l fleetLayout) silent() render.Section {
	var causes stats.Groups[string, string]
	for i := range l.Hosts {
		if member := &l.Hosts[i]; member.Error != "" {
			causes.Add(member.Error, member.Address)
		}
	}
	s := render.Section{Title: "No answer"}
	for cause, addresses := range causes.All() {
		s.Items = append(s.Items, render.Item{Text: l.names(addresses) + ": " + cause})
	}
	return s
}

func (l fleetLayout) unreached() render.Section {
	var peers []hostPeer
	hidden := 0
	for i := range l.Hosts {
		peers = append(peers, l.Hosts[i].unreached(l.Hosts[i].name)...)
		hidden += l.Hosts[i].Peers.hidden()
	}
	if l.folded && len(peers) > shownAlike {
		slices.SortStableFunc(peers, func(a, b hostPeer) int { return problem.CompareUrgency(a.Level, b.Level) })
		hidden += len(peers) - shownAlike
		peers = peers[:shownAlike]
	}
	return unreachedSection(peers, hidden)
}

// shared prints each sentence once, with the hosts that say it.
func (l fleetLayout) shared(title string, sentencesOf func(*Host) []string) render.Section {
	var sentences stats.Groups[string, string]
	for i := range l.Hosts {
		for _, sentence := range sentencesOf(&l.Hosts[i].Host) {
			sentences.Add(sentence, l.Hosts[i].name)
		}
	}
	s := render.Section{Title: title}
	for sentence, names := range sentences.All() {
		s.Items = append(s.Items, render.Item{Text: l.names(names) + ": " + sentence})
	}
	return s
}

// summary has a row per host, or when folded, per group of hosts that read the same.
func (l fleetLayout) summary() render.Section {
	type row struct {
		level                                     problem.Level
		address, standing, ports, paths, problems string
	}
	var rows stats.Groups[row, string]
	for i := range l.Hosts {
		m := &l.Hosts[i]
		r := row{level: m.Status, standing: m.standing(), paths: m.pathTally(), problems: m.problemKinds()}
		if m.Error == "" {
			cables := m.cables()
			r.ports = fmt.Sprintf("%d of %d", cables.active, cables.wanted)
		}
		if !l.folded {
			r.address = m.Address
		}
		rows.Add(r, m.name)
	}
	if l.folded {
		slices.SortStableFunc(rows.Keys(), func(a, b row) int { return problem.CompareUrgency(a.level, b.level) })
	}
	g := render.NewTable("HOST", "ADDRESS", "STATUS", "ACTIVE CABLES", "PATHS", "PROBLEMS")
	for r, names := range rows.All() {
		if r.level == problem.LevelOK {
			r.level = ""
		}
		g.AddAt(r.level, hostList(names), r.address, r.standing, r.ports, r.paths, r.problems)
	}
	return render.Section{Title: "Summary", Tables: []*render.Table{g}}
}

func (h *Host) problemKinds() string {
	var kinds []string
	for _, problem := range h.Problems {
		kinds = append(kinds, string(problem.Kind))
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ", ")
}

// inventory, when folded, has a row per kind of port, so that the odd one stands out.
func (l fleetLayout) inventory() render.Section {
	type row struct {
		level                                         problem.Level
		host, port, state, rate, kind, firmware, pcie string
	}
	var rows stats.Groups[row, string]
	for i := range l.Hosts {
		m := &l.Hosts[i]
		problems := m.problems()
		devices := make(map[string]Device, len(m.Devices))
		for _, device := range m.Devices {
			devices[device.Name] = device
		}
		for _, port := range m.Ports {
			d := devices[port.Device]
			r := row{
				problem.LevelAt(problems, host.PortID(port.Place)), m.name, port.label(), port.stateCell(),
				port.Rate.String(), d.Type, d.Firmware, pcieCell(d.PCIe),
			}
			if l.folded {
				r.host = ""
			}
			rows.Add(r, m.name)
		}
	}
	if l.folded {
		slices.SortStableFunc(rows.Keys(), func(a, b row) int { return text.Compare(a.port, b.port) })
	}
	g := render.NewTable("HOST", "PORT", "STATE", "RATE", "TYPE", "FIRMWARE", "PCIE LINK").NamedBy(2)
	for r, names := range rows.All() {
		hosts := hostList(names)
		if len(names) > largeFleet && len(hosts) > shortHostList {
			hosts = text.Counted(len(names), "host")
		}
		g.AddAt(r.level, hosts, r.port, r.state, r.rate, r.kind, r.firmware, r.pcie)
	}
	return render.Section{Title: "Inventory", Tables: []*render.Table{g}}
}

func (p Port) stateCell() string {
	if p.isSpare() {
		return p.State + " (spare)"
	}
	return p.State
}
