package survey

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// A search for a partner stops at an ideal candidate, or after mostConsidered acceptable ones. It passes up to
	// mostUnsound candidates that have no good result, so that it can get beyond a bad switch.
	mostConsidered, mostUnsound = 64, 512
	// These are the costs of a candidate that has no good result, of one on another switch, and of one that does not
	// have the same want.
	unsoundCost, otherSwitchCost, oneSidedCost = 1000, 100, 10
	// A port takes part in at most mostPerRound tests of one round. Once it has had mostPartners, it serves no more
	// optional wants, so that the few ports of a small switch do not hold up the whole run.
	mostPerRound, mostPartners = 8, 10
)

// pairing chooses the pairs of one round.
type pairing struct {
	*run
	evidence *rack.Evidence
	// rails holds each rail's available ports, sorted by switch and then by host.
	rails map[string][]int
	// place is each port's index in its rail's list.
	place []int

	// open holds the wants that no pair meets yet. partners holds each port's partners in this round.
	open     map[wantKey]bool
	partners [][]int
	pairs    [][2]int
}

type wantKey struct {
	port  int
	scope rack.Scope
}

// choosePairs meets as many wants as it can. It prefers a pair that meets a want of both of its ports.
func (r *run) choosePairs(evidence *rack.Evidence) [][2]int {
	p := &pairing{
		run:      r,
		evidence: evidence,
		rails:    r.availableByRail(),
		place:    make([]int, len(r.rack.Ports)),
		open:     map[wantKey]bool{},
		partners: make([][]int, len(r.rack.Ports)),
	}
	for _, ports := range p.rails {
		for i, port := range ports {
			p.place[port] = i
		}
	}
	wants := evidence.Wants()
	for _, want := range wants {
		p.open[wantKey{want.Port, want.Scope}] = true
	}
	for _, optional := range [...]bool{false, true} {
		for _, want := range wants {
			unmet := want.Scope == rack.Again || p.open[wantKey{want.Port, want.Scope}]
			if unmet && want.Optional == optional {
				p.meet(want)
			}
		}
	}
	return p.pairs
}

func (r *run) availableByRail() map[string][]int {
	rails := map[string][]int{}
	for port, p := range r.rack.Ports {
		if r.rack.Available(port) {
			rails[p.Rail] = append(rails[p.Rail], port)
		}
	}
	for _, ports := range rails {
		slices.SortFunc(ports, func(a, b int) int {
			return cmp.Or(text.Compare(r.rack.Ports[a].Switch.ID(), r.rack.Ports[b].Switch.ID()), cmp.Compare(a, b))
		})
	}
	return rails
}

// meet pairs a want's port with a new partner or, failing that, with the partner that the want names.
func (p *pairing) meet(want rack.Want) {
	partner := rack.NoPartner
	if want.Scope != rack.Again {
		partner = cheapest(p.candidates(want))
	}
	if partner != rack.NoPartner {
		delete(p.open, wantKey{want.Port, want.Scope})
		if p.serves(partner, want.Port, want.Scope) {
			delete(p.open, wantKey{partner, want.Scope})
		}
	} else {
		partner = want.Partner
		if partner == rack.NoPartner || !p.rack.Available(partner) || p.paired(want.Port, partner) {
			return
		}
	}
	p.pairs = append(p.pairs, [2]int{want.Port, partner})
	p.partners[want.Port] = append(p.partners[want.Port], partner)
	p.partners[partner] = append(p.partners[partner], want.Port)
}

// paired reports whether two ports are already a pair of this round.
func (p *pairing) paired(a, b int) bool { return slices.Contains(p.partners[a], b) }

// cheapest returns the first of the ports with the lowest cost, or NoPartner if there is none. It looks no further
// than a port that costs 0. The survey and the burn-in both choose partners so, each with costs of its own.
func cheapest(costs iter.Seq2[int, int]) int {
	best := rack.NoPartner
	least := 0
	for port, cost := range costs {
		if cost == 0 {
			return port
		}
		if best == rack.NoPartner || cost < least {
			best = port
			least = cost
		}
	}
	return best
}

// candidates yields the ports that could meet a want, with their costs. It looks outward from the port's place on
// the rail. For a far partner, it starts at a random place in the other half of the rail.
func (p *pairing) candidates(want rack.Want) iter.Seq2[int, int] {
	ports := p.rails[p.rack.Ports[want.Port].Rail]
	start := p.place[want.Port]
	if want.Scope == rack.Far {
		start += len(ports)/4 + p.Random.IntN(len(ports)/2+1)
	}
	return func(yield func(port, cost int) bool) {
		var considered, unsound int
		for step := 0; step < len(ports) && considered < mostConsidered && unsound < mostUnsound; step++ {
			offset := (step + 1) / 2
			if step%2 == 0 {
				offset = len(ports) - offset
			}
			candidate := ports[(start+offset)%len(ports)]
			fits := p.canPair(want.Port, candidate) && p.serves(want.Port, candidate, want.Scope)
			if !fits || !p.hasRoom(candidate, want) {
				continue
			}
			cost := p.cost(want, candidate)
			if !yield(candidate, cost) {
				return
			}
			if cost < unsoundCost {
				considered++
			} else {
				unsound++
			}
		}
	}
}

// serves reports whether a test with a new partner would meet a port's want.
func (p *pairing) serves(port, partner int, scope rack.Scope) bool {
	own := p.rack.Ports[port].Switch
	same := own.RelationTo(p.rack.Ports[partner].Switch) == link.SameSwitch
	mustStay := p.rack.WithinSwitches || scope == rack.Near && own.ID() != ""
	mustLeave := scope == rack.Far
	if mustStay && !same || mustLeave && same {
		return false
	}
	return p.evidence.Suits(port, partner) && !p.evidence.Tried(port, partner) && !p.paired(port, partner)
}

// hasRoom reports whether a candidate can take another test. After the first round, an
// optional want needs a candidate that has had a good result.
func (p *pairing) hasRoom(candidate int, want rack.Want) bool {
	chosen := len(p.partners[candidate])
	if !want.Optional {
		return chosen < mostPerRound
	}
	hasPartnersToSpare := chosen+p.evidence.Partners(candidate) < mostPartners
	return chosen < mostPerRound && hasPartnersToSpare && !p.unsound(candidate)
}

// unsound reports whether a port has no good result although the first round is over.
func (p *pairing) unsound(port int) bool {
	return len(p.rack.Tests) > 0 && !p.evidence.Proven(port)
}

// cost is 0 for the ideal partner, which has had a good result, is on the same switch and has
// the same want. A partner that is in many tests already costs more.
func (p *pairing) cost(want rack.Want, candidate int) (cost int) {
	own := p.rack.Ports[want.Port].Switch
	if p.unsound(candidate) {
		cost += unsoundCost
	}
	elsewhere := own.ID() != "" && p.mayCross([2]int{want.Port, candidate})
	if want.Scope == rack.Anywhere && elsewhere {
		cost += otherSwitchCost
	}
	if !p.open[wantKey{candidate, want.Scope}] {
		cost += len(p.partners[candidate])
		if want.Scope != rack.Anywhere {
			cost += oneSidedCost
		}
	}
	return cost
}
