package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Assess brings the history up to date and gives the verdict. It reports whether
// the history changed in a way that is worth storing.
func (h *History) Assess(e *Evidence) (verdict Verdict, changed bool) {
	holdsAreDue := h.Holds.Advance(e.Now)
	changed = h.observe(e) || holdsAreDue
	verdict = judgeHost(e, h)
	if e.Bystander || h.Node != e.Node {
		h.Problems.Date(verdict.Problems, e.Now)
	} else {
		inherited := h.inheritedProblems(e, &verdict)
		recorded := h.record(e, &verdict)
		observed := h.observeIncidents(e, &verdict, inherited)
		switched := h.recordSwitches(&verdict)
		changed = changed || recorded || observed || switched
	}
	if h.Node == e.Node {
		verdict.Incidents = h.Incidents.Summary()
		verdict.Acceptances = slices.Clone(h.Acceptances)
		h.showHolds(&verdict)
	}
	if h.Node == e.Node && !e.Bystander {
		h.settle(e, &verdict)
	}
	return verdict, changed
}

// record adds a verdict's problems to the timeline, and gives each its start.
func (h *History) record(e *Evidence, verdict *Verdict) (changed bool) {
	revision := h.Problems.Revise(e.Now, func(at problem.Place) bool {
		return h.Incidents.HasIncident(verdict.partAt(e.Host, at.Port))
	})
	for i := range verdict.Problems {
		revision.See(&verdict.Problems[i], conditionOf(e.Host, verdict.Problems[i].Port))
	}
	revision.Finish(&h.Problems, func(found *problem.Problem) bool { return verdict.mayHide(e, found) })
	verdict.Changes = revision.Changes
	return h.Service.update(verdict, e.Now, revision.Altered)
}

// mayHide reports whether a problem that the verdict lacks may only be out of sight, as during a boot.
func (v *Verdict) mayHide(e *Evidence, found *problem.Problem) bool {
	return (e.Booting || e.Host.Trouble != "") && !slices.Contains(v.Passed, Check{found.Kind, found.Port})
}

// maxHostProblems is far more than a host can have, and bounds the work of judging them.
const maxHostProblems = 4096

// Validate refuses a history that no exporter can have written.
func (h *History) Validate() error {
	if slices.ContainsFunc(h.Ports, func(port *PortHistory) bool {
		return port == nil || port.Device == "" || port.Number < 1
	}) {
		return errors.New("a port lacks its name")
	}
	if max(len(h.Problems), len(h.Incidents.Incidents), len(h.Incidents.Suspects)) > maxHostProblems {
		return fmt.Errorf("it has more than the limit of %d problems", maxHostProblems)
	}
	return nil
}
