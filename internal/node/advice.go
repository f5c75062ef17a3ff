package node

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// handsOn are the problems whose repair has someone reseat, swap or reset a part, and so takes a link down.
var handsOn = []problem.Kind{
	problem.LinkDegraded, problem.LinkOutlier, problem.LinkCapped, problem.LinkFlapping, problem.LinkErrors,
	problem.BondDegraded, problem.PCIeDegraded, problem.OpticsDegraded, problem.ProbeSlow, problem.ProbeUnreachable,
}

// adviseHolds begins the advice on a warning with a hold, so that its repair does not page. A side port never pages.
func (j *judge) adviseHolds() {
	for i := range j.Problems {
		raised := &j.Problems[i]
		isFreshWarning := raised.Severity == problem.Warning && raised.Basis == problem.Seen
		if isFreshWarning && slices.Contains(handsOn, raised.Kind) && raised.Port.Device != "" && !j.IsSide(raised.Port) {
			raised.Advice = fmt.Sprintf("Run `ib_exporter hold 1h %s` first. %s", holdName(raised), raised.Advice)
		}
	}
}

// warnOfSharedModules goes before the advice on a cable whose switch module may serve another node too.
func (j *judge) warnOfSharedModules() {
	for i := range j.Problems {
		raised := &j.Problems[i]
		at := slices.IndexFunc(j.Ports, func(port PortVerdict) bool { return port.ID == raised.Port })
		if at < 0 || raised.Basis != problem.Seen || !cable.PullsModule(raised.Kind) {
			continue
		}
		neighbor := j.Ports[at].Neighbor
		warning := neighbor.ModuleWarning(j.Topology.sharersOf(neighbor))
		raised.Advice = text.Join(" ", warning, raised.Advice)
	}
}

func holdName(raised *problem.Problem) string {
	if raised.Port.Number == 0 {
		return raised.Port.Device
	}
	return raised.Port.Short()
}

// drainFirst spares a node that the drain command has taken out, whose return a person's own drain would prevent.
const drainFirst = "Drain the node if it is still in service"

// spoilsJobs are the critical problems with which a node still takes jobs, and whose advice does not say to drain it.
var spoilsJobs = []problem.Kind{
	problem.LinkDegraded, problem.LinkFlapping, problem.LinkErrors, problem.PCIeDegraded, problem.DeviceMissing,
}

func pageOf(found problem.Problem, neighbor link.Neighbor) incident.Page {
	if found.Severity == problem.Critical && slices.Contains(spoilsJobs, found.Kind) {
		found.Advice = drainFirst + ". " + found.Advice
	}
	return incident.PageOf(&found, neighbor)
}
