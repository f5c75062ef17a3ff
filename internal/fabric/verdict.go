// Package fabric judges a sweep: its subnets and each of their cables. It remembers the cables from one
// sweep to the next, and does no I/O.
package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Evidence is what the background sources know of the fabric. A field is nil while its source is off.
type Evidence struct {
	Sweep *graph.Sweep  `json:"sweep,omitempty"`
	Plan  *cabling.Plan `json:"-"` // A snapshot saves no plan. Its replay takes one from the flags.
}

// Verdict is the judgement of one sweep. It is shared: never modify one.
type Verdict struct {
	Level   problem.Level
	Time    time.Time
	Subnets []SubnetVerdict
	// Links are sorted by cable.
	Links []Link
	// SwitchProblems are those of switches' hardware, sorted by GUID. Each has its switch's as its Subject.
	SwitchProblems []problem.Problem
	Cabling        cabling.Verdict
	// Doubts say, a sentence each, what could not be told.
	Doubts []string
	// Changes are those since the last verdict.
	Changes []incident.Change

	// Incidents are those that are open or closed lately, and Turned those that have opened or closed since the last
	// verdict. A command's verdict has neither.
	Incidents []Incident
	Turned    []incident.Incident
	// IncidentsComplete is false until the sweeps have gone on long enough to confirm what the first one found.
	IncidentsComplete bool
	Stranded          []StrandedAdapter

	held incident.Held
}

// OnHold reports whether a hold covers the link.
func (v *Verdict) OnHold(l *Link) bool { return v.held.CoversCable(l.Ends[0].EndID, l.Ends[1].EndID) }

// Link finds a link by its first end. It returns nil if there is none.
func (v *Verdict) Link(id link.EndID) *Link {
	i, found := slices.BinarySearchFunc(v.Links, id, func(l Link, id link.EndID) int { return l.Cable().Compare(id) })
	if !found {
		return nil
	}
	return &v.Links[i]
}

// SubnetVerdict is a subnet with the problems that are no single cable's.
type SubnetVerdict struct {
	*graph.Subnet
	Problems []problem.Problem
}

// Assess brings the memory up to date with a sweep, and gives each link its
// expected rate and its problems, by the rules for a host's links. It reports
// whether the memory changed. Assessing the same sweep again costs next to nothing.
func (m *Memory) Assess(sweep *graph.Sweep, now time.Time) (verdict Verdict, changed bool) {
	if verdict, reusable := m.reuse(sweep, now); reusable {
		return verdict, false
	}
	cablesChanged := false
	if sweep.New {
		cablesChanged = m.observe(sweep, now)
	}
	verdict, problemsChanged := m.judge(sweep, now)
	m.keep(verdict, sweep)
	return verdict, cablesChanged || problemsChanged
}

// judge makes the verdict. It reports whether the stored problems, acceptances or incidents changed.
func (m *Memory) judge(sweep *graph.Sweep, now time.Time) (verdict Verdict, changed bool) {
	awaitingRepair := m.awaitingRepair()
	j := &judge{
		Verdict:     Verdict{Level: problem.LevelOK, Time: now, held: m.Held},
		revision:    m.Problems.Revise(now, func(at problem.Place) bool { return awaitingRepair[at.Cable] }),
		managed:     map[*graph.Node]bool{},
		unjudged:    map[link.EndID]bool{},
		partlySwept: sweep.Failure != "",
		hostPorts:   map[incident.Part]link.EndID{},
	}
	for _, subnet := range sweep.Subnets {
		j.subnet(subnet)
	}
	j.Links, j.elsewhere = m.match(sweep.Subnets)
	for _, cable := range j.elsewhere {
		j.unjudged[cable.Ends[0].EndID] = true
	}
	declared := make(map[link.EndID]link.Rate, len(sweep.Declared))
	for _, cable := range sweep.Declared {
		declared[cable.End] = cable.Rate
	}
	for i := range j.Links {
		j.link(newJudgedLink(&j.Links[i], declared), now)
	}
	j.hardware(sweep)
	acceptancesChanged := j.cabling(m, sweep)
	if sweep.Failure != "" {
		j.doubt("Not swept: " + sweep.Failure + ".")
	}
	needPlan := m.needPlan()
	j.revision.Finish(&m.Problems, func(p *problem.Problem) bool {
		if p.Kind == problem.SwitchDegraded {
			return j.hardwareUnknown(p.Cable.GUID)
		}
		return j.unjudged[p.Cable] || needPlan[p.Key()]
	})
	j.Changes = j.revision.Changes
	changed = acceptancesChanged || j.revision.Altered
	if m.Exporter && j.followIncidents(m, sweep) {
		changed = true
	}
	return j.Verdict, changed
}

