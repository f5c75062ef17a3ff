package meshsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Alert is one that reaches a person.
type Alert struct {
	Name string
	// About is the switch, rail, host, port or path that it names.
	About    string
	Critical bool
}

func (a Alert) String() string {
	if a.Critical {
		return a.Name + " " + a.About + " (page)"
	}
	return a.Name + " " + a.About
}

// alerter does what alerts/paths.yml and its inhibitions do, in a fraction of
// the time. TestTheSimulationCountsAlertsAsTheRulesDo holds it to them.
type alerter struct {
	now time.Duration
	// since is when each condition began to hold, and seen has the conditions that hold at this evaluation.
	since map[Alert]time.Duration
	seen  map[Alert]bool
	// railHeld is the last time at which each rail had been slow for long enough to alert.
	railHeld map[scope]time.Duration
	// firedAt is when each alert first reached a person.
	firedAt map[Alert]time.Duration
}

func newAlerter() *alerter {
	return &alerter{since: map[Alert]time.Duration{}, railHeld: map[scope]time.Duration{}, firedAt: map[Alert]time.Duration{}}
}

// lasted notes that a condition holds, and reports whether it has for so long.
func (a *alerter) lasted(condition Alert, wait time.Duration) bool {
	if _, known := a.since[condition]; !known {
		a.since[condition] = a.now
	}
	a.seen[condition] = true
	return a.now-a.since[condition] >= wait
}

func (a *alerter) raise(alert Alert, wait time.Duration, inhibited bool) (firing bool) {
	if firing = a.lasted(alert, wait); firing && !inhibited {
		a.firedAt[alert] = cmp.Or(a.firedAt[alert], a.now)
	}
	return firing
}

func portName(node string, id host.PortID) string { return node + "/" + id.Device }

// look evaluates the rules on what each running exporter serves, by node name.
func (a *alerter) look(now time.Duration, views map[string]*probe.Evidence) {
	a.now, a.seen = now, map[Alert]bool{}
	blamed, doubted, strangers := map[string]probe.Blame{}, map[scope]int{}, false
	for node, view := range views {
		for _, blame := range probe.WorstBlames(view.Blames) {
			if blamed[portName(node, blame.Port)] = blame; blame.SwitchInDoubt {
				doubted[scopeOf(&blame)]++
			}
		}
		for _, port := range view.Ports {
			if port.Strangers > 0 && a.lasted(Alert{Name: "never reached", About: portName(node, port.ID)}, 25*time.Minute) {
				strangers = true
			}
		}
	}
	paging := a.lookAtPaths(views, blamed, doubted)
	slow := belowTwins(views, blamed)
	for node, view := range views {
		a.lookAtHost(node, view, slow, doubted)
	}
	if strangers {
		a.raise(Alert{Name: "IBPeersNeverReached"}, 5*time.Minute, paging)
	}
	maps.DeleteFunc(a.since, func(condition Alert, _ time.Duration) bool { return !a.seen[condition] })
}

// several is how many blamed ports of a host, or ports of a rail whose switch is in doubt, fold into one alert.
const several = 3

func (a *alerter) lookAtHost(node string, view *probe.Evidence, belowTwins map[string]bool, doubted map[scope]int) {
	count, longEnough := map[bool]int{}, map[bool]bool{}
	blames := probe.WorstBlames(view.Blames)
	for _, blame := range blames {
		dead := blame.Kind == problem.ProbeUnreachable
		count[dead], longEnough[dead] = count[dead]+1, true
	}
	var twins []string
	for _, port := range view.Ports {
		if name := portName(node, port.ID); belowTwins[name] {
			twins, count[false] = append(twins, name), count[false]+1
			longEnough[false] = a.lasted(Alert{Name: "below twins", About: name}, 30*time.Minute) || longEnough[false]
		}
	}
	folded := map[bool]bool{}
	for dead, ports := range count {
		if longEnough[dead] && (ports >= several || ports >= 2 && ports == len(view.Ports)) {
			folded[dead] = a.raise(Alert{"IBHostSlow", node, dead}, time.Minute, false)
		}
	}
	for _, blame := range blames {
		name := portName(node, blame.Port)
		early := blame.SwitchInDoubt && !a.lasted(Alert{Name: "in doubt", About: name}, 10*time.Minute)
		switch {
		case blame.SwitchInDoubt && (doubted[scopeOf(&blame)] >= several || a.held(scopeOf(&blame))):
		case blame.Kind == problem.ProbeUnreachable:
			a.raise(Alert{"IBPortUnreachable", name, true}, 3*time.Minute, folded[true])
		case !early:
			a.raise(Alert{Name: "IBPortSlow", About: name}, 4*time.Minute, folded[false])
		}
	}
	for _, name := range twins {
		a.raise(Alert{Name: "IBBandwidthBelowTwins", About: name}, 35*time.Minute, folded[false])
	}
}

// belowTwins are the ports without a blame that do under 80% of their rail's median, either way.
func belowTwins(views map[string]*probe.Evidence, blamed map[string]probe.Blame) map[string]bool {
	type twins struct {
		port  host.PortID
		write bool
	}
	type result struct {
		node string
		rate float64
	}
	results, below := map[twins][]result{}, map[string]bool{}
	for node, view := range views {
		for _, port := range view.Ports {
			if port.ConfirmedWrite > 0 {
				results[twins{port.ID, true}] = append(results[twins{port.ID, true}], result{node, port.ConfirmedWrite})
				results[twins{port.ID, false}] = append(results[twins{port.ID, false}], result{node, port.ConfirmedRead})
			}
		}
	}
	for key, all := range results {
		slices.SortFunc(all, func(a, b result) int { return cmp.Compare(a.rate, b.rate) })
		for _, r := range all {
			if r.rate >= 0.8*all[len(all)/2].rate {
				break
			}
			if name := portName(r.node, key.port); blamed[name].Kind == "" {
				below[name] = true
			}
		}
	}
	return below
}

// alerts are all that have reached a person, each once.
func (a *alerter) alerts() []Alert {
	return slices.SortedFunc(maps.Keys(a.firedAt), func(x, y Alert) int { return strings.Compare(x.String(), y.String()) })
}
