package incident

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// shownAfterClosing is the least time for which a closed incident is kept, so that a scrape sees it close.
const shownAfterClosing = 10 * time.Minute

// Log holds the incidents of a host or of a sweeper. Its JSON is the state file's. The zero Log is ready to use.
type Log struct {
	// Age is the log's own clock: the time since its first observation. Setting the host's clock does not move it
	// while the exporter runs. At is the host's time at that age.
	Age time.Duration `json:"age_ns"`
	At  time.Time     `json:"at"`
	// Incidents are those that are open, or closed so lately that another would be a relapse.
	Incidents []Incident `json:"incidents,omitempty"`
	Suspects  []suspect  `json:"suspects,omitempty"`
	Repairs   []repair   `json:"repairs,omitempty"`

	// observed is the time of this process's last observation, with its monotonic reading.
	observed time.Time
}

// Observe brings the log up to date.
func (l *Log) Observe(o *Observation) Outcome {
	u := update{Log: l, Observation: o}
	u.advanceClock()
	if len(o.Symptoms)+len(l.Incidents)+len(l.Suspects) == 0 {
		return u.Outcome
	}
	u.sortSymptoms()
	u.followOpen()
	u.followSuspects()
	u.mergeLastLosses()
	u.followRepairs()
	u.forgetClosed()
	return u.Outcome
}

// Observing reports whether this process has made an observation yet.
func (l *Log) Observing() bool { return !l.observed.IsZero() }

// Accept notes that a person has accepted a part as it is, or only these kinds of problem on it. Its incidents close
// at the next observation that shows no symptom, even if what has failed cannot be checked any more.
func (l *Log) Accept(part Part, kinds ...problem.Kind) {
	isAccepted := func(check Check) bool {
		return check.Part == part && (kinds == nil || slices.Contains(kinds, check.Kind))
	}
	for i := range l.Incidents {
		if incident := &l.Incidents[i]; slices.ContainsFunc(incident.Checks, isAccepted) {
			incident.Checks = slices.DeleteFunc(slices.Clone(incident.Checks), isAccepted)
			incident.Accepted = true
		}
	}
	l.Repairs = slices.DeleteFunc(l.Repairs, func(r repair) bool { return r.Part == part })
}

// Move has the incidents of an adapter follow it to another address.
func (l *Log) Move(from, to string) {
	move := func(part *Part) {
		if part.Adapter == from {
			part.Adapter = to
		}
	}
	for i := range l.Incidents {
		incident := &l.Incidents[i]
		move(&incident.Part)
		incident.Checks = slices.Clone(incident.Checks)
		for k := range incident.Checks {
			move(&incident.Checks[k].Part)
		}
	}
}

// Summary is what a Log holds at one moment. It shares nothing that the log will change.
type Summary struct {
	Age time.Duration
	// At is the host's time at that age. It is zero for a log that has observed nothing.
	At        time.Time
	Incidents []Incident
}

// Since is when an incident's trouble began, by the host's clock.
func (s *Summary) Since(incident *Incident) time.Time { return s.At.Add(incident.Began - s.Age) }

// Summary copies the incidents, open and lately closed.
func (l *Log) Summary() Summary { return Summary{l.Age, l.At, slices.Clone(l.Incidents)} }

// OpenParts returns the parts that have an open critical incident.
func (l *Log) OpenParts() OpenParts {
	var open OpenParts
	for i := range l.Incidents {
		open.add(&l.Incidents[i])
	}
	return open
}

// OpenParts is a set of parts with an open critical incident. The zero value is empty.
type OpenParts struct {
	parts map[Part]bool
	// withOpenPort holds the adapters that have a port in parts.
	withOpenPort map[Part]bool
}

func (s *OpenParts) add(incident *Incident) {
	if !incident.Open() || incident.track().Warning != "" {
		return
	}
	if s.parts == nil {
		*s = OpenParts{map[Part]bool{}, map[Part]bool{}}
	}
	s.parts[incident.Part] = true
	if adapter, isPort := incident.Part.adapter(); isPort {
		s.withOpenPort[adapter] = true
	}
}

// Cover reports whether the part, its adapter or one of its ports is in the set.
func (s OpenParts) Cover(part Part) bool {
	adapter, isPort := part.adapter()
	return s.parts[part] || s.withOpenPort[part] || isPort && s.parts[adapter]
}

// advanceClock moves the log's age to the observation.
func (u *update) advanceClock() {
	now := clock.Storable(u.Now)
	switch {
	case !u.observed.IsZero():
		u.elapsed = max(u.Now.Sub(u.observed), 0)
		u.watched = u.elapsed <= u.LongestGap
		clockWasSet := !clock.Within(time.Minute, u.At.Add(u.elapsed), now)
		u.Altered = clockWasSet
	case !u.At.IsZero():
		u.elapsed = max(now.Sub(u.At), 0)
		u.rebooted = u.Booting
		u.resumed = !u.rebooted && u.elapsed <= u.LongestGap
	default:
		u.first = true
		u.Altered = true
	}
	u.Age += u.elapsed
	u.At = now
	u.observed = u.Now
}

func (u *update) forgetClosed() {
	// A relapse may open as late as a window after it began.
	keep := max(u.relapse()+u.window(), shownAfterClosing)
	before := len(u.Incidents)
	u.Incidents = slices.DeleteFunc(u.Incidents, func(i Incident) bool { return !i.Open() && u.Age-i.Closed > keep })
	if len(u.Incidents) != before {
		u.Altered = true
	}
}
