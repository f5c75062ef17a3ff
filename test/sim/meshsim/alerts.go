package meshsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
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

// fact is something that a rule looks back on, such as "blamed" or an alert's name.
type fact = Alert

// alerter does what alerts/paths.yml and its inhibitions do, in a fraction of
// the time. TestTheSimulationCountsAlertsAsTheRulesDo holds it to them.
type alerter struct {
	// step is the time since the last look.
	now, step time.Duration
	// held has the looks at which each fact held, and since is when its last unbroken run began.
	held      map[fact][]time.Duration
	since     map[fact]time.Duration
	incidents Incidents
	// firedAt is when each alert first reached a person.
	firedAt map[Alert]time.Duration
}

func newAlerter() *alerter {
	return &alerter{
		held:    map[fact][]time.Duration{},
		since:   map[fact]time.Duration{},
		firedAt: map[Alert]time.Duration{},
	}
}

// note records that a fact holds, and returns for how long it has done so without a break.
func (a *alerter) note(c fact) time.Duration {
	if a.count(c, a.step, 0) == 0 {
		a.since[c] = a.now
	}
	if a.count(c, 0, 0) == 0 {
		a.held[c] = append(a.held[c], a.now)
	}
	return a.now - a.since[c]
}

// count is the number of looks at which a fact held, from one time ago to a later one.
func (a *alerter) count(c fact, from, to time.Duration) int {
	first, _ := slices.BinarySearch(a.held[c], a.now-from)
	end, _ := slices.BinarySearch(a.held[c], a.now-to+1)
	return end - first
}

func (a *alerter) lately(c fact, window time.Duration) bool { return a.count(c, window, 0) > 0 }

func (a *alerter) raise(alert Alert, wait time.Duration, inhibited bool) (firing bool) {
	firing = a.note(alert) >= wait
	if firing && !inhibited {
		a.firedAt[alert] = cmp.Or(a.firedAt[alert], a.now)
	}
	return firing
}

func portName(node string, id host.PortID) string { return node + "/" + id.Device }

// look evaluates the rules on what each running exporter serves, by node name.
func (a *alerter) look(now time.Duration, views map[string]*probe.Evidence) {
	a.step = now - a.now
	a.now = now
	open := a.incidents.Follow(now, views)
	strangers := false
	for node, view := range views {
		for _, blame := range probe.WorstBlames(view.Blames) {
			if blame.SwitchInDoubt {
				a.note(fact{Name: "in doubt", About: portName(node, blame.Port)})
			}
		}
		for _, port := range view.Ports {
			unreached := fact{Name: "never reached", About: portName(node, port.ID)}
			if port.Strangers > 0 && a.note(unreached) >= 25*time.Minute {
				strangers = true
			}
		}
	}
	doubted := map[scope]int{}
	byNode := map[string][]Incident{}
	for _, incident := range open {
		a.note(fact{Name: "incident", About: incident.name()})
		byNode[incident.Node] = append(byNode[incident.Node], incident)
		if a.inDoubt(incident) {
			doubted[incident.scope()]++
		}
	}
	for name := range belowTwins(views) {
		if !a.lately(fact{Name: "incident", About: name}, 0) {
			a.note(fact{Name: "below twins", About: name})
		}
	}
	a.noteLowRails(views)
	paging := a.lookAtPaths(views, doubted)
	for node, view := range views {
		a.lookAtHost(node, view.Ports, byNode[node], doubted)
	}
	if strangers {
		a.raise(Alert{Name: "IBPeersNeverReached"}, 5*time.Minute, paging)
	}
}

func (a *alerter) inDoubt(incident Incident) bool {
	return a.lately(fact{Name: "in doubt", About: incident.name()}, 24*time.Hour)
}

// several is how many blamed ports of a host, or ports of a rail whose switch is in doubt, fold into one alert.
const several = 3

