package fabric

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Link is a link with its verdict.
type Link struct {
	graph.Link
	Expected cable.Expectation
	Problems []problem.Problem

	history *CableHistory
}

// problem returns the link's problem of this kind, or nil.
func (l *Link) problem(kind problem.Kind) *problem.Problem {
	for i := range l.Problems {
		if l.Problems[i].Kind == kind {
			return &l.Problems[i]
		}
	}
	return nil
}

// modes returns what both ends support and have enabled, and reports whether that is known.
func (l *Link) modes() (link.Cable, bool) {
	if l.Ports[0] == nil {
		return link.Cable{}, false
	}
	return l.Ports[0].Cable()
}

// silentEnd tells the ends of a link apart across which nothing answers.
func (l *Link) silentEnd() (asking, silent int) {
	if l.Unanswered(0) {
		return 0, 1
	}
	return 1, 0
}

// linkMatcher indexes the ports of a sweep, and the links that were found among them so far.
type linkMatcher struct {
	ports map[link.EndID]*graph.Port
	// taken holds the ports that are an end of one of links.
	taken map[link.EndID]int
	links []Link
}

// match lists the links of a sweep, sorted, each with its history if it has one.
// A remembered cable that has a port in common with another that was seen has
// been moved or replaced, and is in neither result. elsewhere are the cables of
// subnets that were not swept.
func (m *Memory) match(subnets []*graph.Subnet) (links []Link, elsewhere []*CableHistory) {
	s := &linkMatcher{ports: map[link.EndID]*graph.Port{}, taken: map[link.EndID]int{}}
	graph.EachPort(subnets, func(port *graph.Port) {
		if port.Read {
			s.ports[port.ID()] = port
		}
	})
	graph.EachPort(subnets, func(port *graph.Port) {
		if port.Far != nil && port.End().Order(port.Far.End()) < 0 {
			s.add([2]graph.End{port.End(), port.Far.End()}, nil, true)
		}
	})
	var unseen []*CableHistory
	for _, cable := range m.Cables {
		if cable != nil && !s.recognize(cable) {
			unseen = append(unseen, cable)
		}
	}
	elsewhere = s.addUnseen(unseen)
	graph.EachPort(subnets, func(port *graph.Port) {
		if _, taken := s.taken[port.ID()]; port.Up() && !taken {
			s.add([2]graph.End{port.End()}, nil, false)
		}
	})
	s.keepNamesakes()
	slices.SortFunc(s.links, func(a, b Link) int { return a.Cable().Compare(b.Cable()) })
	return s.links, elsewhere
}

// add makes a link from what was read at its ends. A link that a query crossed was
// up, even if an end was read as down a moment before or after.
func (s *linkMatcher) add(ends [2]graph.End, history *CableHistory, crossed bool) {
	l := Link{Link: graph.Link{Ends: ends}, history: history}
	for i, end := range ends {
		if end.GUID == 0 {
			continue
		}
		s.taken[end.EndID] = len(s.links)
		port := s.ports[end.EndID]
		if port == nil {
			continue
		}
		l.Ports[i] = port
		l.Ends[i] = orRemembered(port.End(), end)
		switch {
		case port.Up():
			state := max(port.State, link.Init)
			l.State = min(cmp.Or(l.State, state), state)
			l.Rate = cmp.Or(l.Rate, port.Rate)
		case !crossed:
			l.State = link.Down
		}
	}
	if !l.Up() {
		l.Rate = link.Rate{}
	}
	s.links = append(s.links, l)
}

// keepNamesakes leaves a node its GUID while the other of its name is out of reach, so that its labels do not change
// just when an alert needs them.
func (s *linkMatcher) keepNamesakes() {
	shared := map[string]bool{}
	for i := range s.links {
		for _, end := range s.links[i].Ends {
			if end.Namesake && s.ports[end.EndID] == nil {
				shared[graph.NamesakeKey(end.Name)] = true
			}
		}
	}
	for i := 0; len(shared) > 0 && i < len(s.links); i++ {
		for side := range s.links[i].Ends {
			end := &s.links[i].Ends[side]
			end.Namesake = end.Namesake || shared[graph.NamesakeKey(end.Name)]
		}
	}
}

// orRemembered gives an end its last known name, if its node gave none.
func orRemembered(seen, remembered graph.End) graph.End {
	if seen.Name == "" {
		seen.Name = remembered.Name
		seen.Namesake = remembered.Namesake
	}
	return seen
}

// recognize reports whether a link uses either port of a remembered cable. A link that uses both gets the cable's
// history.
func (s *linkMatcher) recognize(cable *CableHistory) bool {
	first, tookFirst := s.taken[cable.Ends[0].EndID]
	second, tookSecond := s.taken[cable.Ends[1].EndID]
	if tookFirst && tookSecond && first == second {
		l := &s.links[first]
		l.history = cable
		for i := range l.Ends {
			l.Ends[i] = orRemembered(l.Ends[i], cable.Ends[i])
		}
	}
	return tookFirst || tookSecond
}

// addUnseen adds the remembered cables that belong to the subnets swept: those
// with an end that was read, and all that lies behind them. It returns the rest.
func (s *linkMatcher) addUnseen(unseen []*CableHistory) (elsewhere []*CableHistory) {
	bySwitch := map[link.GUID][]*CableHistory{}
	var queue []*CableHistory
	for _, cable := range unseen {
		for _, end := range cable.Ends {
			if end.Role == graph.RoleSwitch {
				bySwitch[end.GUID] = append(bySwitch[end.GUID], cable)
			}
		}
		if s.ports[cable.Ends[0].EndID] != nil || s.ports[cable.Ends[1].EndID] != nil {
			queue = append(queue, cable)
		}
	}
	for _, l := range s.links {
		queue = append(queue, take(bySwitch, l.Ends)...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if cable := queue[0]; !s.recognize(cable) {
			s.add(cable.Ends, cable, false)
			queue = append(queue, take(bySwitch, cable.Ends)...)
		}
	}
	return slices.DeleteFunc(unseen, s.recognize)
}

// take removes and returns the cables of the switches at these ends.
func take(bySwitch map[link.GUID][]*CableHistory, ends [2]graph.End) (cables []*CableHistory) {
	for _, end := range ends {
		cables = append(cables, bySwitch[end.GUID]...)
		delete(bySwitch, end.GUID)
	}
	return cables
}
