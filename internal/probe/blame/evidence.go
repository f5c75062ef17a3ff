// Package blame decides whether bad probe results are one port's fault. It does no I/O.
package blame

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// witnessesNeeded is how many sound peers a port must have bad results with before it is blamed.
const witnessesNeeded = 2

// Evidence is all that is known when deciding whether to blame one port, in one role and one kind
// of probe. It covers only the time since the port's last good result in that role and kind.
type Evidence struct {
	Port   host.PortID
	Link   probe.Link
	Role   probe.Role
	Probes probe.Kind
	TCP    bool
	// Histories has one entry for each peer with which the port has had a bad result.
	Histories []*PeerHistory
	// Since is the time of the first bad result.
	Since time.Time
	// SpellStart is when the current spell of bad results began. A pause of over LongestPause ends a spell.
	SpellStart time.Time
	// Interval is how often each path's bandwidth is due.
	Interval time.Duration
	// Unconfirmed is how many of the port's regular paths in this role can be probed and have not yet been
	// bad twice in a row. The port is not blamed until it is 0.
	Unconfirmed int
	// Mates is how many other ports on the same switch are known and have a running exporter.
	Mates int
	// Sides are the retests with the nearby peers before and after this node in the sorted peer list. Only a
	// port without mates makes them.
	Sides [2]ListSide
	// SwitchHosts, unless 0, is how many consecutive entries share a switch.
	SwitchHosts int
	// Search is how far the port has got in finding peers that it can reach.
	Search Search
}

// Conclusion is what a FaultEvidence shows.
type Conclusion int

// The conclusions.
const (
	// Inconclusive means that there is too little evidence.
	Inconclusive Conclusion = iota
	// TooSoon means that the port will be blamed if its results are still bad at EarliestBlame.
	TooSoon
	// SharedFault means that the fault is, or may just as well be, in the switch or the fabric.
	SharedFault
	// PortAtFault means that the fault is in the port, its cable or its host.
	PortAtFault
)

// WorthRetest reports whether to retest with nearby peers: every path is bad twice in a row, and there
// is one witness already. The retest itself may bring the second.
func (e *Evidence) WorthRetest() bool { return e.Unconfirmed == 0 && len(e.witnesses()) > 0 }

// Conclude blames a port if all its paths are bad twice in a row, two of those peers have had good
// results with other nodes meanwhile, and the switch is ruled out. Two mates rule the switch out. Where
// no mate is known, the nearby peers in the sorted list take their place.
func (e *Evidence) Conclude() Conclusion {
	witnesses := e.witnesses()
	mates := countHistories(witnesses, func(h *PeerHistory) bool { return h.Latest.Relation == link.SameSwitch })
	dead := latestSlow(witnesses) == nil
	switch {
	case e.nearbyPeersInTrouble():
		return SharedFault
	case e.Unconfirmed > 0 || len(witnesses) < witnessesNeeded:
		return Inconclusive
	case e.AloneOnSwitch(), dead && e.Search.OtherSubnet:
		return SharedFault
	case e.Mates > 0 && mates < min(witnessesNeeded, e.Mates), e.Mates == 0 && !e.badWithNearbyPeers():
		return Inconclusive
	case dead && !e.Search.rulesOutAnotherNetwork(witnesses, mates > 0):
		return Inconclusive
	case countHistories(witnesses, func(h *PeerHistory) bool {
		return !h.Latest.Time.Before(e.EarliestBlame())
	}) < witnessesNeeded:
		return TooSoon
	default:
		return PortAtFault
	}
}

// AloneOnSwitch reports whether the port has no mate although its peers know their switches. No probe
// can tell such a port from its switch.
func (e *Evidence) AloneOnSwitch() bool {
	return e.Mates == 0 && len(e.Histories) > 0 &&
		countHistories(e.Histories, func(h *PeerHistory) bool {
			return h.Latest.Relation == link.OtherSwitch
		}) == len(e.Histories)
}

// switchInDoubt reports whether nothing shows that any witness shares the port's switch.
func (e *Evidence) switchInDoubt() bool { return e.Mates == 0 && e.SwitchHosts == 0 }

// EarliestBlame is the time until which results must stay bad before the port is blamed.
func (e *Evidence) EarliestBlame() time.Time {
	switch dead := latestSlow(e.Histories) == nil; {
	case e.Probes == probe.Burst: // A burst is noisy, so all of an interval's must be slow.
		return e.Since.Add(e.Interval)
	case dead && e.Search.Reached == 0: // The other exporters on its network may still be starting.
		return e.Since.Add(e.Interval / 5)
	case e.MayBeCongestion():
		return e.SpellStart.Add(e.Interval * 2 / 3)
	default:
		return e.Since
	}
}

// MayBeCongestion reports whether other people's jobs on the uplinks would give the same results.
// Congestion comes in spells of minutes, so such a port is blamed only if it stays slow for longer.
func (e *Evidence) MayBeCongestion() bool {
	return e.Probes != probe.Burst && e.switchInDoubt() && latestSlow(e.Histories) != nil
}

// LongestPause is how far apart two bad results may lie and still be taken for one spell.
func LongestPause(interval time.Duration) time.Duration { return max(interval*4/15, time.Minute) }

func (e *Evidence) witnesses() []*PeerHistory {
	var witnesses []*PeerHistory
	for _, history := range e.Histories {
		if history.Witness() {
			witnesses = append(witnesses, history)
		}
	}
	return witnesses
}

func countHistories(histories []*PeerHistory, counts func(*PeerHistory) bool) (count int) {
	for _, history := range histories {
		if counts(history) {
			count++
		}
	}
	return count
}

// Blame summarizes the evidence for the operator.
func (e *Evidence) Blame() probe.Blame {
	witnesses := e.witnesses()
	blame := probe.Blame{
		Kind:          problem.ProbeUnreachable,
		Port:          e.Port,
		Link:          e.Link,
		Role:          e.Role,
		Probes:        e.Probes,
		TCP:           e.TCP,
		SwitchInDoubt: e.switchInDoubt(),
	}
	if slow := latestSlow(witnesses); slow != nil {
		blame.Kind = problem.ProbeSlow
		blame.Result = slow.Result
		blame.Limits = slow.Limits
	}
	for _, witness := range witnesses {
		blame.Witnesses = append(blame.Witnesses, witness.Latest.Peer)
		if witness.Latest.Relation == link.SameSwitch {
			blame.Mates = append(blame.Mates, witness.Latest.Peer)
		}
	}
	for _, side := range e.Sides {
		if side.Witness != nil {
			blame.Retested = append(blame.Retested, side.Witness.Latest.Peer)
		}
		if side.Distance > closeRange && blame.SwitchInDoubt {
			blame.Untried = max(blame.Untried, side.Distance-1)
		}
	}
	return blame
}

func latestSlow(histories []*PeerHistory) *GradedResult {
	var latest *GradedResult
	for _, history := range histories {
		if history.Latest.Grade == probe.GradeSlow && (latest == nil || history.Latest.Time.After(latest.Time)) {
			latest = &history.Latest
		}
	}
	return latest
}
