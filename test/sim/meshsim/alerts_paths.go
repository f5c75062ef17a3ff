package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// scope is the dead paths and ports of a rail, or its slow ones.
type scope struct {
	rail string
	dead bool
}

func scopeOf(blame *probe.Blame) scope {
	return scope{railName(RailOf(blame.Port)), blame.Kind == problem.ProbeUnreachable}
}

func (s scope) alert(name, about string) Alert { return Alert{name, about, s.dead} }

func (s scope) wait() time.Duration {
	if s.dead {
		return 5 * time.Minute
	}
	return 10 * time.Minute
}

// badPath is one for which neither end is blamed.
type badPath struct {
	*probe.Path
	from, to string
	lasting  bool
}

// lookAtPaths reports whether a switch or a rail pages.
func (a *alerter) lookAtPaths(views map[string]*probe.Evidence, blamed map[string]probe.Blame, doubted map[scope]int) (paging bool) {
	bad, switches, mates := map[scope][]badPath{}, map[string]map[string]bool{}, map[string]int{}
	for node, view := range views {
		for _, port := range view.Ports {
			if switches[port.Rail] == nil {
				switches[port.Rail] = map[string]bool{}
			}
			switches[port.Rail][port.Switch] = true
			mates[port.Rail+port.Switch] = max(mates[port.Rail+port.Switch], port.Mates)
		}
		for i := range view.Paths {
			if path := &view.Paths[i]; path.Bad {
				p := badPath{Path: path, from: portName(node, path.Port), to: portName(path.Peer, path.PeerPort)}
				if blamed[p.from].Kind == "" && blamed[p.to].Kind == "" {
					p.lasting = a.lasted(Alert{Name: "bad path", About: p.from + " " + p.to}, 6*time.Minute) || path.Dead()
					bad[scope{path.Rail, path.Dead()}] = append(bad[scope{path.Rail, path.Dead()}], p)
				}
			}
		}
	}
	for rail := range switches {
		for _, s := range [...]scope{{rail, true}, {rail, false}} {
			named, loose := nameSwitches(bad[s], func(id string) bool { return mates[rail+id] == 0 })
			wide := loose >= 8 || len(named) >= 4 || len(named) >= 2 && 2*len(named) > len(switches[rail])
			paging = a.lookAtRail(s, bad[s], named, wide || doubted[s] >= several) && s.dead || paging
		}
	}
	return paging
}

func (a *alerter) held(s scope) bool {
	return a.railHeld[s] > 0 && a.now-a.railHeld[s] <= 30*time.Minute
}

func (a *alerter) lookAtRail(s scope, paths []badPath, named map[string]bool, bad bool) (firing bool) {
	lasting := bad && a.lasted(s.alert("bad rail", s.rail), s.wait()-2*time.Minute)
	if lasting && !s.dead {
		a.railHeld[s] = a.now
	}
	if lasting || a.held(s) {
		firing = a.raise(s.alert("IBRailPathsBad", s.rail), 2*time.Minute, false)
	}
	if bad || a.held(s) {
		return firing
	}
	for id := range named {
		firing = a.raise(s.alert("IBSwitchPathsBad", id), s.wait(), false) || firing
	}
	for _, p := range paths {
		if !named[p.Switch] && !named[p.PeerSwitch] {
			a.raise(Alert{Name: "IBPathBad", About: p.from + " " + p.to}, 25*time.Minute, false)
		}
	}
	return firing
}

// nameSwitches returns the switches that explain lasting bad paths, and how many such paths no switch explains.
func nameSwitches(paths []badPath, alone func(id string) bool) (named map[string]bool, loose int) {
	touching, ends, busiestEnd, suspected := map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}
	var known []badPath
	for _, p := range paths {
		if p.lasting && p.Switch != "" && p.PeerSwitch != "" {
			known = append(known, p)
			for port, id := range map[string]string{p.from: p.Switch, p.to: p.PeerSwitch} {
				touching[id]++
				ends[port]++
				busiestEnd[id] = max(busiestEnd[id], ends[port])
			}
		}
	}
	for _, p := range known {
		suspect := min(p.Switch, p.PeerSwitch)
		if other := max(p.Switch, p.PeerSwitch); touching[other] > touching[suspect] {
			suspect = other
		}
		suspected[suspect]++
	}
	named = map[string]bool{}
	for id, count := range suspected {
		if count >= several && (count > busiestEnd[id] || alone(id)) {
			named[id] = true
		}
	}
	for _, p := range paths {
		if p.lasting && !named[p.Switch] && !named[p.PeerSwitch] {
			loose++
		}
	}
	return named, loose
}
