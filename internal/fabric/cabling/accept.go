package cabling

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Acceptances are the cabling problems that the operator has called deliberate.
type Acceptances []*Acceptance

// Acceptance is one accepted problem. It applies for as long as the fault stays as it was.
type Acceptance struct {
	Fault
	// Seen is when the fault was last there, to within a day.
	Seen time.Time `json:"seen,omitzero"`
}

// Fault identifies a cabling problem in one condition. It goes by GUID where it can, since names change.
type Fault struct {
	Kind      problem.Kind `json:"problem"`
	Cable     link.EndID   `json:"cable,omitzero"`
	Subject   string       `json:"subject,omitempty"`
	Condition string       `json:"condition" anonymize:"keep"`
}

// acceptanceLife is how long an acceptance is kept while its fault is not seen. A host's repair takes less.
const acceptanceLife = 30 * 24 * time.Hour

// Accept takes recorded problems as deliberate.
func (a *Acceptances) Accept(records []*incident.Record) {
	var faults []Fault
	for _, record := range records {
		faults = append(faults, faultOf(&record.Problem, strings.TrimPrefix(record.Condition, planMark)))
	}
	a.add(faults)
}

// AcceptRemoval accepts the empty switch ports that removed cables leave, and the number of uplinks that remain.
func (a *Acceptances) AcceptRemoval(removed, remaining [][2]graph.End) {
	uplinks := map[link.GUID]int{}
	for _, ends := range remaining {
		for _, guid := range uplinkedSwitches(ends) {
			uplinks[guid]++
		}
	}
	var emptyPorts, fewerUplinks []Fault
	for _, ends := range removed {
		for _, end := range ends {
			if end.Role == graph.RoleSwitch {
				fault := Fault{Kind: problem.LinkMiswired, Cable: end.EndID, Condition: string(CableMissing)}
				emptyPorts = append(emptyPorts, fault)
			}
		}
		for _, guid := range uplinkedSwitches(ends) {
			fewerUplinks = append(fewerUplinks, Fault{
				Kind: problem.UplinksMissing, Cable: link.EndID{GUID: guid}, Condition: strconv.Itoa(uplinks[guid]),
			})
		}
	}
	a.add(append(emptyPorts, fewerUplinks...))
}

// uplinkedSwitches lists the switches for which a cable may be an uplink.
func uplinkedSwitches(ends [2]graph.End) (switches []link.GUID) {
	for side, end := range ends {
		if end.Role == graph.RoleSwitch && ends[1-side].Role != graph.RoleHost {
			switches = append(switches, end.GUID)
		}
	}
	return switches
}

// Age renews the acceptances of the problems that are still there, at most once a day, and drops those whose fault
// has not been seen for acceptanceLife. It reports whether that changed anything.
func (a *Acceptances) Age(stillThere []Problem, now time.Time) (changed bool) {
	present := map[Fault]bool{}
	for i := range stillThere {
		present[stillThere[i].fault()] = true
	}
	for fault, acceptance := range a.index() {
		renewalDue := present[fault] && !clock.Within(24*time.Hour, acceptance.Seen, now)
		if renewalDue || acceptance.Seen.IsZero() {
			acceptance.Seen = clock.Storable(now)
			changed = true
		}
	}
	before := len(*a)
	*a = slices.DeleteFunc(*a, func(acceptance *Acceptance) bool {
		return acceptance == nil || now.Sub(acceptance.Seen) > acceptanceLife
	})
	return changed || len(*a) != before
}

func (a *Acceptances) add(faults []Fault) {
	known := a.index()
	for _, fault := range faults {
		if known[fault] == nil {
			known[fault] = &Acceptance{Fault: fault}
			*a = append(*a, known[fault])
		}
	}
}

func (a Acceptances) index() map[Fault]*Acceptance {
	index := make(map[Fault]*Acceptance, len(a))
	for _, acceptance := range a {
		if acceptance != nil {
			index[acceptance.Fault] = acceptance
		}
	}
	return index
}

func (p *Problem) fault() Fault { return faultOf(&p.Problem, p.Condition) }

func faultOf(p *problem.Problem, condition string) Fault {
	fault := Fault{Kind: p.Kind, Cable: p.Cable, Condition: condition}
	if fault.Cable.GUID == 0 {
		fault.Subject = p.Subject
	}
	return fault
}
