package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// update applies one observation to a log.
type update struct {
	*Log
	*Observation
	Outcome
	// elapsed is the time since the last observation, and watched is true if that time counts.
	elapsed time.Duration
	watched bool
	// first is true for the log's first observation, rebooted for the first after a boot, and resumed for the first
	// after a brief restart of the exporter.
	first, rebooted, resumed bool
	// symptoms are sorted so that causes come before their effects, and byTrack keeps that order.
	symptoms []*Symptom
	byTrack  map[track][]*Symptom
	// onPorts holds the critical symptoms of each adapter's ports.
	onPorts map[Part][]*Symptom
	// lowered holds the parts whose problems would be critical if the config did not make them warnings.
	lowered map[Part]bool
}

func (u *update) sortSymptoms() {
	for i := range u.Symptoms {
		u.symptoms = append(u.symptoms, &u.Symptoms[i])
	}
	slices.SortStableFunc(u.symptoms, causesFirst)
	u.byTrack = map[track][]*Symptom{}
	u.onPorts = map[Part][]*Symptom{}
	u.lowered = map[Part]bool{}
	for _, symptom := range u.symptoms {
		at := symptom.track()
		u.byTrack[at] = append(u.byTrack[at], symptom)
		if symptom.Problem.Lowered {
			u.lowered[symptom.Part] = true
		}
		if adapter, isPort := symptom.Part.adapter(); isPort && at.Warning == "" {
			u.onPorts[adapter] = append(u.onPorts[adapter], symptom)
		}
	}
}

// causesFirst puts critical problems before warnings, an adapter's before its ports', and otherwise follows the table.
func causesFirst(a, b *Symptom) int {
	return cmp.Or(
		problem.CompareUrgency(problem.Level(a.Problem.Severity), problem.Level(b.Problem.Severity)),
		cmp.Compare(min(a.Part.Port, 1), min(b.Part.Port, 1)),
		cmp.Compare(a.Problem.Kind.Precedence(), b.Problem.Kind.Precedence()),
	)
}

// symptomsOf lists the problems that belong to an incident, causes first.
func (u *update) symptomsOf(at track) []*Symptom {
	if at.Warning != "" {
		return u.byTrack[at]
	}
	if adapter, isPort := at.Part.adapter(); isPort {
		return slices.Concat(u.byTrack[track{Part: adapter}], u.byTrack[at])
	}
	return slices.Concat(u.byTrack[at], u.onPorts[at.Part])
}

// followOpen keeps the open incidents current, and closes those whose part has been sound for long enough.
func (u *update) followOpen() {
	for i := range u.Incidents {
		incident := &u.Incidents[i]
		if !incident.Open() {
			continue
		}
		symptoms := u.symptomsOf(incident.track())
		u.describe(incident, symptoms)
		sound := len(symptoms) == 0 && u.ruledOut(incident)
		if sound && incident.sound && u.watched {
			incident.soundFor += u.elapsed
		} else {
			incident.soundFor = 0
		}
		incident.sound = sound
		incident.Accepted = incident.Accepted && len(symptoms) == 0
		if sound && incident.soundFor >= u.waitToClose(incident) {
			u.close(incident)
		}
	}
}

// ruledOut reports whether all that has failed during the incident could be checked, and the link has stayed up.
// Nothing critical is left to check on a part that has become a side port.
func (u *update) ruledOut(incident *Incident) bool {
	isCritical := incident.Severity == problem.Critical
	adapter, _ := incident.Part.adapter()
	if isCritical && (u.lowered[incident.Part] || u.lowered[adapter]) {
		return true
	}
	return !slices.ContainsFunc(incident.Checks, func(check Check) bool {
		if check.Kind == problem.LinkFlapping && u.onHold(check.Part) { // Its losses are not counted.
			return true
		}
		return u.Unknown != nil && u.Unknown(check) || isCritical && u.Bounced != nil && u.Bounced(check.Part)
	})
}

func (u *update) waitToClose(incident *Incident) time.Duration {
	switch {
	case incident.Accepted:
		return 0
	case incident.Relapse:
		return u.window()
	}
	return u.Confirm
}

func (u *update) close(incident *Incident) {
	incident.Closed = max(u.Age, 1)
	incident.Checks = nil
	incident.Page = Page{}
	u.Turned = append(u.Turned, *incident)
	u.Altered = true
}

// describe has an incident follow its symptoms.
func (u *update) describe(incident *Incident, symptoms []*Symptom) {
	for _, symptom := range symptoms {
		if !slices.Contains(incident.Checks, symptom.check()) && !u.isUnprovenFlap(symptom) {
			incident.Checks = append(slices.Clip(incident.Checks), symptom.check())
			u.Altered = true
		}
	}
	if len(symptoms) == 0 {
		return
	}
	worst := symptoms[0]
	if i := slices.IndexFunc(symptoms, (*Symptom).seen); i >= 0 {
		worst = symptoms[i]
	} else if incident.Symptom != "" {
		return
	}
	if worst.Wanted.Known() && worst.Wanted != incident.Wanted {
		incident.Wanted = worst.Wanted
		u.Altered = true
	}
	u.rewrite(incident, worst)
}
