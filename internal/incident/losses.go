package incident

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// repair is a run of losses on a part that has an incident. Whoever reseats or swaps a cable causes some.
type repair struct {
	Part Part `json:"part"`
	// First and Last are the times of the run's first and last loss.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Excused are the losses that have not counted so far.
	Excused cable.Losses `json:"excused,omitempty"`
}

// RecordLosses adds a link's new losses to its record, unless they are taken for a repair. Once those have gone on for
// too long, they all count after all. It reports whether there is anything to store.
func (l *Log) RecordLosses(part Part, record *cable.Losses, count int, now time.Time, waits Waits) (changed bool) {
	if count == 0 || !l.HasIncident(part) || l.stillFlaps(part, *record, now) {
		return record.Record(count, now)
	}
	now = clock.Storable(now)
	at := slices.IndexFunc(l.Repairs, func(r repair) bool { return r.Part == part })
	if at < 0 {
		at = len(l.Repairs)
		l.Repairs = append(l.Repairs, repair{Part: part, First: now})
	}
	run := &l.Repairs[at]
	run.Last = now
	run.Excused.Record(count, now)
	if now.Sub(run.First) > waits.longestRepair() {
		*record = slices.Concat(*record, run.Excused)
		slices.SortFunc(*record, time.Time.Compare)
		run.Excused = nil
	}
	record.Record(0, now)
	return true
}

// mergeLastLosses counts the bounces with which a link died as one loss, so that its replacement does not seem to flap.
// A link has died once one loss has lasted the whole wait. Short ones that add up to an incident are still flaps.
func (u *update) mergeLastLosses() {
	if u.Losses == nil {
		return
	}
	for i := range u.Incidents {
		incident := &u.Incidents[i]
		pagesAsDown := incident.Open() && incident.Kind == problem.LinkDown && incident.Severity == problem.Critical
		if !pagesAsDown || !u.isDown(incident.track()) {
			continue
		}
		record := u.Losses(incident.Part)
		if record == nil || len(*record) == 0 {
			continue
		}
		count := len(*record)
		if downFor := u.At.Sub((*record)[count-1]); downFor >= u.Confirm-u.jitter() {
			record.MergeSince(u.At.Add(-u.window()))
			u.Altered = u.Altered || len(*record) != count
		}
	}
}

// stillFlaps holds for a link whose next loss is more of the same trouble, and no repair.
func (l *Log) stillFlaps(part Part, record cable.Losses, now time.Time) bool {
	return record.Flapping(now) || record.OneShort() && l.Awaits(Check{part, problem.LinkFlapping})
}

// Awaits reports whether an incident stays open until a check has passed.
func (l *Log) Awaits(check Check) bool {
	return slices.ContainsFunc(l.Incidents, func(open Incident) bool { return slices.Contains(open.Checks, check) })
}

// HasIncident reports whether a part or its adapter has an open incident, of any severity.
func (l *Log) HasIncident(part Part) bool {
	for i := range l.Incidents {
		if incident := &l.Incidents[i]; incident.Open() && part.isOrIsOn(incident.Part) {
			return true
		}
	}
	return false
}

// followRepairs ends the runs of losses that are over. A boot ends them all, since the last may be the shutdown's.
func (u *update) followRepairs() {
	before := len(u.Repairs)
	u.Repairs = slices.DeleteFunc(u.Repairs, func(run repair) bool {
		// A part that stays critically bad after a loss is not flapping: it waits for the next attempt.
		stillBroken := !clock.Within(u.Confirm, run.Last, u.At) && u.needsRepair(run.Part)
		calmedDown := !clock.Within(cable.FlapWindow, run.Last, u.At)
		return stillBroken || calmedDown || u.rebooted || u.onHold(run.Part) || !u.HasIncident(run.Part)
	})
	if len(u.Repairs) != before {
		u.Altered = true
	}
}

func (u *update) needsRepair(part Part) bool {
	return slices.ContainsFunc(u.symptoms, func(symptom *Symptom) bool {
		return part.isOrIsOn(symptom.Part) && symptom.Problem.NeedsRepair()
	})
}
