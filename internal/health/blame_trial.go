package health

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// Finding is one bad result between a port and a peer that no job explains.
type Finding struct {
	// Peer is the peer's node name.
	Peer   string
	Time   time.Time
	Grade  Grade
	Result measure.Result
	Limits Limits
	// PeerWell is when the peer had last done well with someone else before
	// this probe began; zero if never.
	PeerWell time.Time
	// PeerTroubled is true if it was doing badly with several peers.
	PeerTroubled bool
	PeerReach    Reach
	Relation     Relation
	// Reached is true if the two have passed data at some time.
	Reached bool
}

// Trial is the bad results between a port and one peer since the port's last
// good one. The zero Trial has none.
type Trial struct {
	Streak Streak
	// First is the time of the first result.
	First  time.Time
	Latest Finding
	// Vouched is true once the peer has done well with someone else between two
	// of these results. Doing well before the first would prove nothing when a
	// whole rail turns slow, and doing well after the last nothing when it recovers.
	Vouched bool
}

// Add takes in one more bad result.
func (t *Trial) Add(finding Finding) {
	if t.Streak == 0 {
		t.First = finding.Time
	}
	t.Vouched = t.Vouched || t.WouldVouch(finding.PeerWell)
	t.Streak, t.Latest = t.Streak.After(finding.Grade), finding
}

// WouldVouch reports whether one more bad result would make a witness of a
// peer that last did well with someone else at this time.
func (t *Trial) WouldVouch(peerWell time.Time) bool { return peerWell.After(t.First) }

// Witness reports whether the trial speaks against the port: bad twice running
// with a peer that is sound.
func (t *Trial) Witness() bool { return t.Vouched && t.Streak.Bad() }

// Doubtful reports whether the peer seems to have a fault of its own.
func (t *Trial) Doubtful() bool { return !t.Vouched && (t.Streak.Bad() || t.Latest.PeerTroubled) }

// Trouble tells whether a port does badly with more than one peer. It counts
// results under load too: they blame no one, but a failure may show that a
// switch is at fault, and a success that a dead port is back.
type Trouble struct {
	withSeveral bool
	lastBad     string
}

// Add takes in a probe with a peer. It reports whether that ended trouble with several.
func (t *Trouble) Add(peer string, grade Grade, gaveResult bool) (ended bool) {
	switch {
	case grade.Bad():
		*t = Trouble{t.withSeveral || t.lastBad != "" && t.lastBad != peer, peer}
	case gaveResult:
		ended, *t = t.withSeveral, Trouble{}
	}
	return ended
}

// Widespread also holds when two of the port's paths are bad: the third may be
// good only because it stays on the switch.
func (t Trouble) Widespread(badPaths int) bool { return t.withSeveral || badPaths >= 2 }
