// Package blame decides whether bad probe results are one port's fault. It does no I/O.
//
// There is one model. Each result has log-odds: how much likelier it is if the port is faulty than if it is sound.
// A sound port's results are bad as often as its peer's are with other nodes, which is the noise. A port is blamed
// once the odds add up to Proof, and no one peer may supply them all.
package blame

import (
	"math"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// Proof is the log-odds that blame a port. Noise reaches them once in 9 million tries, and the ports of a
	// large rail make about as many bandwidth probes in a day.
	Proof = 16.0
	// enough is the most that one peer can supply, so that it takes two witnesses. It also ends a blame, which
	// needs less certainty than to begin one.
	enough = Proof * 2 / 3
	// hint is the log-odds that are worth following up with retests: about one lapse with a quiet peer.
	hint = Proof / 8
	// Sometimes is the share of bad results that a fault which comes and goes is taken to cause. A worse fault is
	// found sooner, and one of under half this share is not found.
	Sometimes = 0.2
	// Always is the share of bad results that a steady fault causes.
	Always = 1.0
)

// Odds are the log-odds that one result gives a fault which spoils a share of all results. Where the noise is as
// frequent as the fault, a result says nothing.
func Odds(bad bool, share, noise float64) float64 {
	switch {
	case noise >= share:
		return 0
	case bad:
		return math.Log(share / noise)
	default:
		return math.Log((1 - share) / (1 - noise))
	}
}

// Noise is the chance of a bad result, by Laplace's rule: the fewer results there are, the more is assumed. kin are
// results of a related kind. They make up for a short record, and never hide what that record shows.
func Noise(record, kin probe.SlowCount) float64 {
	all := record.Plus(kin)
	return max(record.Share(), float64(all.Slow+1)/float64(all.Results+2))
}

// Scale adds up the odds against one port, by the peer that supplied them. The zero value is empty.
type Scale[Witness comparable] struct {
	peers []Witness
	odds  []float64
}

// Add puts the odds of a result with a peer on the scale.
func (s *Scale[Witness]) Add(peer Witness, odds float64) {
	for i := range s.peers {
		if s.peers[i] == peer {
			s.odds[i] += odds
			return
		}
	}
	s.peers = append(s.peers, peer)
	s.odds = append(s.odds, odds)
}

// Full reports whether more bad results with a peer would add nothing.
func (s *Scale[Witness]) Full(peer Witness) bool {
	for i := range s.peers {
		if s.peers[i] == peer {
			return s.odds[i] >= enough
		}
	}
	return false
}

// Total is the sum, with each peer's part capped.
func (s *Scale[Witness]) Total() (total float64) {
	for _, odds := range s.odds {
		total += min(odds, enough)
	}
	return total
}

// Witnesses are the peers whose results count against the port.
func (s *Scale[Witness]) Witnesses() (witnesses []Witness) {
	for i, peer := range s.peers {
		if s.odds[i] > 0 {
			witnesses = append(witnesses, peer)
		}
	}
	return witnesses
}

// falseAlarms is how often a command may name a sound part. It makes far fewer tries than the mesh, so it needs less
// than a Proof.
const falseAlarms = 0.001

// Confirming is how many bad results in a row prove a steady fault to a command, whose results with sound parts are
// in record.
func Confirming(record probe.SlowCount) int {
	proof := min(Proof, math.Log(float64(record.Results+1)/falseAlarms))
	odds := Odds(true, Always, Noise(record, probe.SlowCount{}))
	return int(min(math.Ceil(proof/odds), mostTrials))
}
