package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// spells is what a port has heard of slow spells on its rail. A spell is a slowness that would have blamed a port,
// and passed by itself within an interval. One port sees too few of them to learn from, so each tells its peers.
type spells struct {
	// last is the end of the latest spell, and watched is since when any port of the rail has looked out for them.
	last, watched time.Time
}

// seen reports whether the rail has lately had spells.
func (s *spells) seen(now time.Time, settings *Settings) bool {
	return now.Sub(s.last) < settings.evidenceLifetime()
}

// unknown holds on a rail that has been watched for less than an interval.
func (s *spells) unknown(now time.Time, settings *Settings) bool {
	return now.Sub(s.watched) < settings.Interval
}

func (s *spells) hear(status *peerStatus) {
	if status.SpellAgo > 0 {
		s.last = later(s.last, status.asked.Add(-status.SpellAgo))
	}
	if status.Watched > 0 {
		s.watched = sooner(s.watched, status.asked.Add(-status.Watched))
	}
}

func (s *spells) tell(offer *peer.Offer, now time.Time, settings *Settings) {
	offer.Watched = min(now.Sub(s.watched), settings.Interval)
	if s.seen(now, settings) {
		offer.SpellAgo = max(now.Sub(s.last), 1)
	}
}
