// Package cabling finds what shows only in a fabric as a whole: crossed cables, missing uplinks, and
// firmware or MTUs that differ. It does no I/O.
package cabling

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Miswiring says how a cable differs from what it should be.
type Miswiring string

// The reasons for link_miswired. All but the first need a plan.
const (
	WrongRail    Miswiring = "wrong_rail"
	WrongPort    Miswiring = "wrong_port"
	CableMissing Miswiring = "missing"
	CableExtra   Miswiring = "extra"
)

// Problem is a problem that shows only in the fabric as a whole. If it is about a cable that
// is plugged in, Cable names that cable and Subject is empty. Otherwise it has a Subject, and Cable
// is the port that lacks a cable, a switch with port 0, or zero.
type Problem struct {
	problem.Problem
	Reason Miswiring
	// Condition changes when the fault does, so that accepting one fault accepts no other. It holds no node's name.
	Condition string
	// Missing has each cable that a short leaf or a plan lacks.
	Missing []MissingCable
	byPlan  bool
}

// CableLabel is empty unless the problem is at one port.
func (p *Problem) CableLabel() string {
	if p.Cable.Port == 0 {
		return ""
	}
	return p.Cable.String()
}

// Verdict is the judgement of how a fabric is put together.
type Verdict struct {
	// Problems are sorted by kind. Only the first maxRecords of each kind have a start time.
	Problems []Problem
	// Accepted would be problems, had the operator not accepted them.
	Accepted []Problem
	// Notes say, a sentence each, what was compared and what could not be.
	Notes []string
	// Doubts say which cables of the plan may be crossed unnoticed. They make the status unknown.
	Doubts []string
}

// Kinds lists the problems of a Verdict.
func Kinds() []problem.Kind {
	return []problem.Kind{problem.LinkMiswired, problem.UplinksMissing, problem.FirmwareDrift, problem.MTUDrift}
}

// Judge goes by the plan where the plan covers the fabric, and by the fabric's own pattern elsewhere. The plan may be
// nil.
func Judge(sweep *graph.Sweep, links []*graph.Link, plan *Plan, accepted Acceptances) Verdict {
	w := newWiring(sweep, links)
	w.plan = plan
	w.comparePlan()
	w.compareRails()
	w.compareUplinks()
	w.compareFirmware()
	w.compareMTUs()
	kinds := Kinds()
	slices.SortStableFunc(w.problems, func(a, b Problem) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), text.Compare(a.Message, b.Message))
	})
	verdict := Verdict{Notes: w.notes, Doubts: w.doubts}
	acceptances := accepted.index()
	for _, p := range w.problems {
		if acceptances[p.fault()] != nil {
			verdict.Accepted = append(verdict.Accepted, p)
		} else {
			verdict.Problems = append(verdict.Problems, p)
		}
	}
	verdict.noteMissing()
	return verdict
}
