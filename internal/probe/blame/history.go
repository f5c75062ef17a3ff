package blame

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// GradedResult is one result between a port and a peer, with what the peer reported of itself at the time.
type GradedResult struct {
	// Peer is the peer's node name.
	Peer   string
	Time   time.Time
	Grade  probe.Grade
	Result probe.Result
	Limits probe.Limits
	// PeerLastGood is the peer's last good result with another node before this probe began; zero if it had none.
	PeerLastGood time.Time
	// PeerTroubled is true if the peer was having bad results with several nodes.
	PeerTroubled bool
	PeerReach    Reach
	Relation     link.Relation
	// Reached is true if the two ports have passed data at some time.
	Reached bool
}

// PeerHistory sums up the bad results between a port and one peer since the port's last good result. The
// zero value has none.
type PeerHistory struct {
	Streak probe.Streak
	// First is the time of the first result.
	First  time.Time
	Latest GradedResult
	// GoodWithOthers is true once the peer has had a good result with another node between two of these
	// results. One before the first would prove nothing when a whole rail turns slow, and one after the last
	// would prove nothing when the rail recovers.
	GoodWithOthers bool
}

// Add adds one more bad result.
func (t *PeerHistory) Add(result GradedResult) {
	if t.Streak == 0 {
		t.First = result.Time
	}
	t.GoodWithOthers = t.GoodWithOthers || t.BeganBefore(result.PeerLastGood)
	t.Streak = t.Streak.After(result.Grade)
	t.Latest = result
}

// BeganBefore reports whether the first bad result came before the peer's last good result with another
// node. If so, the next bad result makes the peer a witness.
func (t *PeerHistory) BeganBefore(peerLastGood time.Time) bool { return peerLastGood.After(t.First) }

// Witness reports whether the peer is sound, and the port has been bad with it twice in a row.
func (t *PeerHistory) Witness() bool { return t.GoodWithOthers && t.Streak.Bad() }

// PeerSeemsFaulty reports whether the peer seems to have a fault of its own.
func (t *PeerHistory) PeerSeemsFaulty() bool {
	return !t.GoodWithOthers && (t.Streak.Bad() || t.Latest.PeerTroubled)
}

// Trouble tracks whether a port has bad results with more than one peer. It counts results under load
// too. Those blame no port, but a failure may show that a switch is at fault, and a success that a dead
// port is back.
type Trouble struct {
	withSeveral bool
	lastBad     string
}

// Add counts a probe with a peer. It reports whether the probe ended a spell of trouble with several peers.
func (t *Trouble) Add(peer string, grade probe.Grade, gaveResult bool) (ended bool) {
	switch {
	case grade.Bad():
		*t = Trouble{t.withSeveral || t.lastBad != "" && t.lastBad != peer, peer}
	case gaveResult:
		ended = t.withSeveral
		*t = Trouble{}
	}
	return ended
}

// Widespread reports whether the port has bad results with several peers. Two bad paths are enough,
// since the third may be good only because it stays on the switch.
func (t Trouble) Widespread(badPaths int) bool { return t.withSeveral || badPaths >= 2 }
