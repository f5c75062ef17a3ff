package rack

import (
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// Scope says where a partner is to be found.
type Scope int

// The scopes.
const (
	// Near is on the port's switch or, where that is unknown, beside it in the list.
	Near Scope = iota
	// Far is on another switch or, where that is unknown, far away in the list.
	Far
	// Anywhere prefers the port's own switch, but accepts any.
	Anywhere
	// Again is the partner that the Want names.
	Again
)

// NoPartner is the Partner of a Want that names none.
const NoPartner = -1

// Want is a test that the verdict on a port still lacks.
type Want struct {
	Port  int
	Scope Scope
	// Partner, unless NoPartner, is to be tested again if the scope has no new partner.
	Partner int
	// Optional is true if the port's verdict stands without it.
	Optional bool
}

const (
	// A port that has no good result is tested with up to mostPartners partners, or
	// mostPartnersOnBadRail while no port of its rail has a good result.
	mostPartners, mostPartnersOnBadRail = 8, 3
	// mostRepeats bounds the tests of one path.
	mostRepeats = 8
)

// Wants lists the tests for the next round. It is empty when there is nothing more to learn.
func (e *Evidence) Wants() (wants []Want) {
	onSwitch := map[switchKey]int{}
	onRail := map[string]int{}
	provenRails := map[string]bool{}
	for port, p := range e.Ports {
		if e.Available(port) {
			onSwitch[e.switchOf(port)]++
			onRail[p.Rail]++
			provenRails[p.Rail] = provenRails[p.Rail] || e.proven[port]
		}
	}
	for port, p := range e.Ports {
		known := p.Switch.ID() != ""
		mates := onSwitch[e.switchOf(port)]
		var scopes []Scope
		if mates > 1 || !known {
			scopes = append(scopes, Near)
		}
		if (mates < onRail[p.Rail] || !known) && !e.WithinSwitches {
			scopes = append(scopes, Far)
		}
		switch {
		case !e.Available(port):
		case len(e.Tests) == 0:
			for i, scope := range scopes {
				wants = append(wants, Want{Port: port, Scope: scope, Partner: NoPartner, Optional: i > 0})
			}
		case e.proven[port]:
			wants = append(wants, e.wantsCoverage(port, scopes)...)
			wants = append(wants, e.wantsRepeats(port)...)
			wants = append(wants, e.wantsRelapses(port)...)
		default:
			wants = append(wants, e.wantsSoundPartners(port, provenRails[p.Rail])...)
		}
	}
	return wants
}

// wantsCoverage asks for another test near or far, if a faulty partner has spoiled the port's test there.
func (e *Evidence) wantsCoverage(port int, scopes []Scope) (wants []Want) {
	var near, far int
	for _, pair := range e.pairs[port] {
		switch other := pair.latest.other(port); {
		case !e.proven[other] || e.grade(pair.latest, port) == probe.GradeUnknown:
		case e.relation(port, other) == link.SameSwitch:
			near++
		default:
			far++
		}
	}
	if e.Ports[port].Switch.ID() == "" { // Without a known switch, any two partners count as a near and a far one.
		near = 1
		far--
	}
	for _, scope := range scopes {
		uncovered := scope == Near && near == 0 || scope == Far && far <= 0
		if uncovered && len(e.pairs[port]) < mostPartners {
			wants = append(wants, Want{Port: port, Scope: scope, Partner: NoPartner, Optional: true})
		}
	}
	return wants
}

// wantsRepeats asks to repeat a bad path between two sound ports until it is confirmed. Then it asks to
// repeat the port's last good test, since the port may have failed after that.
func (e *Evidence) wantsRepeats(port int) (wants []Want) {
	var good *testedPair
	confirmedIn := -1
	for _, pair := range e.pairs[port] {
		switch {
		case e.grade(pair.latest, port) == probe.GradeGood && (good == nil || pair.latest.Round > good.latest.Round):
			good = pair
		case !e.unexplained(pair):
		case e.confirmed(pair):
			confirmedIn = max(confirmedIn, pair.latest.Round)
		case pair.tests < mostRepeats:
			wants = append(wants, Want{Port: port, Scope: Again, Partner: pair.latest.other(port)})
		}
	}
	if good.latest.Round < confirmedIn && good.tests < mostRepeats {
		wants = append(wants, Want{Port: port, Scope: Again, Partner: good.latest.other(port)})
	}
	return wants
}

// wantsRelapses asks for more tests of a port whose bad results have passed, until they come back or good ones
// outweigh them. It adds nearby partners while fewer than two are left to repeat.
func (e *Evidence) wantsRelapses(port int) (wants []Want) {
	if !e.inquiry.Cases[port].Open {
		return nil
	}
	near := 0
	for _, pair := range e.pairs[port] {
		other := pair.latest.other(port)
		if pair.tests >= mostRepeats || e.confirmed(pair) || !e.proven[other] || e.unsteady(other) != nil {
			continue
		}
		wants = append(wants, Want{Port: port, Scope: Again, Partner: other})
		if e.relation(port, other) != link.OtherSwitch {
			near++
		}
	}
	if near < blame.WitnessesNeeded && len(e.pairs[port]) < mostPartners {
		wants = append(wants, Want{Port: port, Scope: Near, Partner: NoPartner})
	}
	return wants
}

// wantsSoundPartners asks for more tests of a port that has no good result, until its fault is proved.
func (e *Evidence) wantsSoundPartners(port int, railHasProven bool) []Want {
	want := Want{Port: port, Scope: Anywhere, Partner: NoPartner}
	for _, pair := range e.pairs[port] {
		unsettled := pair.tests < probe.BadRunning ||
			pair.badRunning > 0 && !e.confirmed(pair) && pair.tests < mostRepeats
		if other := pair.latest.other(port); unsettled && (want.Partner == NoPartner || e.proven[other]) {
			want.Partner = other
		}
	}
	switch tried := len(e.pairs[port]); {
	case e.inquiry.Cases[port].Steady != nil, tried >= mostPartners, tried >= mostPartnersOnBadRail && !railHasProven:
		return nil
	default:
		return []Want{want}
	}
}
