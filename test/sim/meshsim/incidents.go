package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Incidents runs the exporter's state machine on each node's blames. The zero value is ready to use.
type Incidents struct {
	logs map[string]*incident.Log
}

// Incident is an open one.
type Incident struct {
	Node string
	incident.Labels
}

func (i Incident) name() string { return portName(i.Node, i.Port) }

func (i Incident) scope() scope {
	return scope{railName(RailOf(i.Port)), i.Kind == problem.ProbeUnreachable}
}

// Follow returns the incidents that are open now. Those of a node that has no view stay as they were.
func (all *Incidents) Follow(now time.Duration, views map[string]*probe.Evidence) (open []Incident) {
	if all.logs == nil {
		all.logs = map[string]*incident.Log{}
	}
	for node, view := range views {
		if all.logs[node] == nil {
			all.logs[node] = &incident.Log{}
		}
		all.logs[node].Observe(observe(epoch.Add(now), view))
	}
	for node, log := range all.logs {
		for i := range log.Incidents {
			if log.Incidents[i].Open() {
				open = append(open, Incident{node, log.Incidents[i].Labels})
			}
		}
	}
	return open
}

func observe(now time.Time, view *probe.Evidence) *incident.Observation {
	seen := &incident.Observation{Now: now, Waits: incident.Waits{Confirm: incident.DefaultConfirm, LongestGap: time.Hour}}
	for _, found := range problemsOf(view) {
		found.Since = now
		part := incident.Part{Adapter: found.Port.Device, Port: found.Port.Number}
		seen.Symptoms = append(seen.Symptoms, incident.Symptom{Part: part, Problem: &found})
	}
	return seen
}

func problemsOf(view *probe.Evidence) (problems []problem.Problem) {
	for _, blame := range probe.WorstBlames(view.Blames) {
		problems = append(problems, problem.Problem{Kind: blame.Kind, Severity: blame.Severity(), Port: blame.Port})
	}
	return problems
}
