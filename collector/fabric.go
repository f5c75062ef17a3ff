package collector

import (
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// Neighbors says which ports have the evidence of their neighbor. What that
// evidence shows is part of the host's verdict.
type Neighbors struct{ Cache *fabric.Neighbors }

// Name implements Collector.
func (Neighbors) Name() string { return "neighbor" }

// Collect implements Collector.
func (n Neighbors) Collect(status *monitor.Status, out *Samples) {
	for _, port := range status.Host.Ports() {
		gap, watched := n.Cache.Gap(port.ID)
		if !watched || port.Layer != link.InfiniBand {
			continue
		}
		out.addPort(neighborSuccess, oneIf(gap == fabric.NoGap), port.ID)
		if gap != fabric.NoGap {
			out.addPort(neighborMissing, 1, port.ID, string(gap))
		}
	}
}

// Fabric serves the last sweep.
type Fabric struct{ Sweeper *fabric.Sweeper }

// Name implements Collector.
func (Fabric) Name() string { return "fabric" }

// Collect implements Collector.
func (f Fabric) Collect(_ *monitor.Status, out *Samples) {
	status := f.Sweeper.Status()
	out.add(sweepInterval, f.Sweeper.Interval.Seconds())
	out.add(sweepSuccess, oneIf(status != nil && status.Current))
	if status == nil {
		return
	}
	out.add(sweepAge, time.Since(status.Time).Seconds())
	out.add(sweepDuration, status.Duration.Seconds())
	complete := true
	for _, subnet := range status.Subnets {
		complete = complete && subnet.Complete
		collectSubnet(subnet.Subnet, out)
	}
	out.add(sweepComplete, oneIf(complete))
	for i := range status.Links {
		l := &status.Links[i]
		for end := range l.Ends {
			if l.Ends[end].GUID != 0 {
				collectLinkEnd(l, end, out)
			}
		}
	}
}

func collectSubnet(subnet *health.Subnet, out *Samples) {
	id := subnet.ID().String()
	out.addPort(fabricSubnet, 1, subnet.From, id)
	for _, role := range [...]health.NodeRole{health.RoleHost, health.RoleRouter, health.RoleSwitch} {
		out.add(fabricNodes, float64(subnet.Count(role)), id, string(role))
	}
	for _, manager := range subnet.Managers {
		priority := strconv.Itoa(manager.Priority)
		if manager.State == health.ManagerSilent {
			priority = ""
		}
		node := manager.Port.Node
		out.add(fabricManager, 1, node.GUID.String(), strconv.Itoa(manager.Port.Number), node.Name, id, string(manager.State), priority)
	}
	if masters := subnet.Masters(); masters.OK {
		out.add(fabricMasters, float64(masters.Value), id)
	}
}

func collectLinkEnd(l *health.FabricLink, end int, out *Samples) {
	near, far := l.Ends[end], l.Ends[1-end]
	guid, port, farPort := near.GUID.String(), strconv.Itoa(near.Port), ""
	if far.GUID != 0 {
		farPort = strconv.Itoa(far.Port)
	}
	named := []string{guid, port, near.Name, far.Name, far.GUID.String(), farPort, l.Cable().String(), string(l.Type())}
	out.add(fabricLink, 1, append(named, string(near.Role), l.StateName(), l.Rate.Speed.String())...)
	for _, problem := range l.Problems {
		if problem.Kind != health.NeighborSilent || l.Unanswered(end) {
			out.add(fabricProblem, 1, append(named, string(problem.Kind), string(problem.Severity))...)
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
	for _, counter := range l.Counters(end) {
		served := fabricCounters[counter.Name]
		out.add(served.metric, float64(counter.Value)*served.scale, guid, port)
		if counter.Saturated {
			out.add(fabricSaturated, 1, guid, port, counter.Name)
		}
	}
}
