package mesh

import (
	"slices"
	"time"
)

// beginLatencyRound reports whether a latency interval has passed since it last returned true.
func (s *schedule) beginLatencyRound() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.now(); now.Sub(s.latencyBegan) >= s.LatencyInterval {
		s.latencyBegan = now
		return true
	}
	return false
}

// beginRound makes every path's bandwidth probe due, if it is time for a round. The round of a port that
// makes only latency probes is empty. It also returns the time of the next round.
func (s *schedule) beginRound(latencyOnly bool) (began bool, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if !due(s.nextRound, now) {
		return false, s.nextRound
	}
	if s.inStep {
		s.nextRound = now.Add(s.randomBetween(s.Interval/2, s.Interval))
		s.inStep = false
	} else {
		s.nextRound = later(s.nextRound.Add(s.Interval), now.Add(s.Interval/2))
	}
	if latencyOnly {
		return true, s.nextRound
	}
	s.bandwidthBegan = now
	for _, t := range s.paths {
		t.bandwidth.retest = false
		if t.bandwidth.retries == 0 { // Otherwise the turn from the last round is still being retried.
			t.bandwidth.due = now
		}
	}
	return true, s.nextRound
}

// inRound reports whether a partner has yet to have its turn.
func (s *schedule) inRound() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.paths, func(t *turns) bool { return !t.bandwidth.due.IsZero() && !t.bandwidth.retest })
}

// noteMeasured notes a bandwidth probe that was not skipped.
func (s *schedule) noteMeasured() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.measured = s.now()
}

// followLoad brings the next round forward when a job leaves the port. On a full cluster that may be the
// port's only chance to be measured.
func (s *schedule) followLoad(loaded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if s.loaded && !loaded && (now.Sub(s.measured) >= s.Interval || s.early.AllowN(now, 1)) {
		s.nextRound = sooner(s.nextRound, now.Add(s.randomBetween(0, longestRetry)))
		s.inStep = true
	}
	s.loaded = loaded
}

// startOver makes all probes due soon, after the link has changed.
func (s *schedule) startOver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextRound = sooner(s.nextRound, s.soon())
	for _, t := range s.paths {
		t.latency.due = s.now()
	}
}

// lastTurns returns when the port's last round of each kind began, whether or not its probes ran.
func (s *schedule) lastTurns() (latency, bandwidth time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latencyBegan, s.bandwidthBegan
}
