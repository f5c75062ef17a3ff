package collector

import (
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// neighborCollector serves whether each port's neighbor could be asked. What the neighbor
// answered is part of the host's verdict.
var neighborCollector = Collector{
	Name: "neighbor", collect: collectNeighbors,
	on: func(status *monitor.Status) bool { return status.Gathered.Neighbors != nil },
}

func collectNeighbors(status *monitor.Status, out *Samples) {
	for _, answer := range status.Gathered.Neighbors {
		out.addPort(neighborSuccess, oneIf(answer.Gap == cable.NoGap), answer.Port)
		if answer.Gap != cable.NoGap {
			out.addPort(neighborMissing, 1, answer.Port, string(answer.Gap))
		}
	}
}

var fabricCollector = Collector{
	Name: "fabric", collect: collectFabric,
	on: func(status *monitor.Status) bool { return status.Gathered.Sweep != nil },
	succeeded: func(status *monitor.Status) bool {
		sweep := status.Gathered.Sweep
		return sweep.Current() && sweep.Complete() && sweep.Failure == ""
	},
}

func collectFabric(status *monitor.Status, out *Samples) {
	sweep := status.Gathered.Sweep
	verdict := status.Fabric
	out.add(sweepInterval, sweep.Interval.Seconds())
	out.add(sweepSuccess, oneIf(sweep.Current()))
	collectPlan(status.Gathered.Plan, out)
	if verdict == nil {
		return
	}
	out.add(sweepAge, max(0, status.Time.Sub(sweep.Time).Seconds()))
	out.add(sweepDuration, sweep.Duration.Seconds())
	out.add(sweepComplete, oneIf(sweep.Complete()))
	for _, subnet := range verdict.Subnets {
		collectSubnet(subnet.Subnet, out)
		collectSwitchGaps(subnet.Subnet, out)
		collectFirmware(subnet.Subnet, out)
	}
	collectSwitchHardware(verdict, out)
	collectCabling(verdict, out)
	collectFabricIncidents(verdict, sweep, out)
	for i := range verdict.Links {
		l := &verdict.Links[i]
		for end := range l.Ends {
			if l.Ends[end].GUID != 0 {
				collectLinkEnd(l, end, out)
			}
		}
		if verdict.OnHold(l) {
			out.add(fabricHold, 1, l.Cable().String())
		}
		if len(l.Problems) > 0 {
			out.add(fabricProblemEnds, 1, l.Cable().String(), endName(l.Ends[0]), endName(l.Ends[1]))
		}
		for _, problem := range l.Problems {
			out.add(fabricProblemSince, timestamp(problem.Since), l.Cable().String(), string(problem.Kind))
			for _, cause := range problem.Causes {
				out.add(fabricPHYCause, 1, l.Cable().String(), string(problem.Kind), cause)
			}
		}
	}
}

func collectSubnet(subnet *graph.Subnet, out *Samples) {
	id := subnet.ID().String()
	out.addPort(fabricSubnet, 1, subnet.From, id)
	for _, role := range [...]graph.NodeRole{graph.RoleHost, graph.RoleRouter, graph.RoleSwitch} {
		out.add(fabricNodes, float64(subnet.Count(role)), id, string(role))
	}
	for _, manager := range subnet.Managers {
		priority := strconv.Itoa(manager.Priority)
		if manager.State == graph.ManagerSilent {
			priority = ""
		}
		node := manager.Port.Node
		out.add(fabricManager, 1, node.GUID.String(), strconv.Itoa(manager.Port.Number), node.NodeName(), id,
			string(manager.State), priority)
	}
	if masters := subnet.Masters(); masters.OK {
		out.add(fabricMasters, float64(masters.Value), id)
	}
}

func collectLinkEnd(l *fabric.Link, end int, out *Samples) {
	named := endLabels(l, end)
	guid := named[0]
	port := named[1]
	out.add(fabricLink, 1, append(named, string(l.Ends[end].Role), l.StateName(), l.Rate.Speed.String())...)
	for _, found := range l.Problems {
		if found.Kind != problem.NeighborSilent || l.Unanswered(end) {
			out.add(fabricProblem, 1, append(named, string(found.Kind), string(found.Severity))...)
		}
	}
	if l.Rate.Known() || l.State == link.Down {
		out.add(fabricRate, l.Rate.BytesPerSecond(), guid, port)
		out.add(fabricPayloadRate, l.Rate.Payload(link.InfiniBand), guid, port)
	}
	if l.Rate.Known() {
		out.add(fabricWidth, float64(l.Rate.Lanes), guid, port)
	}
	if l.Expected.Rate.Known() {
		out.add(fabricExpectedRate, l.Expected.Rate.BytesPerSecond(), guid, port)
	}
	if l.Ports[end] != nil {
		fabricPHY.collect(l.Ports[end].PHY, out, guid, port)
	}
	for _, counter := range l.Counters(end) {
		served, listed := fabricCounters[counter.Name]
		if !listed {
			continue
		}
		out.add(served.Metric, float64(counter.Value)*served.scale, guid, port)
		if counter.Saturated {
			out.add(fabricSaturated, 1, guid, port, counter.Name)
		}
	}
}

// endName is empty for an end that has never answered.
func endName(end graph.End) string {
	if end.GUID == 0 {
		return ""
	}
	return end.String()
}

// endLabels are the values of bothEnds.
func endLabels(l *fabric.Link, end int) []string {
	near := l.Ends[end]
	far := l.Ends[1-end]
	farPort := ""
	if far.GUID != 0 {
		farPort = strconv.Itoa(far.Port)
	}
	return []string{
		near.GUID.String(), strconv.Itoa(near.Port), near.NodeName(), far.NodeName(), far.GUID.String(), farPort,
		l.Cable().String(), string(l.Type()),
	}
}
