package incident

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// followSuspects counts the bad time of the parts that have no incident, and opens one where that is enough.
func (u *update) followSuspects() {
	u.addSuspects()
	open, covered := u.indexOpen()
	closed := u.indexClosed()
	var opened []Incident
	u.Suspects = slices.DeleteFunc(u.Suspects, func(s suspect) bool { return u.onHold(s.Part) })
	suspects := make(map[track]*suspect, len(u.Suspects))
	for i := range u.Suspects {
		suspects[u.Suspects[i].track] = &u.Suspects[i]
		u.count(&u.Suspects[i], open[u.Suspects[i].track] || covered.Cover(u.Suspects[i].Part))
	}
	for _, symptom := range u.symptoms {
		at := symptom.track()
		s := suspects[at]
		if s == nil || open[at] || covered.Cover(at.Part) {
			continue
		}
		if began, confirmed := u.confirms(s, symptom); confirmed {
			incident := u.open(symptom, began, closed)
			opened = append(opened, incident)
			open[at] = true
			covered.add(&incident)
		}
	}
	u.Suspects = slices.DeleteFunc(u.Suspects, func(s suspect) bool {
		return len(s.Spells) == 0 || open[s.track] || covered.Cover(s.Part)
	})
	u.add(opened)
}

// addSuspects makes sure that each symptom has a suspect.
func (u *update) addSuspects() {
	known := make(map[track]bool, len(u.Suspects))
	for i := range u.Suspects {
		known[u.Suspects[i].track] = true
	}
	for _, symptom := range u.symptoms {
		if at := symptom.track(); !known[at] {
			known[at] = true
			u.Suspects = append(u.Suspects, u.newSuspect(symptom))
		}
	}
}

// newSuspect gives a problem that is older than the log the time that it has lasted. It comes from a state file
// that had no incidents.
func (u *update) newSuspect(symptom *Symptom) suspect {
	s := suspect{track: symptom.track()}
	if lasted := u.lastedBeforeLog(symptom); lasted > 0 {
		s.Spells = []spell{{-lasted, 0}}
	}
	return s
}

func (u *update) lastedBeforeLog(symptom *Symptom) time.Duration {
	if !u.first || symptom.Problem.Since.IsZero() {
		return 0
	}
	return u.At.Sub(symptom.Problem.Since)
}

// count brings a suspect's spells up to date. hasIncident is true if an open incident speaks for it already.
func (u *update) count(s *suspect, hasIncident bool) {
	if hasIncident {
		return
	}
	if u.rebooted {
		s.dropLastSpell()
	}
	bad := slices.ContainsFunc(u.byTrack[s.track], (*Symptom).seen)
	s.advance(u.Age, u.watched || u.resumed && bad, u.window())
	if s.see(u.Age, bad) {
		u.Altered = true
	}
}

// confirms reports whether a symptom opens an incident now, and when its trouble began.
func (u *update) confirms(s *suspect, symptom *Symptom) (began time.Duration, confirmed bool) {
	// Such a problem has alerted already, so it need not be seen again.
	if lasted := u.lastedBeforeLog(symptom); lasted > 0 && lasted >= u.Confirm {
		return -lasted, true
	}
	if !symptom.seen() {
		return 0, false
	}
	needsNoWait := symptom.Problem.Kind.RestsOnTime() && !u.isUnprovenFlap(symptom)
	return s.Spells[0].From, needsNoWait || s.badFor() >= u.Confirm-u.jitter()
}

// isUnprovenFlap holds for flapping while the link is down. Until it is back, its last loss may be its death, or its
// host's shutdown.
func (u *update) isUnprovenFlap(symptom *Symptom) bool {
	return symptom.Problem.Kind == problem.LinkFlapping && u.isDown(symptom.track())
}

func (u *update) isDown(at track) bool {
	return slices.ContainsFunc(u.byTrack[at], func(s *Symptom) bool { return s.Problem.Kind == problem.LinkDown })
}

func (u *update) open(symptom *Symptom, began time.Duration, closed map[track]time.Duration) Incident {
	lastClosed, hadOne := closed[symptom.track()]
	incident := Incident{
		Part: symptom.Part,
		Labels: Labels{
			Kind:     symptom.Problem.Kind,
			Severity: symptom.Problem.Severity,
			Port:     symptom.Problem.Port,
			Switch:   symptom.Switch,
			SwitchID: symptom.SwitchID,
		},
		Began:   began,
		Relapse: hadOne && began-lastClosed < u.relapse(),
	}
	u.describe(&incident, u.symptomsOf(symptom.track()))
	return incident
}

// add puts new incidents into the log, in place of closed ones that have the same series.
func (u *update) add(opened []Incident) {
	if len(opened) == 0 {
		return
	}
	reopened := make(map[Check]Labels, len(opened))
	for i := range opened {
		reopened[Check{opened[i].Part, opened[i].Kind}] = opened[i].Labels
	}
	u.Incidents = slices.DeleteFunc(u.Incidents, func(old Incident) bool {
		return !old.Open() && reopened[Check{old.Part, old.Kind}].Severity == old.Severity
	})
	u.Incidents = slices.Concat(opened, u.Incidents)
	u.Turned = append(u.Turned, opened...)
	u.Altered = true
}

func (u *update) indexOpen() (tracks map[track]bool, critical OpenParts) {
	tracks = map[track]bool{}
	for i := range u.Incidents {
		if u.Incidents[i].Open() {
			tracks[u.Incidents[i].track()] = true
		}
	}
	return tracks, u.OpenParts()
}

// indexClosed gives the time at which each track's last incident closed.
func (u *update) indexClosed() map[track]time.Duration {
	closed := map[track]time.Duration{}
	for i := range u.Incidents {
		if incident := &u.Incidents[i]; !incident.Open() {
			closed[incident.track()] = max(closed[incident.track()], incident.Closed)
		}
	}
	return closed
}
