// Package listing renders the verdict on a fabric as lists of links, hosts or
// switches. The JSON fields are a public interface.
package listing

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
)

// Subject is what a listing lists.
type Subject string

// The subjects.
const (
	Links    Subject = "links"
	Hosts    Subject = "hosts"
	Switches Subject = "switches"
)

// Listing is one answer of the fabric command. Only its subject's list is not
// nil. The status and the problems are those of the whole fabric.
type Listing struct {
	render.Stamp
	Status   problem.Level   `json:"status"`
	Subnets  []subnet        `json:"subnets"`
	Links    []listedCable   `json:"links,omitzero"`
	Hosts    []*node         `json:"hosts,omitzero"`
	Switches []*node         `json:"switches,omitzero"`
	Problems []listedProblem `json:"problems"`
	// Accepted are the cabling problems that forget has accepted. They have no bearing on the status.
	Accepted []listedProblem `json:"accepted,omitempty"`
	Doubts   []string        `json:"doubts,omitempty"`
	// Cabling says in sentences what the cabling checks covered.
	Cabling []string `json:"cabling_notes,omitempty"`

	verdict *fabric.Verdict
}

type subnet struct {
	ID link.GUID `json:"subnet"`
	host.PortID
	Complete bool      `json:"complete"`
	Hosts    int       `json:"host_count"`
	Switches int       `json:"switch_count"`
	Managers []manager `json:"subnet_managers"`
}

type manager struct {
	graph.End
	State    graph.ManagerState `json:"state"`
	Priority *int               `json:"priority,omitempty"`
}

type listedProblem struct {
	Kind     problem.Kind     `json:"problem"`
	Severity problem.Severity `json:"severity"`
	// Cable is empty unless the problem is at one port.
	Cable string `json:"cable"`
	// Subject names what a cabling problem is about, unless that is a cable that is there; or a degraded switch.
	Subject string            `json:"subject,omitempty"`
	Reason  cabling.Miswiring `json:"reason,omitempty"`
	Message string            `json:"message"`
	Advice  string            `json:"advice"`
	Since   time.Time         `json:"since,omitzero"`
	// Missing are the cables that a short leaf or a plan lacks.
	Missing []cabling.MissingCable `json:"missing_cables,omitempty"`

	// node is the switch that a problem with a subject is at, if any.
	node link.GUID
}

// New lists a subject, or with onlyWrong just those of it that have a problem.
func New(verdict *fabric.Verdict, subject Subject, onlyWrong bool) *Listing {
	l := &Listing{
		Status:   verdict.Level,
		Problems: []listedProblem{},
		Doubts:   verdict.Doubts,
		verdict:  verdict,
	}
	for _, s := range verdict.Subnets {
		l.Subnets = append(l.Subnets, subnetOf(s.Subnet))
		l.Problems = append(l.Problems, problemsOf(s.Problems, "")...)
	}
	cables := cablesOf(verdict.Links)
	for _, c := range cables {
		l.Problems = append(l.Problems, c.Problems...)
	}
	l.Problems = append(l.Problems, switchProblemsOf(verdict.SwitchProblems)...)
	l.addCabling(verdict.Cabling, cables)
	slices.SortStableFunc(l.Problems, func(a, b listedProblem) int { return cmp.Compare(a.Severity, b.Severity) })
	switch subject {
	case Links:
		l.Links = slices.DeleteFunc(cables, func(c listedCable) bool {
			return onlyWrong && len(c.Problems) == 0 && c.errors() == ""
		})
	case Hosts:
		l.Hosts = nodesOf(verdict, cables, l.Problems, graph.RoleHost, onlyWrong)
	case Switches:
		l.Switches = nodesOf(verdict, cables, l.Problems, graph.RoleSwitch, onlyWrong)
	}
	return l
}

func subnetOf(s *graph.Subnet) subnet {
	listed := subnet{
		ID: s.ID(), PortID: s.From, Complete: s.Complete, Managers: []manager{},
		Hosts: s.Count(graph.RoleHost), Switches: s.Count(graph.RoleSwitch),
	}
	for _, m := range s.Managers {
		next := manager{End: m.Port.End(), State: m.State}
		if m.State != graph.ManagerSilent {
			next.Priority = &m.Priority
		}
		listed.Managers = append(listed.Managers, next)
	}
	slices.SortFunc(listed.Managers, func(a, b manager) int { return a.Compare(b.EndID) })
	return listed
}

func problemsOf(problems []problem.Problem, cable string) []listedProblem {
	listed := make([]listedProblem, len(problems))
	for i, p := range problems {
		listed[i] = problemOf(p, cable)
	}
	return listed
}

func problemOf(p problem.Problem, cable string) listedProblem {
	return listedProblem{
		Kind:     p.Kind,
		Severity: p.Severity,
		Cable:    cable,
		Subject:  p.Subject,
		Message:  p.Message,
		Advice:   p.Advice,
		Since:    p.Since.Truncate(time.Second),
	}
}

// levelOf is empty for no problems.
func levelOf(problems []listedProblem) (level problem.Level) {
	for _, p := range problems {
		level = level.Worse(problem.Level(p.Severity))
	}
	return level
}

// kinds lists each kind of problem once.
func kinds(problems []listedProblem) (names []string) {
	for _, p := range problems {
		if !slices.Contains(names, string(p.Kind)) {
			names = append(names, string(p.Kind))
		}
	}
	return names
}
