package fabric

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Incident is an incident of a cable, a subnet or the cabling, with what the last sweep adds to it.
type Incident struct {
	incident.Incident
	// Since is when its trouble began.
	Since time.Time
	// Seen is true if the sweep shows one of its problems. Otherwise the part is sound again, or out of sight.
	Seen bool
	// Host is the adapter's port at the far end of a host's cable, or zero.
	Host link.EndID
}

// IsSubnet holds for an incident whose Part.Cable is a subnet's GUID.
func (i *Incident) IsSubnet() bool { return i.Part.Cable.Port == 0 && i.Part.Subject == "" }

// period is the time from one sweep to the next.
func period(sweep *graph.Sweep) time.Duration { return sweep.Interval + sweep.Duration }

// followIncidents gives the verdict the incidents. Each sweep is one observation, so time passes for them only while
// sweeps succeed. It reports whether the log is due to be stored.
func (j *judge) followIncidents(m *Memory, sweep *graph.Sweep) (changed bool) {
	j.losses = findSwitchLosses(j.Links)
	j.Stranded = j.losses.strandedAdapters(j.Links)
	symptoms := j.symptoms(m.Confirm + period(sweep))
	if sweep.New {
		outcome := m.Incidents.Observe(&incident.Observation{
			Now:      j.Time,
			Waits:    m.waits(sweep),
			Symptoms: symptoms,
			Unknown:  j.unknown,
			Bounced:  j.bounced,
			OnHold:   j.onHold,
			Losses:   j.lossesOf,
		})
		j.Turned = outcome.Turned
		changed = outcome.Altered
	}
	j.showIncidents(&m.Incidents, symptoms)
	j.IncidentsComplete = m.Incidents.Age >= m.Confirm+period(sweep)
	return changed
}

// waits bridges one or two failed sweeps, so that a sweeper that often fails still confirms a fault.
func (m *Memory) waits(sweep *graph.Sweep) incident.Waits {
	// A sweep may have to wait for a slow reading of the host before it is judged.
	const lateJudgement = 10 * time.Second
	return incident.Waits{Confirm: m.Confirm, LongestGap: 3*period(sweep) + lateJudgement}
}

func (j *judge) bounced(part incident.Part) bool {
	l := j.Link(part.Cable)
	return l != nil && l.history != nil && l.history.bounced
}

func (j *judge) lossesOf(part incident.Part) *cable.Losses {
	if l := j.Link(part.Cable); l != nil && l.history != nil {
		return &l.history.Losses
	}
	return nil
}

func (j *judge) onHold(part incident.Part) bool {
	if l := j.Link(part.Cable); l != nil {
		return j.OnHold(l)
	}
	if port, isHost := j.hostPorts[part]; isHost {
		part = incident.Part{Cable: port}
	}
	return j.held.Covers(part)
}

func (j *judge) showIncidents(log *incident.Log, symptoms []incident.Symptom) {
	// All critical problems of a part belong to one incident.
	keyOf := func(part incident.Part, kind problem.Kind, severity problem.Severity) incident.Check {
		if severity == problem.Critical {
			kind = ""
		}
		return incident.Check{Part: part, Kind: kind}
	}
	seen := make(map[incident.Check]bool, len(symptoms))
	for _, symptom := range symptoms {
		seen[keyOf(symptom.Part, symptom.Problem.Kind, symptom.Problem.Severity)] = true
	}
	summary := log.Summary()
	for _, logged := range summary.Incidents {
		shown := Incident{
			Incident: logged,
			Since:    summary.Since(&logged),
			Seen:     logged.Open() && seen[keyOf(logged.Part, logged.Kind, logged.Severity)],
			Host:     j.hostPorts[logged.Part],
		}
		if l := j.Link(logged.Part.Cable); l != nil {
			shown.Host = l.hostPort()
		}
		j.Incidents = append(j.Incidents, shown)
	}
}

// awaitingRepair returns the cables that have an open incident. It leaves out those whose host is merely off, which
// may be all that there are.
func (m *Memory) awaitingRepair() map[link.EndID]bool {
	cables := map[link.EndID]bool{}
	for i := range m.Incidents.Incidents {
		logged := &m.Incidents.Incidents[i]
		hostIsOff := logged.Kind == problem.LinkDown && logged.Severity == problem.Warning
		if logged.Open() && !hostIsOff {
			cables[logged.Part.Cable] = true
		}
	}
	return cables
}
