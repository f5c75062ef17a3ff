package fabric

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
)

// AssessOnce is Assess for a command, which may lack sources that the exporter on the same state file has. The
// problems that the sweep did not look for stay on record as they were.
func (m *Memory) AssessOnce(sweep *graph.Sweep, now time.Time) (verdict Verdict, changed bool) {
	var lookedFor, others incident.Timeline
	for _, record := range m.Problems {
		if record != nil && slices.Contains(sweep.Unasked, record.Kind) {
			others = append(others, record)
		} else {
			lookedFor = append(lookedFor, record)
		}
	}
	m.Problems = lookedFor
	verdict, changed = m.Assess(sweep, now)
	m.Problems = append(m.Problems, others...)
	return verdict, changed
}
