package incident

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Timeline holds the open problems with their starts. It judges no time. A critical problem that has cleared stays in
// it while its place has an incident, so that it keeps its start through a repair.
type Timeline []*Record

// Record is a problem with its past.
type Record struct {
	problem.Problem
	// Condition is how its port or device looked when the problem was last seen.
	Condition string `json:"condition,omitempty" anonymize:"keep"`
	// Opened is when it last opened, returned or changed severity.
	Opened time.Time `json:"opened"`
	// Cleared is zero while it is open.
	Cleared time.Time `json:"cleared,omitzero"`
	// Confirmed is set only in a state file that has no incidents. It is the last time that a cleared problem's
	// port was known to need a repair.
	Confirmed time.Time `json:"confirmed,omitzero"`
	// Suspended is true while it can be neither seen nor ruled out, as during a
	// boot. It is not reported then, but keeps its start.
	Suspended bool `json:"suspended,omitempty"`
}

// Event is what can happen to a problem.
type Event string

// The events.
const (
	Opened          Event = "opened"
	ChangedSeverity Event = "changed severity"
	Cleared         Event = "cleared"
)

// Change is one event of one problem.
type Change struct {
	Event Event
	problem.Problem
}

// Open reports whether the problem has not cleared.
func (r *Record) Open() bool { return r.Cleared.IsZero() }

// Active holds for a problem that is open and reported.
func (r *Record) Active() bool { return r.Open() && !r.Suspended }

func (t Timeline) index() map[problem.Key]*Record {
	if len(t) == 0 {
		return nil
	}
	records := make(map[problem.Key]*Record, len(t))
	for _, record := range t {
		if record != nil {
			records[record.Key()] = record
		}
	}
	return records
}

// Revision brings a Timeline up to date with one judgement.
type Revision struct {
	now         time.Time
	Before      map[problem.Key]*Record
	hasIncident func(problem.Place) bool
	after       Timeline
	Changes     []Change
	// Altered is true once there is something worth storing.
	Altered bool
}

// Revise begins a revision, which Finish ends.
func (t Timeline) Revise(now time.Time, hasIncident func(problem.Place) bool) *Revision {
	return &Revision{now: clock.Storable(now), Before: t.index(), hasIncident: hasIncident}
}

// See records a problem that is present now, and sets its start.
func (r *Revision) See(found *problem.Problem, condition string) *Record {
	key := found.Key()
	record := r.Before[key]
	delete(r.Before, key)
	event := Event("")
	switch {
	case record == nil || !record.Open() && !r.hasIncident(key.Place):
		record = &Record{Problem: problem.Problem{Since: r.now}}
		event = Opened
	case !record.Open():
		record.Cleared = time.Time{}
		event = Opened
	case record.Severity != found.Severity:
		event = ChangedSeverity
	}
	if clockWasSetBack := record.Since.Sub(r.now) > time.Minute; clockWasSetBack {
		record.Since = r.now
		record.Opened = r.now
		r.Altered = true
	}
	found.Since = record.Since
	if event != "" {
		record.Opened = r.now
		r.Changes = append(r.Changes, Change{event, *found})
	}
	if found.Basis == problem.Held {
		condition = record.Condition
	}
	r.Altered = r.Altered || event != "" || record.Suspended || record.Condition != condition
	record.Problem = *found
	record.Condition = condition
	record.Suspended = false
	r.after = append(r.after, record)
	return record
}

// Finish clears the open problems that were not seen. Those for which unjudged returns true are suspended instead.
func (r *Revision) Finish(t *Timeline, unjudged func(*problem.Problem) bool) {
	for _, record := range *t {
		if record == nil || r.Before[record.Key()] != record {
			continue
		}
		switch {
		case !record.Open():
		case unjudged(&record.Problem):
			r.Altered = r.Altered || !record.Suspended
			record.Suspended = true
		default:
			record.Cleared = r.now
			record.Suspended = false
			r.Changes = append(r.Changes, Change{Cleared, record.Problem})
			r.Altered = true
		}
		if record.Open() || record.NeedsRepair() && r.hasIncident(record.Key().Place) {
			r.after = append(r.after, record)
		}
	}
	*t = r.after
}

// Suspend keeps commands from reporting problems until the exporter has judged them again.
func (t Timeline) Suspend(chosen func(*problem.Problem) bool) {
	for _, record := range t {
		if record != nil && record.Open() && chosen(&record.Problem) {
			record.Suspended = true
		}
	}
}

// Date sets each problem's start from its record, or else to now. It records nothing.
func (t Timeline) Date(problems []problem.Problem, now time.Time) {
	records := t.index()
	for i := range problems {
		problems[i].Since = clock.Storable(now)
		if record := records[problems[i].Key()]; record != nil && record.Open() {
			problems[i].Since = record.Since
		}
	}
}
