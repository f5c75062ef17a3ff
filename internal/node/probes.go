package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Probed reports whether the port takes part in probes.
func (v *PortVerdict) Probed() bool {
	return v.Port != nil && v.Port.Active() && v.Probes != probe.ModeOff
}

func (v *PortVerdict) runsAt(probed probe.Link) bool {
	return v.Probed() && probed == probe.Link{Rate: v.Port.Rate, Ceiling: v.Ceiling}
}

// currentProbes returns a copy without the results of links whose rate has changed since they were probed. The
// mesh learns of such a change only from the verdict that is being made, so it cannot have withdrawn
// them yet.
func currentProbes(p *probe.Evidence, ports []PortVerdict) *probe.Evidence {
	state := func(id host.PortID, measuredAt probe.Link) (probed, same bool) {
		i := slices.IndexFunc(ports, func(port PortVerdict) bool { return port.ID == id })
		if i < 0 {
			return id == host.PortID{}, true
		}
		return ports[i].Probed(), ports[i].runsAt(measuredAt)
	}
	current := *p
	current.Ports = nil
	current.Paths = nil
	for _, port := range p.Ports {
		probed, same := state(port.ID, port.Link)
		if !same {
			port.BestWrite = 0
			port.BestRead = 0
			port.ConfirmedWrite = 0
			port.ConfirmedRead = 0
			port.Low = false
			port.BurstWrite = 0
			port.BurstRead = 0
		}
		if probed {
			current.Ports = append(current.Ports, port)
		}
	}
	for _, path := range p.Paths {
		probed, same := state(path.Port, path.Link)
		if !same {
			path.Bad = false
			path.Lossy = false
			path.Ceiling = 0
			path.Bandwidth.Result = probe.Result{}
			path.Bandwidth.Grade = probe.GradeUnknown
			path.Latency.Result = probe.Result{}
			path.Latency.Grade = probe.GradeUnknown
		}
		if probed {
			current.Paths = append(current.Paths, path)
		}
	}
	return &current
}
