// Package blame decides whether bad probe results are one port's fault. It does no I/O.
//
// There is one model. Each result has log-odds: how much likelier it is if the port is faulty than if it is sound.
// A sound port's results are bad as often as its peer's are with other nodes, which is the noise. A port is blamed
// once the odds add up to a proof, and no one peer may supply them all. The mesh keeps a Ledger of each port as the
// results come. A command holds an Inquiry, which fills the same ledgers from all of its results.
package blame

import (
	"math"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// Proof is the log-odds that blame a port. Noise reaches them once in 9 million tries, and the ports of a
	// large rail make about as many bandwidth probes in a day.
	Proof = 16.0
	// onePeersShare of a proof is the most that one peer can supply, so that it takes two witnesses. As much ends a
	// blame, which needs less certainty than to begin one.
	onePeersShare = 2.0 / 3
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

// scale adds up the odds against one port, by the peer that supplied them.
type scale struct {
	// proof is the total that blames the port.
	proof float64
	peers []*Peer
	odds  []float64
}

// add puts the odds of a result with a peer on the scale.
func (s *scale) add(peer *Peer, odds float64) {
	if i := slices.Index(s.peers, peer); i >= 0 {
		s.odds[i] += odds
		return
	}
	s.peers = append(s.peers, peer)
	s.odds = append(s.odds, odds)
}

// full reports whether more bad results with a peer would add nothing.
func (s *scale) full(peer *Peer) bool {
	i := slices.Index(s.peers, peer)
	return i >= 0 && s.odds[i] >= onePeersShare*s.proof
}

// total is the sum, with each peer's part capped.
func (s *scale) total() (total float64) {
	for _, odds := range s.odds {
		total += min(odds, onePeersShare*s.proof)
	}
	return total
}

func (s *scale) proves() bool { return s.total() >= s.proof }

// witnesses are the peers whose results count against the port.
func (s *scale) witnesses() (witnesses []*Peer) {
	for i, peer := range s.peers {
		if s.odds[i] > 0 {
			witnesses = append(witnesses, peer)
		}
	}
	return witnesses
}
