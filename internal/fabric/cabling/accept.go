package cabling

import (
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Acceptances are the cabling problems that the operator has called deliberate.
type Acceptances []*Acceptance

// Acceptance is one accepted problem. It applies for as long as the fault stays as it was.
type Acceptance struct {
	Fault
	// Seen is when the fault was last there, to within a day.
	Seen time.Time `json:"seen,omitzero"`
}

// Fault identifies a cabling problem in one condition. It goes by GUID where it can, since names change.
type Fault struct {
	Kind      problem.Kind `json:"problem"`
	Cable     link.EndID   `json:"cable,omitzero"`
	Subject   string       `json:"subject,omitempty"`
	Condition string       `json:"condition" anonymize:"keep"`
}

// acceptanceLife is how long an acceptance is kept while its fault is not seen. It is longer than a host's repair
// takes.
const acceptanceLife = 30 * 24 * time.Hour

// FaultOf identifies a problem in the condition that it is in.
func FaultOf(problem *problem.Problem, condition string) Fault {
	fault := Fault{Kind: problem.Kind, Cable: problem.Cable, Condition: strings.TrimPrefix(condition, PlanMark)}
	if fault.Cable.GUID == 0 {
		fault.Subject = problem.Subject
	}
	return fault
}

// Index finds each acceptance by its fault.
func (a Acceptances) Index() map[Fault]*Acceptance {
	index := make(map[Fault]*Acceptance, len(a))
	for _, acceptance := range a {
		if acceptance != nil {
			index[acceptance.Fault] = acceptance
		}
	}
	return index
}

// Renew notes that the fault is still there. It reports a change at most once a day.
func (a *Acceptance) Renew(now time.Time) (changed bool) {
	changed = !clock.Within(24*time.Hour, a.Seen, now)
	if changed {
		a.Seen = clock.Storable(now)
	}
	return changed
}

// Expire drops the acceptances whose fault has not been seen for acceptanceLife.
func (a *Acceptances) Expire(now time.Time) (changed bool) {
	before := len(*a)
	*a = slices.DeleteFunc(*a, func(acceptance *Acceptance) bool {
		if acceptance != nil && acceptance.Seen.IsZero() {
			changed = acceptance.Renew(now)
		}
		return acceptance == nil || now.Sub(acceptance.Seen) > acceptanceLife
	})
	return changed || len(*a) != before
}

// Add accepts the faults that are not accepted yet.
func (a *Acceptances) Add(faults []Fault) {
	known := a.Index()
	for _, fault := range faults {
		if known[fault] == nil {
			known[fault] = &Acceptance{Fault: fault}
			*a = append(*a, known[fault])
		}
	}
}
