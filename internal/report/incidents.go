package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// Incident is an open incident.
type Incident struct {
	// Kind is the problem that opened it, and Symptom the one that Summary and Description are about.
	Kind     problem.Kind     `json:"problem"`
	Severity problem.Severity `json:"severity"`
	Place
	Since       time.Time    `json:"since"`
	Symptom     problem.Kind `json:"symptom"`
	Summary     string       `json:"summary"`
	Description string       `json:"description"`
}

// describeIncidents lists the open incidents, critical ones first. It returns nil if they are not known.
func describeIncidents(status *monitor.Status) *List[Incident] {
	if !status.KnowsIncidents() {
		return nil
	}
	var open List[Incident]
	summary := &status.Verdict.Incidents
	for i := range summary.Incidents {
		if found := &summary.Incidents[i]; found.Open() {
			open = append(open, Incident{
				Kind: found.Kind, Severity: found.Severity, Place: Place(found.Port),
				Since:   summary.Since(found).Truncate(time.Second),
				Symptom: found.Symptom, Summary: found.Page.Summary, Description: found.Page.Description,
			})
		}
	}
	slices.SortStableFunc(open, func(a, b Incident) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), host.PortID(a.Place).Compare(host.PortID(b.Place)))
	})
	return &open
}

// KeepConfirmed has the report go by its open incidents alone. They take the place of its problems, and a problem that
// has no incident becomes a note. What could not be told still makes the status unknown.
func (h *Host) KeepConfirmed() {
	present := h.Problems
	h.Problems = nil
	h.Status = problem.LevelOK
	h.Confirmed = true
	if h.Incidents == nil {
		h.Doubts = slices.Insert(h.Doubts, 0, "No running exporter has said which incidents are open. "+
			"Start or upgrade it, and give this command the same `--state.file` and `--node.name`.")
	} else {
		for _, open := range *h.Incidents {
			h.Problems = append(h.Problems, open.asProblem(present))
			h.Status = h.Status.Worse(problem.Level(open.Severity))
		}
	}
	if len(h.Doubts) > 0 {
		h.Status = h.Status.Worse(problem.LevelUnknown)
	}
	for _, found := range present {
		if !slices.ContainsFunc(h.Problems, func(confirmed Problem) bool { return confirmed.Place == found.Place }) {
			h.Notes = append(h.Notes, fmt.Sprintf("This problem has no incident: %s.", found.Message))
		}
	}
}

func (i Incident) asProblem(present []Problem) Problem {
	shown := Problem{
		Kind: i.Kind, Severity: i.Severity, Place: i.Place, Message: i.Summary, Advice: i.Description, Since: i.Since,
	}
	if !slices.ContainsFunc(present, i.shows) {
		shown.Basis = awaitingProof
	}
	return shown
}

// shows reports whether a problem is the incident's symptom, which may be on its adapter or one of its ports.
func (i Incident) shows(found Problem) bool {
	return found.Kind == i.Symptom && found.Device == i.Device
}

// awaitingProof is the basis of an incident whose last symptom is not seen now.
const awaitingProof problem.Basis = "last_seen"

func (h *Host) incidentSection() render.Section {
	if h.Incidents == nil || h.Confirmed {
		return render.Section{}
	}
	g := render.NewTable("OPENED BY", "SEVERITY", "ON", "FOR", "NOW")
	for _, open := range *h.Incidents {
		now := "not seen; waiting for proof that it is sound"
		if slices.ContainsFunc(h.Problems, open.shows) {
			now = string(open.Symptom)
		}
		g.AddAt(problem.Level(open.Severity), string(open.Kind), string(open.Severity), open.label(),
			unit.Age(max(h.Time.Sub(open.Since), 0).Seconds()), now)
	}
	return render.Section{Title: "Open incidents", Tables: []*render.Table{g}}
}

// incidentWords says what a headline without problems would otherwise hide, since an alert still fires.
func (h *Host) incidentWords() string {
	if h.Incidents == nil || len(*h.Incidents) == 0 || len(h.Problems) > 0 {
		return ""
	}
	return text.Counted(len(*h.Incidents), "incident") + " still open"
}
