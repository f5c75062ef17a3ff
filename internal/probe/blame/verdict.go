package blame

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// Verdict is a fault that a ledger proves.
type Verdict struct {
	Witnesses []*Peer
	// Role is that of a steady fault. Intermittent is set instead for one that comes and goes.
	Role         probe.Role
	Intermittent probe.SlowCount
}

// Mates are the names of the witnesses that share the port's switch.
func (v *Verdict) Mates() (names []string) {
	for _, witness := range v.Witnesses {
		if witness.Relation == link.SameSwitch {
			names = append(names, witness.Name)
		}
	}
	return names
}

// Gaps say how far apart two bad results must lie to count as two, since one spell of noise may have spoilt both.
// Steady is for those of a fault that never pauses, and Lapses for those of one that comes and goes.
type Gaps struct {
	Steady, Lapses time.Duration
	// Unseen, unless 0, is how long a steady fault may go without a result. After that its proof starts again.
	Unseen time.Duration
	// Shortest is how long it must have lasted, however strong the odds.
	Shortest time.Duration
}

// Judge reports whether the ledger proves a fault.
func (l *Ledger) Judge(gaps Gaps) (Verdict, bool) {
	if verdict, proved := l.judgeSteady(gaps, Proof); proved {
		return verdict, true
	}
	return l.judgeIntermittent(gaps.Lapses, Proof)
}

func (l *Ledger) judgeSteady(gaps Gaps, proof float64) (Verdict, bool) {
	odds := l.weighSteady(gaps, proof)
	if !odds.proves() || l.trials[len(l.trials)-1].At.Sub(l.runStart) < gaps.Shortest {
		return Verdict{}, false
	}
	return Verdict{Witnesses: odds.witnesses(), Role: l.Role()}, true
}

func (l *Ledger) judgeIntermittent(gap time.Duration, proof float64) (Verdict, bool) {
	odds, count := l.weighIntermittent(gap, proof)
	if !odds.proves() {
		return Verdict{}, false
	}
	// One outage is a lapse with every peer. A fault that comes and goes also comes back.
	witnesses := slices.DeleteFunc(odds.witnesses(), func(peer *Peer) bool { return !l.relapsed(peer) })
	return Verdict{Witnesses: witnesses, Intermittent: count}, len(witnesses) >= WitnessesNeeded
}

// relapsed reports whether the results with a peer have been bad, good, and bad again.
func (l *Ledger) relapsed(peer *Peer) bool {
	failed, recovered := false, false
	for _, t := range l.trials {
		switch {
		case t.peer != peer:
		case t.Bad && recovered:
			return true
		case t.Bad:
			failed = true
		default:
			recovered = failed
		}
	}
	return false
}

// weighSteady weighs the bad results since the last good one. Each counts only once its peer has done well with
// another node since the two first failed. So a rail that fails as a whole has no witnesses.
func (l *Ledger) weighSteady(gaps Gaps, proof float64) scale {
	odds := scale{proof: proof}
	var last, next time.Time
	for _, t := range l.currentRun() {
		if gaps.Unseen > 0 && t.At.Sub(last) > gaps.Unseen {
			odds = scale{proof: proof}
		}
		last = t.At
		vouched := t.peer.LastGood.After(t.previous) && t.peer.LastGood.After(l.runStart)
		if t.Telling && vouched && !t.At.Before(next) && !odds.full(t.peer) {
			odds.add(t.peer, Odds(true, Always, max(t.noise, t.peer.Noise)))
			next = t.At.Add(gaps.Steady)
		}
	}
	return odds
}

// weighIntermittent weighs the lapses against the good results. It takes many results with each peer, so a peer
// whose record is good only by luck would mislead it. No peer is thus taken to be quieter than the median one.
func (l *Ledger) weighIntermittent(gap time.Duration, proof float64) (odds scale, count probe.SlowCount) {
	odds.proof = proof
	var peers []*Peer
	var noises []float64
	for _, t := range l.trials {
		if t.Telling && !slices.Contains(peers, t.peer) {
			peers = append(peers, t.peer)
			noises = append(noises, t.peer.Noise)
		}
	}
	usual := stats.Median(noises)
	var next time.Time
	for _, t := range l.trials {
		if !t.Telling || t.Steady {
			continue
		}
		count.Add(t.Bad)
		if t.Bad {
			if !t.lapse || t.At.Before(next) {
				continue
			}
			next = t.At.Add(gap)
		}
		odds.add(t.peer, Odds(t.Bad, Sometimes, max(t.noise, t.peer.Noise, usual)))
	}
	return odds, count
}

// WorthRetest reports whether more results are needed: the last one was bad, or the port is convicted, or its lapses
// amount to a hint. Where retests are cheap, any lapse that good results have not made up for will do.
func (l *Ledger) WorthRetest(gaps Gaps, cheap bool) bool {
	if l.run > 0 || l.convicted {
		return true
	}
	odds, _ := l.weighIntermittent(gaps.Lapses, Proof)
	return odds.total() >= hint || cheap && odds.total() > 0
}

// Role is the role in which to retest. A port that keeps failing the probes that it answers, and passes those that
// it starts, must be called. It must pass them with its mates: one that reaches only others is on their switch.
func (l *Ledger) Role() probe.Role {
	var bad, good [2]int
	for _, t := range l.trials {
		if t.Bad {
			bad[roleIndex(t.Answered)]++
		} else if t.Telling || t.Answered {
			good[roleIndex(t.Answered)]++
		}
	}
	started := roleIndex(false)
	answered := roleIndex(true)
	passesStarted := good[started]+l.beside > bad[started] || l.convicted && l.share[started] == 0
	failsAnswered := bad[answered] > 1+good[answered] || l.convicted && l.share[answered] > l.share[started]
	if passesStarted && failsAnswered {
		return probe.Answered
	}
	return probe.Started
}

// Recent are the list entries of the last two peers that a telling result was with. Retests pass them over, so that
// they go round three peers, and each has time to probe another node.
func (l *Ledger) Recent() (addresses []string) {
	for _, t := range slices.Backward(l.trials) {
		if t.Telling && !slices.Contains(addresses, t.peer.Address) {
			addresses = append(addresses, t.peer.Address)
		}
		if len(addresses) == WitnessesNeeded {
			break
		}
	}
	return addresses
}

// Failures counts the bad results with a peer since the port's last good one. vouched is true if the peer has done
// well with another node meanwhile.
func (l *Ledger) Failures(address string) (count int, vouched bool) {
	for _, t := range l.currentRun() {
		if t.peer.Address == address {
			count++
			vouched = t.peer.LastGood.After(l.runStart)
		}
	}
	return count, vouched
}

// FailedAlike reports whether a result with a peer, in the same role, has been bad since the port's last good one.
func (l *Ledger) FailedAlike(peer string, answered bool) bool {
	return slices.ContainsFunc(l.currentRun(), func(t trial) bool { return t.peer.Name == peer && t.Answered == answered })
}

// Widespread reports whether the latest results with several peers were bad.
func (l *Ledger) Widespread() bool {
	var seen []*Peer
	bad := 0
	for _, t := range slices.Backward(l.trials) {
		if !slices.Contains(seen, t.peer) && t.Bad {
			bad++
		}
		if !slices.Contains(seen, t.peer) {
			seen = append(seen, t.peer)
		}
	}
	return bad >= WitnessesNeeded
}
