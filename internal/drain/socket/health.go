package socket

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// healthOf picks from a status what drain goes by. The incidents of a sweep are not this node's.
func healthOf(status *monitor.Status, past []*node.PortHistory, running time.Duration) drain.Health {
	verdict := &status.Verdict
	open := slices.DeleteFunc(slices.Clone(verdict.Incidents.Incidents), func(i incident.Incident) bool {
		return !i.Open() || i.Severity != problem.Critical
	})
	slices.SortFunc(open, func(a, b incident.Incident) int { return a.Port.Compare(b.Port) })
	health := drain.Health{Now: status.Time, Incident: describe(open), Doubt: doubtIn(status)}
	for _, acceptance := range verdict.Acceptances {
		if acceptance.Port == (host.PortID{}) {
			health.MissingAccepted = acceptance.Time
		}
	}
	for i := range verdict.Ports {
		port := &verdict.Ports[i]
		if port.Port != nil {
			health.Ports = append(health.Ports, present(verdict, port))
			health.Unproven = append(health.Unproven, unprovenAt(verdict, slotOf(port), running)...)
		}
		if want, isWanted := wantOf(port, open, past); isWanted && !verdict.IsSide(port.ID) {
			health.Wants = append(health.Wants, want)
		}
	}
	health.Unproven = append(health.Unproven, unprovenAt(verdict, drain.Slot{}, running)...)
	if retests := retestsOf(incident.Part{}, open); retests != nil {
		health.Wants = append(health.Wants, drain.Want{Retests: retests})
	}
	return health
}

func unprovenAt(verdict *node.Verdict, slot drain.Slot, running time.Duration) (unproven []drain.Unproven) {
	for _, kind := range problem.Kinds() {
		if !kind.RestsOnTime() {
			continue
		}
		if lacks := verdict.Retest(node.Check{Kind: kind, Port: slot.ID}, running); lacks != "" {
			unproven = append(unproven, drain.Unproven{Slot: slot, Kind: kind, Lacks: lacks})
		}
	}
	return unproven
}

// retestsOf lists the problems that rest on time and that a part has had during the incidents.
func retestsOf(part incident.Part, open []incident.Incident) (kinds []problem.Kind) {
	for i := range open {
		for _, check := range open[i].Checks {
			if check.Part == part && check.Kind.RestsOnTime() {
				kinds = append(kinds, check.Kind)
			}
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func describe(open []incident.Incident) string {
	if len(open) == 0 {
		return ""
	}
	first := &open[0]
	seen := strings.TrimPrefix(first.Page.Summary, first.Port.String()+" ")
	words := text.Join(": ", text.Join(" on ", string(first.Symptom), first.Port.Short()), seen)
	if len(open) > 1 {
		words += fmt.Sprintf(" (and %d more)", len(open)-1)
	}
	return words
}

func doubtIn(status *monitor.Status) string {
	verdict := &status.Verdict
	isCritical := func(found problem.Problem) bool { return found.Severity == problem.Critical }
	switch at := slices.IndexFunc(verdict.Problems, isCritical); {
	case at >= 0:
		found := &verdict.Problems[at]
		return text.Join(" on ", string(found.Kind), found.Port.Short()) + " is seen, and has no incident"
	case len(verdict.Doubts) > 0:
		return "the exporter could not tell: " + verdict.Doubts[0]
	case status.Booting:
		return "the host is within its boot grace"
	}
	return ""
}

func slotOf(port *node.PortVerdict) drain.Slot {
	return drain.Slot{ID: port.ID, Address: port.Identity.PCIAddress}
}

func present(verdict *node.Verdict, port *node.PortVerdict) drain.Port {
	seen := drain.Port{Slot: slotOf(port), Active: port.Port.Active(), Gbps: port.Port.Rate.Gbps}
	fault := problem.LinkDown
	if seen.Active {
		fault = problem.LinkDegraded
	}
	seen.Declared = port.Expected.Source == cable.FromConfig || port.Tolerates(fault) || verdict.IsSide(port.ID)
	for _, acceptance := range verdict.Acceptances {
		if acceptance.Port == port.ID {
			seen.Accepted = acceptance.Time
		}
	}
	return seen
}

// wantOf reports false unless a port or its adapter has one of the incidents, and it is a cable in use or needs a retest.
// It asks for no more than the port has ever run at, so that a wrong rate in the config does not outlive its correction.
func wantOf(port *node.PortVerdict, open []incident.Incident, past []*node.PortHistory) (drain.Want, bool) {
	part := port.Identity.Part()
	own := slices.DeleteFunc(slices.Clone(open), func(i incident.Incident) bool {
		return i.Part != part && i.Part != incident.Part{Adapter: part.Adapter}
	})
	known := slices.IndexFunc(past, func(record *node.PortHistory) bool { return record.Part() == part })
	isCable := port.Role == host.RoleCable && !port.Ignored
	want := drain.Want{Slot: slotOf(port), Retests: retestsOf(part, open)}
	if len(own) == 0 || known < 0 || !isCable || !past[known].WasActive {
		return want, want.Retests != nil
	}
	best := cmp.Or(past[known].BestOfInterface, past[known].Best)
	want.Gbps = min(best.Gbps, port.Expected.Rate.Gbps)
	want.Traffic = slices.ContainsFunc(own, needsTraffic)
	return want, true
}

// needsTraffic holds if any problem of an incident does, not only the one that opened it.
func needsTraffic(open incident.Incident) bool {
	return slices.ContainsFunc(open.Checks, func(check incident.Check) bool { return drain.NeedsTraffic(check.Kind) })
}
