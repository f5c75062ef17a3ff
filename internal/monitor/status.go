package monitor

import (
	"errors"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Status is a host and its verdict at one moment. It is shared: never modify one.
type Status struct {
	Node    string
	Time    time.Time
	Host    *host.Host
	Verdict node.Verdict
	// Fabric is nil without a sweep. It has no bearing on the host's level.
	Fabric *fabric.Verdict
	// Booting is true within the boot grace.
	Booting bool
	// Gathered is the evidence of the sources.
	Gathered Gathered
	Origin
	// StateShared is true when another host uses the state file that this one was given.
	StateShared bool
	// ReadDuration is how long sysfs took.
	ReadDuration time.Duration
}

// Origin says where a Status comes from, if not from an exporter on the live host.
type Origin struct {
	// Bystander is true for a command, and for any replay of a snapshot that has a time.
	Bystander bool
	// Replay is true for a snapshot. Taken is zero if that holds sysfs alone.
	Replay bool
	Taken  time.Time
	// StateError says why the state file could not be read.
	StateError string
	// StateKept is when an exporter last vouched for the state file that a command has read.
	StateKept time.Time
}

// KnowsIncidents reports whether the verdict's incidents are current. Only an exporter judges them, so a command
// knows them only from a snapshot, or from a state file that an exporter has kept of late.
func (s *Status) KnowsIncidents() bool {
	isCurrent := !s.Bystander || s.Replay || clock.Within(node.ReportLifetime, s.StateKept, s.Time)
	return isCurrent && !s.Verdict.Incidents.At.IsZero()
}

// judge brings the memory up to date with the evidence, and fills in the verdicts. It reports
// whether the memory changed in a way that is worth storing.
func (s *Status) judge(memory *state.Memory, e *Evidence) (changed bool) {
	s.Verdict, changed = memory.Assess(&e.Evidence)
	if e.Fabric.Sweep == nil || len(e.Fabric.Sweep.Subnets) == 0 {
		return changed
	}
	memory.Sweeping = true
	memory.Fabric.Held = memory.Holds.Held()
	memory.Fabric.ErrorWindow = e.ErrorWindow
	memory.Fabric.Plan = e.Fabric.Plan
	memory.Fabric.Exporter = !e.Bystander
	memory.Fabric.Confirm = e.Confirm
	swept, sweptChanged := memory.Fabric.Assess(e.Fabric.Sweep, e.Now)
	s.Fabric = &swept
	return changed || sweptChanged
}

// changes lists what has happened to the problems of the host and its fabric since the last judgement.
func (s *Status) changes() []incident.Change {
	if s.Fabric == nil {
		return s.Verdict.Changes
	}
	return slices.Concat(s.Verdict.Changes, s.Fabric.Changes)
}

// besides puts a reading that is not judged beside this status's verdict.
func (s *Status) besides(reading *host.Host, took time.Duration) (*Status, error) {
	if s.Time.IsZero() {
		return nil, errors.New("no verdict yet, and " + reading.Trouble)
	}
	answer := *s
	answer.Host = reading
	answer.ReadDuration = took
	return &answer, nil
}

// turned lists the incidents that have opened or closed since the last judgement.
func (s *Status) turned() []incident.Incident {
	if s.Fabric == nil {
		return s.Verdict.Turned
	}
	return slices.Concat(s.Verdict.Turned, s.Fabric.Turned)
}
