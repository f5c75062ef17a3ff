package blame

import (
	"math/bits"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const (
	// A Tally keeps talliedResults results with each of talliedPeers peers. It forgets a peer after
	// talliedIntervals intervals without a result.
	talliedResults   = 32
	talliedPeers     = 16
	talliedIntervals = 32
	// A fault that comes and goes must slow at least intermittentShare of the results, and at least
	// slowNeeded of them. With 2% slow by chance, 9 of 60 are slow once in 400,000 times.
	intermittentShare = 0.15
	slowNeeded        = 9
	// slowBurstsNeeded replaces slowNeeded for bursts, which are tallied four times as often.
	slowBurstsNeeded = 14
	// steadier is how many times more often than its peers the port must be slow.
	steadier = 3
	// leastResults is how many results a peer must have with other nodes before its share of slow ones is trusted.
	leastResults = 12
	// A witness must be slow in under steadyShare of its results with other nodes, and at least slowWithEach
	// times with the port. Otherwise one faulty mate and some noise with the other would blame a sound port.
	steadyShare, slowWithEach = 0.1, 3
	// Two faulty mates slow a sound port too, and both may be steady with others by luck. So the witnesses
	// together need jointResults results with other nodes, and resultsPerSlow more for each slow one.
	jointResults, resultsPerSlow = 30, 4
	// recoveryRun is how many good results in a row end the blame. A port that is slow 30% of the time has
	// such a run once in 1,200 tries.
	recoveryRun = 20
)

// nearlyAsSlow reports whether r has enough results, and is slow nearly as often as other.
func nearlyAsSlow(r, other probe.SlowCount) bool {
	return r.Results >= leastResults && steadier*r.Share() > other.Share()
}

// Tally finds a fault that comes and goes, which no retest would confirm. It
// takes a port's scheduled results of one kind, in both roles.
type Tally struct {
	peers   []talliedPeer
	goodRun int
	// latest is the last slow result.
	latest GradedResult
}

type talliedPeer struct {
	name string
	// slow has one bit for each of the last count results, set if it was slow. The newest is the lowest bit.
	slow  uint32
	count int
	last  time.Time
	// withOthers is what the peer last reported of its results with other nodes.
	withOthers probe.SlowCount
}

func (p *talliedPeer) slowCount() probe.SlowCount {
	return probe.SlowCount{Results: p.count, Slow: bits.OnesCount32(p.slow)}
}

// relapses counts the times that a good result was followed by a slow one.
func (p *talliedPeer) relapses() int {
	return bits.OnesCount32(p.slow &^ (p.slow >> 1) & (1<<(p.count-1) - 1))
}

// Add counts a good or a slow result. It ignores a result that comes soon after the last one with the
// same peer, since one spell of noise could spoil both.
func (t *Tally) Add(result *GradedResult, withOthers probe.SlowCount, interval time.Duration) {
	i := slices.IndexFunc(t.peers, func(p talliedPeer) bool { return p.name == result.Peer })
	if i >= 0 && result.Time.Sub(t.peers[i].last) < interval/4 {
		return
	}
	peer := talliedPeer{name: result.Peer}
	if i >= 0 {
		peer = t.peers[i]
	}
	peer.slow <<= 1
	peer.count = min(peer.count+1, talliedResults)
	peer.last = result.Time
	peer.withOthers = withOthers
	t.goodRun++
	if result.Grade == probe.GradeSlow {
		peer.slow |= 1
		t.goodRun = 0
		t.latest = *result
	}
	t.peers = slices.DeleteFunc(t.peers, func(p talliedPeer) bool {
		return p.name == result.Peer || result.Time.Sub(p.last) > talliedIntervals*interval
	})
	t.peers = append(slices.Delete(t.peers, 0, max(len(t.peers)-talliedPeers+1, 0)), peer)
}

// Without counts the port's results with all peers but the named one.
func (t *Tally) Without(peer string) (count probe.SlowCount) {
	for i := range t.peers {
		if t.peers[i].name != peer {
			count = count.Plus(t.peers[i].slowCount())
		}
	}
	return count
}

// Recovered reports whether the port has been good for so long that its fault must be gone.
func (t *Tally) Recovered() bool { return t.goodRun >= recoveryRun }

// Intermittent blames a port that is often slow, repeatedly with each of two peers, while those peers
// are seldom slow with other nodes. The caller must fill in the blame's port.
func (t *Tally) Intermittent(kind probe.Kind) (probe.Blame, bool) {
	var own, others, worst, ofWitnesses probe.SlowCount
	var witnesses []string
	for i := range t.peers {
		peer := &t.peers[i]
		others = others.Plus(peer.withOthers)
		if peer.withOthers.Share() > worst.Share() {
			worst = peer.withOthers
		}
		if peer.withOthers.Results < leastResults || peer.withOthers.Share() >= steadyShare {
			continue
		}
		own = own.Plus(peer.slowCount())
		if peer.relapses() >= 2 && peer.slowCount().Slow >= slowWithEach {
			witnesses = append(witnesses, peer.name)
			ofWitnesses = ofWitnesses.Plus(peer.withOthers)
		}
	}
	if len(t.peers) > witnessesNeeded { // Leave out the slowest peer, which may have a fault of its own.
		others = others.Plus(probe.SlowCount{Results: -worst.Results, Slow: -worst.Slow})
	}
	needed := slowNeeded
	if kind == probe.Burst {
		needed = slowBurstsNeeded
	}
	witnessed := len(witnesses) >= witnessesNeeded &&
		ofWitnesses.Results >= jointResults+resultsPerSlow*ofWitnesses.Slow
	found := witnessed && own.Slow >= needed && own.Share() >= intermittentShare && !nearlyAsSlow(others, own)
	return probe.Blame{
		Kind:         problem.ProbeSlow,
		Probes:       kind,
		Intermittent: own,
		Result:       t.latest.Result,
		Limits:       t.latest.Limits,
		Witnesses:    witnesses,
	}, found && !t.Recovered()
}
