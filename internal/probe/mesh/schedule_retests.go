package mesh

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// maxInvitations bounds the queue of retests that peers have asked for.
const maxInvitations = 8

// retestSchedule is the part of a schedule that is not the partners' regular turns.
type retestSchedule struct {
	// diagnoses are the times of the next diagnosis for each kind of probe; zero for none.
	diagnoses [len(kinds)]time.Time
	// retests rations bandwidth retests. Latency probes keep a single small message in flight, so they are not
	// rationed.
	retests     *rate.Limiter
	invitations []invitation
}

// invitation is a request from a mate or a nearby peer that this port probe it.
type invitation struct {
	address string
	kind    probe.Kind
}

// diagnoseAt schedules a diagnosis, unless an earlier one is scheduled already.
func (s *schedule) diagnoseAt(kind probe.Kind, when time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.diagnoses[indexOf(kind)] = sooner(s.diagnoses[indexOf(kind)], when)
}

// nextDiagnosis is when the earliest diagnosis that is not yet due will be; zero for none.
func (s *schedule) nextDiagnosis() (next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, when := range s.diagnoses {
		if when.After(s.now()) {
			next = sooner(next, when)
		}
	}
	return next
}

// takeDiagnosis reports whether a diagnosis has been due for at least overdue, and if so removes it from the schedule.
func (s *schedule) takeDiagnosis(kind probe.Kind, overdue time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	when := &s.diagnoses[indexOf(kind)]
	if when.IsZero() || !due(*when, s.now().Add(-overdue)) {
		return false
	}
	*when = time.Time{}
	return true
}

func (s *schedule) invite(wanted invitation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.invitations) < maxInvitations && !slices.Contains(s.invitations, wanted) {
		s.invitations = append(s.invitations, wanted)
	}
}

func (s *schedule) takeInvitations() (invitations []invitation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	invitations = s.invitations
	s.invitations = nil
	return invitations
}

// mayRetest reports whether the port's ration allows one more retest, with reserve retests left over.
func (s *schedule) mayRetest(kind probe.Kind, reserve float64) bool {
	return kind != probe.Bandwidth || s.retests.TokensAt(s.now()) >= 1+reserve
}

func (s *schedule) payForRetest() { s.retests.AllowN(s.now(), 1) }
