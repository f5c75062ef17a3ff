package rack

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// PortStatus is the verdict on a port of a rack, and the kind of a finding.
type PortStatus string

// The statuses. Faulty and impaired stand for a critical problem and a warning of the host's own exporter.
// The last four come from a burn-in.
const (
	PortOK          PortStatus = "ok"
	PortOff         PortStatus = "off"
	PortUnmeasured  PortStatus = "not_measured"
	PortSlow        PortStatus = "slow"
	PortUnreachable PortStatus = "unreachable"
	PortDown        PortStatus = "down"
	PortFaulty      PortStatus = "faulty"
	PortImpaired    PortStatus = "impaired"
	PortStalled     PortStatus = "stalled"
	PortErrors      PortStatus = "errors"
	PortHot         PortStatus = "hot"
	PortRestarted   PortStatus = "restarted"
)

// Level is empty for a port that does not count.
func (s PortStatus) Level() problem.Level {
	switch s {
	case PortOK:
		return problem.LevelOK
	case PortOff:
		return ""
	case PortUnmeasured:
		return problem.LevelUnknown
	case PortUnreachable, PortDown, PortFaulty:
		return problem.LevelCritical
	default:
		return problem.LevelWarning
	}
}

// Verdict is the judgement of a Rack.
type Verdict struct {
	Level problem.Level
	// Ports is indexed like the rack's Ports.
	Ports []PortVerdict
	// Findings are sorted, critical first.
	Findings []Finding
	// Omissions say, by host, what was not measured.
	Omissions []Omission
	// Notes are sentences that have no bearing on the level.
	Notes []string
}

// PortVerdict has a port's best tests: of all, within its switch, and to another switch. Each may be nil.
type PortVerdict struct {
	Status               PortStatus
	Best, Within, Across *PortFigures
	// Sustained is the best bandwidth of its last periods in a burn-in; 0 if it had none.
	Sustained float64
}

// Culprit is what a finding names.
type Culprit string

// The culprits.
const (
	CulpritPort    Culprit = "port"
	CulpritHost    Culprit = "host"
	CulpritSwitch  Culprit = "switch"
	CulpritUplinks Culprit = "uplinks"
	CulpritRail    Culprit = "rail"
	CulpritPath    Culprit = "path"
)

// Finding is one thing to go and touch.
type Finding struct {
	Status  PortStatus
	Culprit Culprit
	Subject string
	// Ports are the ports that the finding is about, as indexes into the rack's Ports.
	Ports           []int
	Message, Advice string
}

// LevelOf returns the level of a finding's status. A finding about side ports alone is a warning, unless the host's
// exporter calls it critical: over TCP, a side port may stand for its whole host.
func (r *Rack) LevelOf(finding *Finding) problem.Level {
	isMain := func(port int) bool { return !r.Ports[port].Side }
	if finding.Status == PortFaulty || len(finding.Ports) == 0 || slices.ContainsFunc(finding.Ports, isMain) {
		return finding.Status.Level()
	}
	return problem.LevelWarning
}

// Omission is a host, or some of its rails, that has no verdict.
type Omission struct {
	Host int
	// Rails is empty for the whole host.
	Rails   []string
	Reason  probe.Reason
	Message string
}

// judge builds a Verdict.
type judge struct {
	*Evidence
	verdict Verdict
	// working counts, by rail, the hosts that have an active port on it.
	working  map[string]int
	answered int
	omitted  map[int][]Omission
}

// Judge gives the verdict. What was not measured outranks what is slow, and what is unreachable outranks both.
func (r *Rack) Judge() Verdict {
	j := &judge{Evidence: r.Evidence(), working: map[string]int{}, omitted: map[int][]Omission{}}
	j.countHosts()
	for port := range r.Ports {
		j.verdict.Ports = append(j.verdict.Ports, j.figures(port))
	}
	j.nameDownPorts()
	j.nameBadPorts()
	j.nameUnsteadyPorts()
	j.nameLowCeilings()
	j.nameBadPaths()
	if r.BurnIn != nil {
		j.judgeBurnIn()
	}
	j.listOmissions()
	j.nameHostProblems()
	j.addNotes()
	slices.SortStableFunc(j.verdict.Findings, func(a, b Finding) int {
		return cmp.Or(problem.CompareUrgency(r.LevelOf(&a), r.LevelOf(&b)), text.Compare(a.Subject, b.Subject))
	})
	j.verdict.Level = problem.LevelOK
	for _, finding := range j.verdict.Findings {
		j.verdict.Level = j.verdict.Level.Worse(r.LevelOf(&finding))
	}
	if len(j.verdict.Omissions) > 0 || r.Interrupted {
		j.verdict.Level = j.verdict.Level.Worse(problem.LevelUnknown)
	}
	return j.verdict
}

func (j *judge) countHosts() {
	last := -1
	for _, p := range j.Ports {
		if p.Host != last {
			j.answered++
			last = p.Host
		}
		if !p.Down && !p.Off && !p.CallsOnly && p.Declines != probe.Unsupported {
			j.working[p.Rail]++
		}
	}
}

// common reports whether a rail works on most hosts, so that every host is expected to have it.
func (j *judge) common(rail string) bool { return 2*j.working[rail] > j.answered }

// figures returns a port's best tests, with the status that the port keeps unless a finding names it.
func (j *judge) figures(port int) (v PortVerdict) {
	keepBest := func(best **PortFigures, figures *PortFigures) {
		if *best == nil || figures.Bandwidth() > (*best).Bandwidth() {
			*best = figures
		}
	}
	for _, pair := range j.pairs[port] {
		if pair.latest.Reason != "" {
			continue
		}
		figures := pair.latest.figuresOf(port)
		keepBest(&v.Best, figures)
		switch j.relation(port, figures.Peer) {
		case link.SameSwitch:
			keepBest(&v.Within, figures)
		case link.OtherSwitch:
			keepBest(&v.Across, figures)
		case link.UnknownSwitch:
		}
	}
	switch p := &j.Ports[port]; {
	case j.proven[port]:
		v.Status = PortOK
	case p.Off, p.Down, p.Declines == probe.Unsupported:
		v.Status = PortOff
	default:
		v.Status = PortUnmeasured
	}
	return v
}

func (j *judge) add(finding Finding) {
	j.verdict.Findings = append(j.verdict.Findings, finding)
}

// mark sets a port's status, unless the port has one that is as urgent already.
func (j *judge) mark(port int, status PortStatus) {
	if current := &j.verdict.Ports[port].Status; problem.CompareUrgency(status.Level(), current.Level()) < 0 {
		*current = status
	}
}
