package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// scope is the dead paths and ports of a rail, or its slow ones.
type scope struct {
	rail string
	dead bool
}

func (s scope) alert(name, about string) Alert { return Alert{name, about, s.dead} }

// badPath is one that has lasted, and that neither end explains. It is settled once that has been so for 3 minutes.
type badPath struct {
	*probe.Path
	from, to string
	settled  bool
	// ofPair is true in a cluster of two.
	ofPair bool
}

// lookAtPaths reports whether a switch or a rail pages.
func (a *alerter) lookAtPaths(views map[string]*probe.Evidence, doubted map[scope]int) (paging bool) {
	bad := map[scope][]badPath{}
	mates := map[string]map[string]int{}
	for node, view := range views {
		for _, port := range view.Ports {
			if mates[port.Rail] == nil {
				mates[port.Rail] = map[string]int{}
			}
			mates[port.Rail][port.Switch] = max(mates[port.Rail][port.Switch], port.Mates)
		}
		for i := range view.Paths {
			if path, counts := a.lookAtPath(node, &view.Paths[i]); counts {
				path.ofPair = view.Peers <= 2
				s := scope{path.Rail, path.Dead()}
				bad[s] = append(bad[s], path)
			}
		}
	}
	for rail := range mates {
		dead, slow := scope{rail, true}, scope{rail, false}
		a.lookAtRail(slow, bad[slow], mates[rail], doubted[slow])
		if a.lookAtRail(dead, bad[dead], mates[rail], doubted[dead]) {
			paging = true
		}
	}
	return paging
}

func (a *alerter) lookAtPath(node string, path *probe.Path) (p badPath, counts bool) {
	if !path.Bad {
		return p, false
	}
	p = badPath{Path: path, from: portName(node, path.Port), to: portName(path.Peer, path.PeerPort)}
	lasting := path.Dead() || path.BadFor >= 6*time.Minute
	excused := func(port string) bool { return a.lately(fact{Name: "incident", About: port}, 10*time.Minute) }
	if !lasting || excused(p.from) || excused(p.to) {
		return p, false
	}
	p.settled = a.note(fact{"unexplained", p.from + " " + p.to, path.Dead()}) >= 3*time.Minute
	return p, true
}

const railMemory = 38 * time.Minute

// staysSlow holds for a rail that has been slow for over 8 of the last 38 minutes.
func (a *alerter) staysSlow(s scope) bool {
	looks := a.count(s.alert("bad rail", s.rail), railMemory, 0)
	return !s.dead && time.Duration(looks)*a.step > 8*time.Minute
}

// lookAtRail is given the most mates that a port has on each switch, and the number of blamed ports in doubt.
func (a *alerter) lookAtRail(s scope, paths []badPath, mates map[string]int, doubted int) (firing bool) {
	named := badSwitches(paths, mates)
	var loose []badPath
	settled := 0
	for _, p := range paths {
		if named[p.Switch] || named[p.PeerSwitch] {
			continue
		}
		loose = append(loose, p)
		if p.settled || p.Switch == "" {
			settled++
		}
	}
	mostSwitches := len(named) >= 4 || len(named) >= 2 && 2*len(named) > len(mates)
	deadPair := s.dead && len(paths) > 0 && paths[0].ofPair
	low := !s.dead && a.lately(fact{Name: "low rail", About: s.rail}, 0)
	bad := doubted >= several || settled >= 8 || mostSwitches || deadPair || low
	if doubted >= several {
		a.note(s.alert("ports in doubt", s.rail))
	}
	if bad {
		a.note(s.alert("bad rail", s.rail))
	}
	switch {
	case a.staysSlow(s):
		return a.raise(s.alert("IBRailPathsBad", s.rail), 2*time.Minute, false)
	case s.dead && a.count(s.alert("bad rail", s.rail), 15*time.Minute, 0)*int(a.step) > int(5*time.Minute):
		return a.raise(s.alert("IBRailPathsBad", s.rail), 0, false)
	case bad:
		return false
	}
	wait := 10 * time.Minute
	if s.dead {
		wait = 5 * time.Minute
	}
	for id := range named {
		if a.raise(s.alert("IBSwitchPathsBad", id), wait, false) {
			firing = true
		}
	}
	for _, p := range loose {
		a.raise(Alert{Name: "IBPathBad", About: p.from + " " + p.to}, 19*time.Minute, false)
	}
	return firing
}

// badSwitches is the rule switch:ib_bad_paths:count.
func badSwitches(paths []badPath, mates map[string]int) map[string]bool {
	ends, ofPort, busiestPort := map[string]int{}, map[string]int{}, map[string]int{}
	var known []badPath
	for _, p := range paths {
		if p.Switch == "" || p.PeerSwitch == "" {
			continue
		}
		known = append(known, p)
		for port, id := range map[string]string{p.from: p.Switch, p.to: p.PeerSwitch} {
			ends[id]++
			ofPort[port]++
			busiestPort[id] = max(busiestPort[id], ofPort[port])
		}
	}
	against := map[string]int{}
	for _, p := range known {
		first, second := min(p.Switch, p.PeerSwitch), max(p.Switch, p.PeerSwitch)
		if ends[second] > ends[first] {
			against[second]++
		} else {
			against[first]++
		}
	}
	named := map[string]bool{}
	for id, count := range against {
		if count >= several && (count > busiestPort[id] || mates[id] == 0) {
			named[id] = true
		}
	}
	return named
}
