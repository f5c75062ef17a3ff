package fabric

import (
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// cabling adds the cabling problems to the verdict. It reports whether the stored acceptances changed.
func (j *judge) cabling(m *Memory, sweep *graph.Sweep) (changed bool) {
	links := make([]*graph.Link, len(j.Links))
	for i := range j.Links {
		links[i] = &j.Links[i].Link
	}
	j.Cabling = cabling.Judge(sweep, links, m.Plan, m.Accepted)
	j.Cabling.Record(j.revision)
	for i := range j.Cabling.Problems {
		j.Level = j.Level.Worse(problem.Level(j.Cabling.Problems[i].Severity))
	}
	for _, sentence := range j.Cabling.Doubts {
		j.doubt(sentence)
	}
	return m.Accepted.Age(j.Cabling.Accepted, j.Time)
}

// needPlan returns the recorded problems that only a plan shows, if no plan is given. A command without a
// plan must not clear the problems of an exporter that has one and shares its state file.
func (m *Memory) needPlan() map[problem.Key]bool {
	if m.Plan != nil {
		return nil
	}
	keys := map[problem.Key]bool{}
	for _, record := range m.Problems {
		if record != nil && cabling.NeedsPlan(record) {
			keys[record.Key()] = true
		}
	}
	return keys
}
