package health

import "time"

// Finding is one bad result between a port and a peer, while neither had a job.
type Finding struct {
	// Peer is the peer's node name.
	Peer    string
	Time    time.Time
	Grade   Grade
	Figures Figures
	Limits  Limits
	// PeerWell is when the peer had last done well with someone else before
	// this probe began; zero if never.
	PeerWell time.Time
	// PeerTroubled is true if it was doing badly with several peers.
	PeerTroubled bool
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
