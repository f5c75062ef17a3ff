package fabric

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// maxCablingRecords is how many problems of each kind are recorded. It keeps the
// state file and the log small when a plan is wholly wrong.
const maxCablingRecords = 1000

// cabling adds the cabling problems to the verdict. It reports whether the stored acceptances changed.
func (j *judge) cabling(m *Memory, sweep *graph.Sweep) (changed bool) {
	if sweep.New || m.cabling == nil || m.cabling.Plan != m.Plan {
		links := make([]*graph.Link, len(j.Links))
		for i := range j.Links {
			links[i] = &j.Links[i].Link
		}
		m.cabling = cabling.Find(sweep, links, m.Plan)
	}
	j.Cabling.Notes = m.cabling.Notes
	accepted := m.Accepted.Index()
	recorded := map[problem.Kind]int{}
	for _, found := range m.cabling.Problems {
		if acceptance := accepted[cabling.FaultOf(&found.Problem, found.Condition)]; acceptance != nil {
			changed = acceptance.Renew(j.Time) || changed
			j.Cabling.Accepted = append(j.Cabling.Accepted, found)
			continue
		}
		recorded[found.Kind]++
		if recorded[found.Kind] <= maxCablingRecords {
			record := j.revision.See(&found.Problem, found.RecordedCondition())
			record.Message, record.Advice = "", "" // Anonymizing would miss the names in them, which are shortened.
		}
		j.Cabling.Problems, j.Level = append(j.Cabling.Problems, found), j.Level.Worse(problem.Level(found.Severity))
	}
	return m.Accepted.Expire(j.Time) || changed
}

// needPlan returns the recorded problems that only a plan shows, if no plan is given. A command without a
// plan must not clear the problems of an exporter that has one and shares its state file.
func (m *Memory) needPlan() map[problem.Key]bool {
	keys := map[problem.Key]bool{}
	for _, record := range m.Problems {
		if m.Plan == nil && record != nil && strings.HasPrefix(record.Condition, cabling.PlanMark) {
			keys[record.Key()] = true
		}
	}
	return keys
}

// OpenCabling lists the open cabling problems that picks chooses, given the ends that each is at.
func (m *Memory) OpenCabling(picks func(*problem.Problem, []graph.End) bool) (records []*incident.Record) {
	cables := map[link.EndID][]graph.End{}
	names := map[link.GUID]string{}
	for _, cable := range m.Cables {
		if cable != nil {
			cables[cable.Ends[0].EndID] = cable.Ends[:]
			names[cable.Ends[0].GUID], names[cable.Ends[1].GUID] = cable.Ends[0].Name, cable.Ends[1].Name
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

// AcceptCabling takes the open cabling problems that picks chooses as deliberate, and returns them.
func (m *Memory) AcceptCabling(picks func(*problem.Problem, []graph.End) bool) (accepted []problem.Problem) {
	var faults []cabling.Fault
	for _, record := range m.OpenCabling(picks) {
		accepted = append(accepted, record.Problem)
		faults = append(faults, cabling.FaultOf(&record.Problem, record.Condition))
	}
	m.Accepted.Add(faults)
	return accepted
}

// AcceptRemoval accepts the gaps that forgotten cables leave. A cable that is down and then forgotten was removed on
// purpose, so it must not come back as a missing cable or a missing uplink. Call it before the cables are dropped.
func (m *Memory) AcceptRemoval(forgotten func(*CableHistory) bool) {
	var faults []cabling.Fault
	uplinks := map[link.GUID]int{}
	var shortened []link.GUID
	for _, cable := range m.Cables {
		if cable == nil {
			continue
		}
		removed := cable.Missing && forgotten(cable)
		for side, end := range cable.Ends {
			switch uplink := cable.Ends[1-side].Role != graph.RoleHost; {
			case end.Role != graph.RoleSwitch:
			case removed:
				faults = append(faults, cabling.Fault{
					Kind: problem.LinkMiswired, Cable: end.EndID, Condition: string(cabling.CableMissing),
				})
				if uplink {
					shortened = append(shortened, end.GUID)
				}
			case uplink:
				uplinks[end.GUID]++
			}
		}
	}
	for _, guid := range shortened {
		faults = append(faults, cabling.Fault{
			Kind: problem.UplinksMissing, Cable: link.EndID{GUID: guid}, Condition: strconv.Itoa(uplinks[guid]),
		})
	}
	m.Accepted.Add(faults)
	m.cabling = nil // Its findings took those cables to be there.
}
