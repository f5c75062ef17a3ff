package meshsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Answer is what should come of a case. The zero Answer is no blame and no alert.
type Answer struct {
	// Found is the least share of all faulty ports, and Within, unless 0, the longest that one may take.
	Found  float64
	Within time.Duration
	// MayBlame allows sound ports to be blamed, with a message that their switch is not ruled out.
	MayBlame bool

	// Alerts are exactly those that reach a person, unless one of the fields below is set.
	Alerts []string
	// OnlyPorts requires each alert to name a faulty port, or a path that ends at one. MayFold also allows
	// the rail's alerts.
	OnlyPorts, MayFold bool
	// EachAlerts requires an alert that names each faulty port, and EachPages a page.
	EachAlerts, EachPages bool
	// MostPages requires from one to this many alerts, which all page and are not about ports.
	MostPages int
	// OneHost requires exactly one alert, which names a host.
	OneHost bool
	// MostWarnings requires from one to this many warnings, and no page. MayBeQuiet also allows none.
	MostWarnings int
	MayBeQuiet   bool
	// AlertsWithin and ClearsWithin, unless 0, bound a report's LastAlert and Cleared.
	AlertsWithin, ClearsWithin time.Duration
}

// Misses lists where a run falls short of the answer, or of the limits that always hold.
func (a Answer) Misses(r Report) (misses []string) {
	miss := func(format string, args ...any) { misses = append(misses, fmt.Sprintf(format, args...)) }
	if a.Found > 0 && (r.Faulty == 0 || float64(r.Found) < a.Found*float64(r.Faulty)) {
		miss("found %d of %d faults, missing:\n%s", r.Found, r.Faulty, strings.Join(r.Missed[:min(len(r.Missed), 3)], "\n"))
	}
	if a.Within > 0 && r.Slowest > a.Within {
		miss("a fault took %s to find", r.Slowest)
	}
	for _, wrong := range r.Wrong {
		if !a.MayBlame || !strings.Contains(wrong, "switch is not ruled out") {
			miss("blamed a sound port: %s", wrong)
		}
	}
	if r.Drained > 0 {
		miss("%d sound ports were critical", r.Drained)
	}
	if a.AlertsWithin > 0 && r.LastAlert > a.AlertsWithin {
		miss("an alert took %s", r.LastAlert)
	}
	if a.ClearsWithin > 0 && r.Cleared > a.ClearsWithin {
		miss("a blame outlasted its repair by %s", r.Cleared)
	}
	for port := range r.faultyPorts {
		names := func(alert Alert) bool { return alert.About == port && (alert.Critical || !a.EachPages) }
		if (a.EachAlerts || a.EachPages) && !slices.ContainsFunc(r.Alerts, names) {
			miss("%s has no alert of its own", port)
		}
	}
	if !a.allows(r) {
		others := slices.DeleteFunc(slices.Clone(r.Alerts), r.namesFault)
		miss("of the %d alerts, these name no faulty port: %v", len(r.Alerts), others[:min(len(others), 12)])
	}
	if r.Scheduled > 0.002 || r.Streamed > 0.01 || r.InBursts > 0.0001 {
		miss("probes took too much of a port's time")
	}
	if r.Series > 600 {
		miss("a node has %d probe series", r.Series)
	}
	if r.Collisions > 0 {
		miss("%d bandwidth sessions began on a host that had one", r.Collisions)
	}
	return misses
}

func (r Report) namesFault(alert Alert) bool {
	return slices.ContainsFunc(strings.Fields(alert.About), func(port string) bool { return r.faultyPorts[port] })
}

func (a Answer) allows(r Report) bool {
	switch {
	case len(r.Alerts) == 0 && a.MostWarnings > 0:
		return a.MayBeQuiet
	case a.MostPages > 0:
		other := func(alert Alert) bool { return !alert.Critical || alert.Name == "IBPortUnreachable" }
		return len(r.Alerts) > 0 && len(r.Alerts) <= a.MostPages && !slices.ContainsFunc(r.Alerts, other)
	case a.MostWarnings > 0:
		return len(r.Alerts) <= a.MostWarnings && !slices.ContainsFunc(r.Alerts, func(alert Alert) bool { return alert.Critical })
	case a.OneHost:
		return len(r.Alerts) == 1 && r.Alerts[0].Name == "IBHostSlow"
	case a.OnlyPorts:
		return len(r.Alerts) > 0 && len(r.Alerts) <= 2*r.Faulty && !slices.ContainsFunc(r.Alerts, func(alert Alert) bool {
			return !r.namesFault(alert) && (!a.MayFold || alert.Name != "IBRailPathsBad")
		})
	default:
		return slices.EqualFunc(r.Alerts, a.Alerts, func(got Alert, want string) bool { return got.String() == want })
	}
}

// Cabling is what a run knows of its switches.
type Cabling struct {
	Name                         string
	KnownSwitches, ShuffledNames bool
}

// The cablings. With switches known, the names do not follow them.
var (
	Known    = Cabling{"known", true, true}
	Shuffled = Cabling{"unknown,shuffled", false, true}
	InOrder  = Cabling{"unknown,in-order", false, false}
)

// Play runs a case, and lists where it falls short.
func (c Case) Play(machines int, cabling Cabling, seed uint64) (Report, []string) {
	s, answer := c.Scenario, c.Unknown
	s.Machines = cmp.Or(s.Machines, machines)
	s.Seed = seed
	s.KnownSwitches = cabling.KnownSwitches
	s.ShuffledNames = cabling.ShuffledNames
	if s.KnownSwitches {
		answer = c.Known
	}
	report := s.Run()
	return report, answer.Misses(report)
}
