package node

import (
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/gpudirect"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const gpuDirectOffSwitch = " If no job here uses GPUDirect, add `ignore_problems: [gpudirect_degraded]` to the " +
	"ports' rule in the config."

// checkGPUDirect judges the paths from the GPUs, once the ports have been judged.
func (j *judge) checkGPUDirect(history *History, missing []*PortHistory) {
	if len(j.Host.GPUs) == 0 || j.Booting {
		return
	}
	evidence := gpudirect.Evidence{Host: j.Host, Adapters: j.adaptersInUse()}
	if !slices.ContainsFunc(missing, j.isReportedLost) { // A lost adapter takes its Data Direct function with it.
		evidence.Lost = gpudirect.Lost(history.DataDirect, j.Host)
	}
	j.GPUDirect = gpudirect.Judge(evidence)
	for i := range j.GPUDirect.Adapters {
		adapter := &j.GPUDirect.Adapters[i]
		at := host.PortID{Device: adapter.Name}
		switch finding := adapter.Finding(); {
		case adapter.Ignored:
		case !adapter.Active, j.Host.GPUPaths == nil, finding.Message == "" && j.awaitsLoad(adapter):
			j.hold(at, problem.GPUDirectDegraded)
		case finding.Message != "":
			finding.Advice += gpuDirectOffSwitch
			j.check(problem.GPUDirectDegraded, at, finding)
		case adapter.ServesGPUs && adapter.ACS != gpudirect.Unknown:
			j.check(problem.GPUDirectDegraded, at, finding)
		}
	}
}

// adaptersInUse includes those that are down or stuck, so that their GPUs' faults do not move to other adapters.
func (j *judge) adaptersInUse() (adapters []gpudirect.Adapter) {
	for i := range j.Ports {
		port := &j.Ports[i]
		if !port.CarriesJobs() || port.Spare || port.Ignored || port.Device.PCIPath == "" {
			continue
		}
		if len(adapters) == 0 || adapters[len(adapters)-1].Device != port.Device {
			adapters = append(adapters, gpudirect.Adapter{Device: port.Device, Ignored: true})
		}
		adapter := &adapters[len(adapters)-1]
		adapter.Active = adapter.Active || port.Port != nil && port.Port.Active()
		adapter.Ignored = adapter.Ignored && port.Tolerates(problem.GPUDirectDegraded)
	}
	return adapters
}

// awaitsLoad holds while the open problem is about a link that is at rest. Otherwise a narrow link would alert anew
// with each job.
func (j *judge) awaitsLoad(adapter *gpudirect.Adapter) bool {
	return slices.ContainsFunc(j.open, func(record *incident.Record) bool {
		isOwn := record.Kind == problem.GPUDirectDegraded && record.Port.Device == adapter.Name
		return isOwn &&
			slices.ContainsFunc(adapter.Resting, func(link string) bool { return strings.Contains(record.Message, link) })
	})
}

// observeDataDirect reports whether what is stored changed.
func (h *History) observeDataDirect(reading *host.Host) (changed bool) {
	before := h.DataDirect
	h.DataDirect = gpudirect.Remember(before, reading)
	return !slices.Equal(before, h.DataDirect)
}
