package collector

import (
	"maps"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// These series let the alert rules fold bad paths by switch and by rail with plain joins.

// fleetPortID names a port in the same way on its own node and on its peers.
func fleetPortID(node string, id host.PortID) string {
	return node + "/" + id.Device + "/" + portLabel(id)
}

func badState(path *probe.Path) string {
	if path.Dead() {
		return "dead"
	}
	return "slow"
}

// addEnds serves both ends of a bad path. Only one that passes no data, and not on a side port, is critical.
func (s probeSeries) addEnds(path *probe.Path, status *monitor.Status) {
	severity := problem.Warning
	if path.Dead() && !slices.Contains(status.Verdict.Side, path.Port) {
		severity = problem.Critical
	}
	nearOrder, farOrder := switchOrder(path.Switch, path.PeerSwitch)
	near, far := fleetPortID(status.Node, path.Port), fleetPortID(path.Peer, path.PeerPort)
	s = s.ofPath(path)
	s.labels = append(s.labels, far, path.Rail, badState(path), string(severity))
	s.add(probeBadPathEnd, path.BadFor.Seconds(), near, path.Switch, nearOrder)
	s.add(probeBadPathEnd, path.BadFor.Seconds(), far, path.PeerSwitch, farOrder)
}

// switchOrder lets the rules break a tie between two switches in the same way for every path.
func switchOrder(near, far string) (nearOrder, farOrder string) {
	switch {
	case near == "" || far == "":
		return "", ""
	case near <= far:
		return "1", "2"
	default:
		return "2", "1"
	}
}

// collectExcuses also runs on a node that only answers probes, since its callers have paths to it.
func collectExcuses(status *monitor.Status, out *Samples) {
	if status.Verdict.Probes == nil {
		return
	}
	for _, id := range excusedPorts(&status.Verdict) {
		out.addPort(probePortExcused, 1, id, fleetPortID(status.Node, id))
	}
}

// excusedPorts are those whose bad paths are no evidence against a switch or a rail.
func excusedPorts(verdict *node.Verdict) []host.PortID {
	excused := map[host.PortID]bool{}
	stopped := map[string]bool{}
	for i := range verdict.Problems {
		found := &verdict.Problems[i]
		if isAdapter := found.Port.Device != "" && found.Port.Number == 0; !isAdapter {
			excused[found.Port] = true
		} else if found.Severity == problem.Critical || found.Lowered {
			stopped[found.Port.Device] = true
		}
	}
	for i := range verdict.Incidents.Incidents {
		if found := &verdict.Incidents.Incidents[i]; found.Open() && found.Port.Number > 0 {
			excused[found.Port] = true
		}
	}
	for i := range verdict.Ports {
		if port := &verdict.Ports[i]; port.Ignored || port.OnHold || stopped[port.ID.Device] {
			excused[port.ID] = true
		}
	}
	return slices.SortedFunc(maps.Keys(excused), host.PortID.Compare)
}
