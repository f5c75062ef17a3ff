package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// longestGap is how far apart two judgements may be for the time between them to count. It allows for a restart,
// before which the state file may not have been written for a reportInterval.
const longestGap = reportInterval + 30*time.Second

// Waits are the lengths of time by which the host's incidents are judged.
func (e *Evidence) Waits() incident.Waits {
	return incident.Waits{Confirm: e.Confirm, LongestGap: longestGap}
}

// Part names the port by its slot, so that it stays the same when its device is renamed or its card replaced.
func (p PortIdentity) Part() incident.Part {
	return incident.Part{Adapter: cmp.Or(p.PCIAddress, p.Device), Port: p.Number}
}

// observeIncidents shows a verdict to the log of incidents, and reports whether that is due to be stored.
func (h *History) observeIncidents(e *Evidence, verdict *Verdict, inherited []problem.Problem) (changed bool) {
	observation := incident.Observation{
		Now:     e.Now,
		Waits:   e.Waits(),
		Booting: h.rebooted(e),
		Unknown: func(check incident.Check) bool { return verdict.cannotTell(e, check) },
		Bounced: h.bounced,
		OnHold:  h.Holds.Held().Covers,
		Losses:  h.lossesOf,
	}
	for i := range verdict.Problems {
		observation.Symptoms = append(observation.Symptoms, verdict.symptom(e, &verdict.Problems[i]))
	}
	for i := range inherited {
		observation.Symptoms = append(observation.Symptoms, verdict.symptom(e, &inherited[i]))
	}
	outcome := h.Incidents.Observe(&observation)
	h.Uptime = e.Host.Uptime.Value
	verdict.Turned = outcome.Turned
	return outcome.Altered
}

// inheritedProblems returns what a state file without incidents was still alerting on, and cannot be seen now: because
// the host is booting, or because its repair is under way.
func (h *History) inheritedProblems(e *Evidence, verdict *Verdict) (inherited []problem.Problem) {
	if !h.Incidents.At.IsZero() {
		return nil
	}
	for _, record := range h.Problems {
		if record == nil {
			continue
		}
		// Only the time for which it was watched counts. A link that went down with its host has alerted nobody.
		hasAlerted := record.Active() && h.Service.Time.Sub(record.Since) >= e.Confirm
		hidden := hasAlerted && verdict.mayHide(e, &record.Problem)
		underRepair := !record.Open() && clock.Within(e.Confirm, record.Confirmed, e.Now)
		if hidden || underRepair {
			unseen := record.Problem
			unseen.Basis = problem.Held
			inherited = append(inherited, unseen)
		}
	}
	return inherited
}

func (h *History) bounced(part incident.Part) bool {
	return slices.ContainsFunc(h.Ports, func(port *PortHistory) bool { return port.bounced && port.Part() == part })
}

func (h *History) lossesOf(part incident.Part) *cable.Losses {
	for _, port := range h.Ports {
		if port.Part() == part {
			return &port.Losses
		}
	}
	return nil
}

// rebooted holds for the exporter's first judgement after a boot.
func (h *History) rebooted(e *Evidence) bool {
	if e.Bystander || h.Incidents.Observing() {
		return false
	}
	uptime := e.Host.Uptime
	if h.Incidents.At.IsZero() || !uptime.OK {
		return e.Booting
	}
	return uptime.Value < h.Uptime || uptime.Value < e.Now.Sub(h.Incidents.At)
}

// dropLossesOfShutdown forgets the losses from which a link had not returned when its host went down. A host may take
// its links down before it stops the exporter.
func (h *History) dropLossesOfShutdown() {
	for _, record := range h.Problems {
		if record == nil || record.Kind != problem.LinkDown || !record.Active() {
			continue
		}
		for _, port := range h.Ports {
			if port.PortID == record.Port {
				port.Losses.DropLast(record.Opened)
			}
		}
	}
}

// symptom adds to a problem what an incident keeps of it.
func (v *Verdict) symptom(e *Evidence, found *problem.Problem) incident.Symptom {
	symptom := incident.Symptom{Part: v.partAt(e.Host, found.Port), Problem: found}
	port := v.portAt(found.Port)
	if port == nil {
		port = &PortVerdict{}
	}
	if found.Port == (host.PortID{}) {
		port.Switches = v.HostSwitches
	}
	cabledTo := port.Switches.Switch()
	symptom.Switch = cmp.Or(cabledTo.Name, cabledTo.ID)
	symptom.SwitchID = cabledTo.ID
	symptom.Wanted = port.Expected.Rate
	symptom.Page = pageOf(*found, port.Neighbor)
	return symptom
}

// portAt returns nil for a place that is no port.
func (v *Verdict) portAt(at host.PortID) *PortVerdict {
	for i := range v.Ports {
		if v.Ports[i].ID == at {
			return &v.Ports[i]
		}
	}
	return nil
}

// partAt returns the part at a problem's place. A place that is no device, such as a rule's count, goes by its name.
func (v *Verdict) partAt(h *host.Host, at host.PortID) incident.Part {
	part := incident.Part{Adapter: at.Device, Port: at.Number}
	if i := slices.IndexFunc(v.Ports, func(port PortVerdict) bool { return port.ID.Device == at.Device }); i >= 0 {
		part.Adapter = v.Ports[i].Identity.Part().Adapter
	} else if i := slices.IndexFunc(h.Devices, func(d host.Device) bool { return d.Name == at.Device }); i >= 0 {
		part.Adapter = cmp.Or(h.Devices[i].PCIAddress, at.Device)
	}
	return part
}

// HasIncident reports whether a port or its adapter has an open incident, of any severity.
func (v *Verdict) HasIncident(at host.PortID) bool {
	part := incident.Part{Adapter: at.Device, Port: at.Number}
	if port := v.portAt(at); port != nil {
		part = port.Identity.Part()
	}
	return (&incident.Log{Incidents: v.Incidents.Incidents}).HasIncident(part)
}
