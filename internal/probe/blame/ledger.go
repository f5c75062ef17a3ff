package blame

import (
	"math"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// mostTrials bounds a ledger. The mildest fault that is sought needs about a third as many.
	mostTrials = 256
	// longestLapse is the most bad results in a row with one peer that still count as a fault that comes and goes.
	// More are a fault of that path, or one that has been repaired since.
	longestLapse = 8
)

// Peer is what is known of the other end of a result.
type Peer struct {
	// Name is its node name, and Address its entry in the peer list.
	Name, Address string
	Relation      link.Relation
	// LastGood and Noise are how it does with other nodes.
	LastGood time.Time
	Noise    float64
	// Reached is true if the two ports have passed data at some time, and Reach is its own search.
	Reached bool
	Reach   Reach
}

// Trial is one result of a port, as to one symptom.
type Trial struct {
	At            time.Time
	Bad, Answered bool
	// Telling is true if a bad result would count against the port: see Tells.
	Telling bool
	// Steady is true if the result can only show a fault that never pauses.
	Steady bool
}

// Tells reports whether a bad result with a peer counts against a port that has so many mates. One that leaves the
// switch may be the uplinks' fault. It counts only as the second witness beside a single mate.
func Tells(relation link.Relation, mates int) bool {
	return relation == link.SameSwitch || mates == 1 || mates == 0 && relation == link.UnknownSwitch
}

type trial struct {
	Trial
	// peer is shared by all trials with it, and holds its latest report. noise is as it was reported then.
	peer  *Peer
	noise float64
	// previous is the time of the trial before with the same peer if that was bad too, and else its own.
	previous time.Time
	// lapse is true for a bad result that a good one with the same peer soon followed.
	lapse bool
}

// Ledger holds a port's results as to one symptom, from the first bad one until they amount to nothing. The zero
// value is empty.
type Ledger struct {
	trials []trial
	// run is how many of the last trials are bad, and runStart is the time of the first of those.
	run      int
	runStart time.Time
	// beside counts the telling good results that were left out, because the port started them and fails only when
	// called.
	beside int
	// balance is the odds of a fault that comes and goes, with no witness doubted. At 0 the ledger is emptied.
	balance float64
	// convicted is true from a verdict until the acquittal. share is then how often the fault shows, by role.
	convicted bool
	share     [2]float64
}

func roleIndex(answered bool) int {
	if answered {
		return 1
	}
	return 0
}

// Add enters a result. It reports whether that has ended a conviction.
func (l *Ledger) Add(result Trial, peer Peer) (acquitted bool) {
	// A port that fails only when it is called passes the probes that it starts, fault or no fault.
	beside := !result.Bad && !result.Answered && l.run > 0 && l.Role() == probe.Answered
	if beside && result.Telling {
		l.beside++
	}
	if l.Empty() && !result.Bad || beside {
		return false
	}
	l.append(result, peer)
	// Any caller keeps the ledger open, since a port that fails only when called may have no sound mate calling it.
	if (result.Telling || result.Answered) && !result.Steady {
		l.balance = min(l.balance+Odds(result.Bad, Sometimes, peer.Noise), Proof)
	}
	if result.Bad {
		if l.run == 0 {
			l.runStart = result.At
		}
		l.run = min(l.run+1, mostTrials)
		return false
	}
	l.run = 0
	l.markLapse()
	acquitted = l.convicted && l.disproved()
	if acquitted || !l.convicted && l.balance <= 0 {
		*l = Ledger{}
	}
	return acquitted
}

func (l *Ledger) append(result Trial, peer Peer) {
	added := trial{Trial: result, peer: &peer, noise: peer.Noise, previous: result.At}
	if last := l.lastWith(peer.Name); last != nil {
		*last.peer = peer
		added.peer = last.peer
		if last.Bad {
			added.previous = last.At
		}
	}
	if len(l.trials) == mostTrials {
		l.trials = l.trials[1:]
	}
	l.trials = append(l.trials, added)
}

