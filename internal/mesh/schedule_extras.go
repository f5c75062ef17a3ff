package mesh

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// maxInvitations bounds the retests that a port owes others.
const maxInvitations = 8

// extras is the part of a schedule that lies beyond the partners' turns.
type extras struct {
	// inquiries are when each kind of probe next has one; zero for none.
	inquiries [len(kinds)]time.Time
	// retests pays for bandwidth probes. Latency probes keep a single small message in flight, so they are free.
	retests     *rate.Limiter
	invitations []invitation
}

// invitation is the request of a mate or a list neighbor to be probed.
type invitation struct {
	address string
	kind    measure.Kind
}

// inquireAt makes an inquiry due at a time, unless one is before.
func (s *schedule) inquireAt(kind measure.Kind, when time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inquiries[indexOf(kind)] = sooner(s.inquiries[indexOf(kind)], when)
}

// takeInquiry reports whether one has been due for so long.
func (s *schedule) takeInquiry(kind measure.Kind, overdue time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	when := &s.inquiries[indexOf(kind)]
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
	invitations, s.invitations = s.invitations, nil
	return invitations
}

// mayRetest reports whether the port's share allows one more, and leaves it so many.
func (s *schedule) mayRetest(kind measure.Kind, reserve float64) bool {
	return kind != measure.Bandwidth || s.retests.TokensAt(s.now()) >= 1+reserve
}

func (s *schedule) payForRetest() { s.retests.AllowN(s.now(), 1) }
