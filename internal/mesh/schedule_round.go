package mesh

import (
	"slices"
	"time"
)

// beginSweep reports whether a latency interval has passed since it last did.
func (s *schedule) beginSweep() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.now(); now.Sub(s.swept) >= s.LatencyInterval {
		s.swept = now
		return true
	}
	return false
}

// beginRound makes every path's bandwidth due, if a round is. It also returns the time of the next.
func (s *schedule) beginRound(latencyOnly bool) (began bool, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if !due(s.round, now) {
		return false, s.round
	}
	if s.inStep {
		s.round, s.inStep = now.Add(s.between(s.Interval/2, s.Interval)), false
	} else {
		s.round = later(s.round.Add(s.Interval), now.Add(s.Interval/2))
	}
	if latencyOnly {
		return false, s.round
	}
	s.began = now
	for _, t := range s.paths {
		if t.bandwidth.retest = false; t.bandwidth.retries == 0 { // Else its last turn is still to come.
			t.bandwidth.due = now
		}
	}
	return true, s.round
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

// followLoad starts a round when a job lets go of the port: on a full cluster
// that may be its only chance.
func (s *schedule) followLoad(loaded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if s.loaded && !loaded && (now.Sub(s.measured) >= s.Interval || s.early.AllowN(now, 1)) {
		s.round, s.inStep = sooner(s.round, now.Add(s.between(0, longestRetry))), true
	}
	s.loaded = loaded
}

// startOver measures a link that has changed.
func (s *schedule) startOver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round = sooner(s.round, s.soon())
	for _, t := range s.paths {
		t.latency.due = s.now()
	}
}

// lastTurns are when the schedule last came round to the port, whatever came of it.
func (s *schedule) lastTurns() (latency, bandwidth time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.swept, s.began
}
