package incident

import (
	"slices"
	"time"
)

// suspect is a part that has been bad, but not for long enough to open an incident.
type suspect struct {
	track
	// Spells are the times for which it was bad, oldest first.
	Spells []spell `json:"spells"`
	// Ongoing is true if it was bad at the last observation.
	Ongoing bool `json:"ongoing,omitempty"`
}

// spell is a stretch of a Log's age.
type spell struct {
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
}

// advance counts the time since the last observation as bad if the part was bad then, and forgets what is older than
// the window. watched is false if that time was not observed.
func (s *suspect) advance(now time.Duration, watched bool, window time.Duration) {
	s.Ongoing = s.Ongoing && watched && len(s.Spells) > 0
	if s.Ongoing {
		s.Spells[len(s.Spells)-1].To = now
	}
	s.Spells = slices.DeleteFunc(s.Spells, func(old spell) bool { return old.To < now-window })
	if len(s.Spells) > 0 {
		s.Spells[0].From = max(s.Spells[0].From, now-window)
	}
}

// see notes whether the part is bad now, and reports whether that is news.
func (s *suspect) see(now time.Duration, bad bool) (changed bool) {
	if bad && !s.Ongoing {
		s.Spells = append(s.Spells, spell{now, now})
	}
	changed = bad != s.Ongoing
	s.Ongoing = bad
	return changed
}

// dropLastSpell forgets a spell that a shutdown cut short, since hosts take their links down as they go.
func (s *suspect) dropLastSpell() {
	if s.Ongoing && len(s.Spells) > 0 {
		s.Spells = s.Spells[:len(s.Spells)-1]
	}
	s.Ongoing = false
}

func (s *suspect) badFor() (total time.Duration) {
	for _, bad := range s.Spells {
		total += bad.To - bad.From
	}
	return total
}
