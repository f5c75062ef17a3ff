package fabric

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Forget drops the cables that picks chooses. One that is down was removed on purpose, so the gap that it leaves is
// accepted: it must not come back as a missing cable or a missing uplink.
func (m *Memory) Forget(picks func(*CableHistory) bool) {
	var removed, remaining [][2]graph.End
	awaitingRepair := m.awaitingRepair()
	for _, history := range m.Cables {
		if history != nil && awaitingRepair[history.part().Cable] && picks(history) {
			m.Incidents.Accept(history.part())
		}
		switch {
		case history == nil:
		case history.Missing && picks(history):
			removed = append(removed, history.Ends)
		default:
			remaining = append(remaining, history.Ends)
		}
	}
	m.Accepted.AcceptRemoval(removed, remaining)
	m.Cables = slices.DeleteFunc(m.Cables, picks)
	m.forgetUnreadFaults()
	m.kept = nil
}

// ForgetLosses drops the losses and errors of the cables that picks chooses. It returns those that had any, as they
// were.
func (m *Memory) ForgetLosses(picks func(*CableHistory) bool) (forgotten []CableHistory) {
	awaitingErrors := m.awaitingErrors()
	for _, history := range m.Cables {
		if history == nil || !picks(history) {
			continue
		}
		if len(history.Losses)+len(history.Errors) > 0 || awaitingErrors[history.part()] {
			forgotten = append(forgotten, *history)
			history.Losses = nil
			history.Errors = nil
			m.Incidents.Accept(history.part(), problem.LinkFlapping, problem.LinkErrors)
		}
	}
	m.kept = nil
	return forgotten
}

// awaitingErrors returns the parts whose incident can close only once their errors can be counted, or are forgotten.
func (m *Memory) awaitingErrors() map[incident.Part]bool {
	parts := map[incident.Part]bool{}
	for i := range m.Incidents.Incidents {
		for _, check := range m.Incidents.Incidents[i].Checks {
			if check.Kind == problem.LinkErrors {
				parts[check.Part] = true
			}
		}
	}
	return parts
}

// AcceptCabling takes the open cabling problems that picks chooses as deliberate, and returns them.
func (m *Memory) AcceptCabling(picks func(*problem.Problem, []graph.End) bool) (accepted []problem.Problem) {
	records := m.OpenCabling(picks)
	for _, record := range records {
		accepted = append(accepted, record.Problem)
	}
	m.Accepted.Accept(records)
	m.kept = nil
	return accepted
}

// OpenCabling lists the open cabling problems that picks chooses, given the ends that each is at.
func (m *Memory) OpenCabling(picks func(*problem.Problem, []graph.End) bool) (records []*incident.Record) {
	cables := map[link.EndID][]graph.End{}
	names := map[link.GUID]string{}
	for _, history := range m.Cables {
		if history == nil {
			continue
		}
		cables[history.Ends[0].EndID] = history.Ends[:]
		for _, end := range history.Ends {
			names[end.GUID] = end.Name
		}
	}
	for _, record := range m.Problems {
		if record == nil || !record.Open() || !slices.Contains(cabling.Kinds(), record.Kind) {
			continue
		}
		ends := cables[record.Cable]
		if record.Subject != "" {
			ends = []graph.End{{EndID: record.Cable, Name: names[record.Cable.GUID], Role: graph.RoleSwitch}}
		}
		if picks(&record.Problem, ends) {
			records = append(records, record)
		}
	}
	return records
}
