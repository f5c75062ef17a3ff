package cabling

import (
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// MostShown is how many problems of each kind have series and incidents of their own. A wrong plan can have one for
// every cable.
const MostShown = 100

const (
	// maxRecords is how many problems of each kind are recorded. It keeps the
	// state file and the log small when a plan is wholly wrong.
	maxRecords = 1000
	// planMark begins the recorded condition of a problem that only a plan shows.
	planMark = "plan: "
)

// Record enters the problems in a timeline, which gives them their start times.
func (v *Verdict) Record(revision *incident.Revision) {
	recorded := map[problem.Kind]int{}
	for i := range v.Problems {
		p := &v.Problems[i]
		recorded[p.Kind]++
		if recorded[p.Kind] > maxRecords {
			continue
		}
		condition := p.Condition
		if p.byPlan {
			condition = planMark + condition
		}
		record := revision.See(&p.Problem, condition)
		// The words are not stored, because anonymizing would miss the shortened names in them.
		record.Message = ""
		record.Advice = ""
	}
}

// NeedsPlan reports whether only a plan can show a recorded problem.
func NeedsPlan(record *incident.Record) bool { return strings.HasPrefix(record.Condition, planMark) }