// judge collects a Verdict.
type judge struct {
	Verdict
	revision *incident.Revision
	// managed holds the nodes whose subnet has a master.
	managed map[*graph.Node]bool
	// unjudged holds the cables and subnets of which the sweep could tell nothing.
	unjudged map[link.EndID]bool
	// elsewhere are the remembered cables of subnets that were not swept. partlySwept is true if that was a failure.
	elsewhere   []*CableHistory
	partlySwept bool
	// inReach says of each remembered node whether the sweep saw a cable of it. It is nil until it is needed.
	inReach map[link.GUID]bool
	losses  switchLosses
	// switches holds the switches that answered, and faultUnread those of them that had a fault in a piece of
	// hardware that could not be read now. switches is nil if no hardware was asked for.
	switches    map[link.GUID]*graph.Node
	faultUnread map[link.GUID]bool
	// hostPorts holds the host's port of each part that has a symptom and leads to a host.
	hostPorts map[incident.Part]link.EndID
}

func (j *judge) subnet(subnet *graph.Subnet) {
	masters := subnet.Masters()
	id := link.EndID{GUID: subnet.ID()}
	for _, node := range subnet.Nodes {
		j.managed[node] = masters.Value > 0
	}
	verdict := SubnetVerdict{Subnet: subnet}
	j.unjudged[id] = !masters.OK
	if masters.OK && masters.Value == 0 {
		j.raise(&verdict.Problems, problem.NoSubnetManager, id, noMaster(subnet), "")
	}
	j.raise(&verdict.Problems, problem.ManyMasters, id, manyMasters(subnet), "")
	if !subnet.Complete {
		j.doubt(fmt.Sprintf("The sweep from %s is partial: some queries had no answer.", subnet.From))
	}
	j.Subnets = append(j.Subnets, verdict)
}

func (j *judge) link(c judgedLink, now time.Time) {
	ends := c.endsRead()
	raiseIn := func(condition string, kind problem.Kind, finding problem.Finding) {
		j.raise(&c.Problems, kind, c.Cable(), c.warnOfModules(cable.Describe(finding, kind, c.link, ends), kind), condition)
	}
	raise := func(kind problem.Kind, finding problem.Finding) { raiseIn("", kind, finding) }
	c.Expected = c.link.Expected()
	if c.State == link.NoState {
		j.unjudged[c.Cable()] = true
	}
	raise(problem.LinkDown, c.down())
	if c.Type() == graph.HostLink { // Switches run at their full rate.
		raise(problem.LinkDegraded, c.link.Soften(c.degraded()))
	} else {
		raise(problem.LinkDegraded, c.degraded())
	}
	raise(problem.LinkFlapping, c.flapping(now))
	raise(problem.LinkErrors, c.errors())
	// With no master, every link may wait for one. That is one problem, the subnet's.
	if port := cmp.Or(c.Ports[0], c.Ports[1]); port != nil && j.managed[port.Node] {
		raise(problem.NoSubnetManager, c.unconfigured())
	}
	optics, endsAtFault := j.optics(c)
	raiseIn(endsAtFault, problem.OpticsDegraded, optics)
	raise(problem.LinkCapped, c.capped())
	raise(problem.NeighborSilent, c.silent())
}

func (j *judge) doubt(sentence string) {
	j.Doubts = append(j.Doubts, sentence)
	j.Level = j.Level.Worse(problem.LevelUnknown)
}

// raise adds a finding to a list of problems and records it, unless it is empty.
func (j *judge) raise(
	problems *[]problem.Problem, kind problem.Kind, at link.EndID, finding problem.Finding, condition string,
) {
	if finding.Message == "" {
		return
	}
	raised := finding.Problem(kind)
	raised.Cable = at
	j.record(problems, raised, condition)
}

// record adds a problem to a list, to the timeline and to the verdict's level.
func (j *judge) record(problems *[]problem.Problem, raised problem.Problem, condition string) {
	record := j.revision.See(&raised, condition)
	// The words are not stored: nothing reads them back, and a dead switch has many problems.
	record.Message = ""
	record.Advice = ""
	record.Causes = nil
	*problems = append(*problems, raised)
	j.Level = j.Level.Worse(problem.Level(raised.Severity))
}