func (l *Ledger) lastWith(name string) *trial {
	for i := len(l.trials) - 1; i >= 0; i-- {
		if l.trials[i].peer.Name == name {
			return &l.trials[i]
		}
	}
	return nil
}

// markLapse marks the bad results that the latest trial, which is good, has followed with the same peer.
func (l *Ledger) markLapse() {
	last := len(l.trials) - 1
	var bad []*trial
	for i := last - 1; i >= 0; i-- {
		if t := &l.trials[i]; t.peer == l.trials[last].peer {
			if !t.Bad {
				break
			}
			bad = append(bad, t)
		}
	}
	for _, t := range bad {
		t.lapse = len(bad) <= longestLapse
	}
}

// disproved reports whether the fault could hardly have given the latest good results. Those are all since the last
// bad one, or all with the latest peer since the last bad one with it: a port's own fault spares no peer.
func (l *Ledger) disproved() bool {
	latest := l.trials[len(l.trials)-1].peer
	odds := 0.0
	anyPeer := true
	for _, t := range slices.Backward(l.trials) {
		switch {
		case t.Bad && t.peer == latest:
			return odds >= onePeersShare*Proof
		case t.Bad:
			anyPeer = false
		case anyPeer || t.peer == latest:
			odds -= math.Log(1 - l.share[roleIndex(t.Answered)])
		}
	}
	return odds >= onePeersShare*Proof
}

// Convict keeps the ledger open until good results disprove the fault. A fault that comes and goes was likely
// proved at its worst, so it is taken to be no more frequent than Sometimes.
func (l *Ledger) Convict(verdict *Verdict) {
	l.convicted = true
	var counts [2]probe.SlowCount
	for _, t := range l.trials {
		counts[roleIndex(t.Answered)].Add(t.Bad)
	}
	for role, count := range counts {
		l.share[role] = float64(count.Slow) / float64(count.Results+1)
		if verdict.Role == "" {
			l.share[role] = min(l.share[role], Sometimes)
		}
	}
}

// Restore convicts an empty ledger of a fault from before a restart.
func (l *Ledger) Restore(blame *probe.Blame) {
	share := 1 - Sometimes
	if blame.Intermittent.Slow > 0 {
		share = Sometimes
	}
	*l = Ledger{convicted: true, share: [2]float64{share, share}}
	if blame.Role == probe.Answered {
		l.share[roleIndex(false)] = 0
	}
}

// Empty reports whether nothing is held against the port.
func (l *Ledger) Empty() bool { return len(l.trials) == 0 && !l.convicted }

// Run is the time of the first of the bad results since the last good one, and how many of them are telling. The
// time is zero if the last result was good.
func (l *Ledger) Run() (since time.Time, telling int) {
	for _, t := range l.currentRun() {
		since = l.runStart
		if t.Telling {
			telling++
		}
	}
	return since, telling
}

func (l *Ledger) currentRun() []trial { return l.trials[len(l.trials)-l.run:] }

// Clone returns a copy that later results do not change.
func (l *Ledger) Clone() Ledger {
	clone := *l
	clone.trials = slices.Clone(l.trials)
	peers := map[*Peer]*Peer{}
	for i, t := range clone.trials {
		if peers[t.peer] == nil {
			peers[t.peer] = new(*t.peer)
		}
		clone.trials[i].peer = peers[t.peer]
	}
	return clone
}

// Crowded reports whether one more good result with a peer would add nothing, because two that tell have come since a
// time. Probes pass far faster than they fail, so good ones would otherwise drown outages that keep coming back.
func (l *Ledger) Crowded(peer string, since time.Time) bool {
	if last := l.lastWith(peer); l.convicted || l.run > 0 || last != nil && last.Bad {
		return false
	}
	good := 0
	for _, t := range slices.Backward(l.trials) {
		if t.At.Before(since) {
			break
		}
		if t.Telling && !t.Bad {
			good++
		}
	}
	return good >= WitnessesNeeded
}