func (a *alerter) lookAtHost(node string, ports []probe.Port, open []Incident, doubted map[scope]int) {
	dead := 0
	for _, incident := range open {
		if incident.scope().dead {
			dead++
		}
	}
	slow := len(open) - dead
	aboutToAlert := slow > 0
	var twins []string
	for _, port := range ports {
		below := fact{Name: "below twins", About: portName(node, port.ID)}
		aboutToAlert = aboutToAlert || a.count(below, 40*time.Minute, 30*time.Minute) > 0
		explained := port.Low && a.lately(fact{Name: "low rail", About: port.Rail}, 0)
		if !explained && a.lately(below, 7*time.Minute) && !a.lately(fact{Name: "incident", About: below.About}, 0) {
			twins = append(twins, below.About)
		}
	}
	enough := min(max(len(ports), 2), several)
	deadHost := dead >= enough && a.raise(Alert{"IBHostSlow", node, true}, 0, false)
	slowHost := aboutToAlert && slow+len(twins) >= enough && a.raise(Alert{"IBHostSlow", node, false}, 0, false)
	for _, incident := range open {
		name, s, inDoubt := incident.name(), incident.scope(), a.inDoubt(incident)
		waited := a.note(s.alert("waiting for its leaf", name))
		stillFolded := a.staysSlow(s) && a.lately(s.alert("ports in doubt", s.rail), railMemory)
		switch {
		case inDoubt && (doubted[s] >= several || stillFolded):
		case inDoubt && a.lately(s.alert("bad rail", s.rail), 0) && (s.dead || waited < 15*time.Minute):
		case s.dead && (!inDoubt || waited >= 2*time.Minute):
			a.raise(s.alert("IBPortUnreachable", name), time.Minute, deadHost)
		case !s.dead && (!inDoubt || waited >= 4*time.Minute):
			a.raise(s.alert("IBPortSlow", name), time.Minute, slowHost)
		}
	}
	for _, name := range twins {
		a.raise(Alert{Name: "IBBandwidthBelowTwins", About: name}, 35*time.Minute, slowHost)
	}
}

// noteLowRails notes the rails on which over a quarter of the ports are far below their ceilings.
func (a *alerter) noteLowRails(views map[string]*probe.Evidence) {
	all, low := map[string]int{}, map[string]int{}
	for _, view := range views {
		for _, port := range view.Ports {
			all[port.Rail]++
			if port.Low {
				low[port.Rail]++
			}
		}
	}
	for rail, count := range low {
		if 4*count > all[rail] {
			a.note(fact{Name: "low rail", About: rail})
		}
	}
}

// belowTwins are the ports that do under 80% of their twins' median, either way. Each rate has a board of its own.
func belowTwins(views map[string]*probe.Evidence) map[string]bool {
	type twins struct {
		port host.PortID
		gbps float64
	}
	writes, reads := map[twins][]float64{}, map[twins][]float64{}
	for _, view := range views {
		for _, port := range view.Ports {
			if key := (twins{port.ID, port.Link.Rate.Gbps}); port.ConfirmedWrite > 0 {
				writes[key] = append(writes[key], port.ConfirmedWrite)
				reads[key] = append(reads[key], port.ConfirmedRead)
			}
		}
	}
	medians := map[twins][2]float64{}
	for key := range writes {
		medians[key] = [2]float64{stats.Median(writes[key]), stats.Median(reads[key])}
	}
	below := map[string]bool{}
	for node, view := range views {
		for _, port := range view.Ports {
			median := medians[twins{port.ID, port.Link.Rate.Gbps}]
			if probe.Below(port.ConfirmedWrite, 0.8*median[0]) || probe.Below(port.ConfirmedRead, 0.8*median[1]) {
				below[portName(node, port.ID)] = true
			}
		}
	}
	return below
}

// alerts are all that have reached a person, each once.
func (a *alerter) alerts() []Alert {
	return slices.SortedFunc(maps.Keys(a.firedAt), func(x, y Alert) int { return strings.Compare(x.String(), y.String()) })
}
