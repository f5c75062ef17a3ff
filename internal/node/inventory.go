package node

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// CompleteInventory adds what the verdict knows to the ports that are probed. If others
// is true, it also appends the cabled ports that are not probed.
func (v *Verdict) CompleteInventory(ports []probe.InventoryPort, others bool) []probe.InventoryPort {
	for i := range v.Ports {
		port := &v.Ports[i]
		at := slices.IndexFunc(ports, func(listed probe.InventoryPort) bool { return listed.ID == port.ID })
		if at < 0 && others && port.Role == host.RoleCable && !port.Probed() {
			at = len(ports)
			ports = append(ports, probe.InventoryPort{
				ID:     port.ID,
				Rail:   port.Rail,
				Switch: port.Switches.IDs(),
				Off:    port.Ignored || port.Probes == probe.ModeOff,
				Down:   true,
				Spare:  port.Spare,
			})
		}
		if at >= 0 {
			ports[at].SwitchName = port.Switches.Switch().Name
			ports[at].Seat = port.Card.Seat
			ports[at].Bottleneck = port.bottleneck()
			if marked := port.Neighbor.Faceplate; marked.Cage != 0 {
				ports[at].SwitchPort = port.Neighbor.Port
				ports[at].Faceplate = marked
			}
			ports[at].Side = v.IsSide(port.ID)
			ports[at].RateDeclared = port.Port != nil && port.rule.RateGbps > 0 &&
				port.Port.Rate.Gbps >= port.rule.RateGbps
		}
	}
	return ports[:min(len(ports), probe.MaxInventoryPorts)]
}

// bottleneck names the part that sets the port's ceiling.
func (v *PortVerdict) bottleneck() string {
	switch {
	case v.Ceiling == 0 || v.Port == nil:
		return ""
	case v.Ceiling < v.Port.Rate.Payload(v.Port.Layer):
		return "PCIe link"
	default:
		return "cable's link"
	}
}

// InventoryProblems lists the problems that fail the host in `probe --hosts`, critical ones first. What earlier probes
// found is left out, since the command measures that anew, and so is what one passing burst may explain.
func (v *Verdict) InventoryProblems() (open []probe.HostProblem) {
	for _, p := range v.Problems {
		fromProbes := p.Kind == problem.ProbeSlow || p.Kind == problem.ProbeUnreachable
		if !fromProbes && !p.Passing {
			open = append(open, probe.HostProblem{
				Kind: p.Kind, Severity: p.Severity, Port: p.Port, Message: p.Message, Advice: p.Advice,
			})
		}
	}
	slices.SortStableFunc(open, func(a, b probe.HostProblem) int { return cmp.Compare(a.Severity, b.Severity) })
	return open[:min(len(open), probe.MaxInventoryProblems)]
}

// AddReadings gives each port its reading, from a verdict on a host that was read whole.
func AddReadings(ports []probe.InventoryPort, v *Verdict, g *Gathered) {
	for i := range ports {
		at := slices.IndexFunc(v.Ports, func(port PortVerdict) bool { return port.ID == ports[i].ID })
		if at >= 0 && v.Ports[at].Port != nil {
			ports[i].Reading = v.Ports[at].readingForBurnIn(g)
		}
	}
}

// readingForBurnIn puts the port's totals and temperatures in the form in which peers ask for them.
func (v *PortVerdict) readingForBurnIn(g *Gathered) *probe.PortReading {
	port := v.Port
	reading := &probe.PortReading{
		Counts:     map[probe.LoadCount]uint64{},
		Stuck:      len(v.StuckErrorCounters()) > 0,
		ErrorLimit: v.rule.BitErrors.WithDefaults(port.Layer, port.Rate).Warning * port.Rate.Gbps * 1e9,
	}
	totals := port.Totals()
	for name, total := range map[probe.LoadCount]host.Total{
		probe.CountLosses:        totals.LinkLosses,
		probe.CountRetrains:      totals.Retrains,
		probe.CountSymbolErrors:  totals.SymbolErrors,
		probe.CountReceiveErrors: totals.ReceiveErrors,
		probe.CountRetries:       totals.Retries,
		probe.CountDiscards:      totals.Discards,
	} {
		if total.OK {
			reading.Counts[name] = total.Value
		}
	}
	for _, errors := range v.Device.PCIeErrors {
		if errors.Severity != "correctable" {
			reading.Counts[probe.CountPCIeErrors] += errors.Count
		}
	}
	reading.Adapter, reading.Module = v.heat(g)
	return reading
}

// heat returns the temperatures of the port's adapter and module. It takes the
// module's from hwmon only if the adapter has a single module.
func (v *PortVerdict) heat(g *Gathered) (adapter, module probe.Heat) {
	var modules []probe.Heat
	for _, sensor := range v.Device.Temperatures {
		if heat := (probe.Heat{Celsius: sensor.Celsius, Limit: sensor.Critical.Value}); sensor.Module {
			modules = append(modules, heat)
		} else {
			adapter.KeepHotter(heat)
		}
	}
	for _, end := range g.endsAt(v.ID) {
		for _, sensor := range end.Module.Sensors {
			if sensor.Quantity == phy.Temperature && len(sensor.Values) > 0 {
				module.KeepHotter(probe.Heat{Celsius: sensor.Values[0], Limit: sensor.Alarm.High})
			}
		}
	}
	if module == (probe.Heat{}) && len(modules) == 1 {
		module = modules[0]
	}
	return adapter, module
}
