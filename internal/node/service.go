package node

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// reportInterval is how often the exporter confirms in the state file that what is open still is.
	reportInterval = time.Minute
	// ReportLifetime is how long commands trust the exporter's last confirmation.
	ReportLifetime = 5 * time.Minute
)

// ServiceReport is what the running exporter leaves for commands, beside its
// open problems. It is zero while all is well.
type ServiceReport struct {
	// Time is when the exporter last confirmed its open problems.
	Time time.Time `json:"time"`
	// Probes holds only what bears on the host's level.
	Probes *probe.Evidence `json:"probes,omitempty"`
}

// update reports whether the state file is due to be written.
func (s *ServiceReport) update(verdict *Verdict, now time.Time, problemsChanged bool) (due bool) {
	trouble := verdict.Probes.Trouble()
	if len(verdict.Problems) == 0 && trouble == nil {
		due = problemsChanged || !s.Time.IsZero()
		*s = ServiceReport{}
		return due
	}
	due = problemsChanged || !probe.SameTrouble(s.Probes, trouble) || !clock.Within(reportInterval, s.Time, now)
	if due {
		*s = ServiceReport{Time: clock.Storable(now), Probes: trouble}
	}
	return due
}

// recall loads the open problems and the probes' results from the history. A command leaves them out
// if the exporter has not confirmed them within ReportLifetime.
func (j *judge) recall(history *History) {
	if j.Bystander && !history.Service.Time.IsZero() && !clock.Within(ReportLifetime, history.Service.Time, j.Now) {
		j.StaleReport = history.Service.Time
		return
	}
	for _, record := range history.Problems {
		if record != nil && record.Active() {
			j.open = append(j.open, record)
		}
	}
	j.probes = j.probes.Recalling(history.Service.Probes)
	if j.Bystander && j.probes == nil && history.Service.Probes != nil {
		reported := *history.Service.Probes
		reported.Time = j.Now
		j.Probes = &reported
	}
}

// hold keeps the open problems of a port or device open when their evidence cannot be read now. It
// holds those of the given kinds, or all if no kind is given, and reports whether there was any.
func (j *judge) hold(at host.PortID, kinds ...problem.Kind) (held bool) {
	for _, record := range j.open {
		if record.Port == at && (kinds == nil || slices.Contains(kinds, record.Kind)) && !j.ignored(&record.Problem) {
			found := record.Problem
			found.Basis = problem.Held
			held = true
			j.Problems = append(j.Problems, found)
		}
	}
	return held
}

// holdIfUnchanged holds a problem only if its port still looks as it did when the problem was last seen.
func (j *judge) holdIfUnchanged(at host.PortID, kind problem.Kind) bool {
	return slices.ContainsFunc(j.open, func(r *incident.Record) bool {
		return r.Port == at && r.Kind == kind && j.unchanged(r)
	}) && j.hold(at, kind)
}

// adopt adds the running exporter's problems to a command's verdict, since the
// exporter may have evidence or rules that the command lacks. A problem whose
// port has changed meanwhile is left out: the command's reading is the newer.
func (j *judge) adopt(history *History) {
	for _, record := range j.open {
		excluded := !j.Allows(record.Port.Device) &&
			slices.ContainsFunc(history.Ports, func(p *PortHistory) bool { return p.Device == record.Port.Device })
		raised := slices.ContainsFunc(j.Problems, func(p problem.Problem) bool { return p.Key() == record.Key() })
		if excluded || raised || j.ignored(&record.Problem) || !j.unchanged(record) {
			continue
		}
		found := record.Problem
		found.Basis = problem.Reported
		j.Problems = append(j.Problems, found)
		j.Passed = slices.DeleteFunc(j.Passed, func(check Check) bool { return check == Check{found.Kind, found.Port} })
	}
}

// ignored holds when the rules of all the ports that a problem is about ignore it.
func (j *judge) ignored(problem *problem.Problem) (ignored bool) {
	for i := range j.Ports {
		if port := &j.Ports[i]; port.ID == problem.Port || problem.Port == (host.PortID{Device: port.ID.Device}) {
			ignored = port.rule.Ignores(problem.Kind)
			if !ignored {
				break
			}
		}
	}
	return ignored
}

func (j *judge) unchanged(record *incident.Record) bool {
	return record.Condition == conditionOf(j.Host, record.Port)
}

// conditionOf puts into words how a port or a device looks, as far as a repair would change that.
func conditionOf(h *host.Host, at host.PortID) string {
	i := slices.IndexFunc(h.Devices, func(d host.Device) bool { return d.Name == at.Device })
	switch {
	case at == host.PortID{}:
		return ""
	case i < 0:
		return "not among " + text.Counted(physicalDevices(h), "device")
	case !h.Devices[i].Responsive:
		return "unresponsive"
	}
	var parts []string
	for _, hop := range h.Devices[i].PCIe {
		if at.Number == 0 {
			parts = append(parts, hop.Current.String())
		}
	}
	for _, port := range h.Devices[i].Ports {
		if port.ID == at {
			parts = append(parts, port.State.Value.String(), port.Rate.String())
			for _, member := range port.Netdev.Members {
				parts = append(parts, "member up: "+strconv.FormatBool(member.Up))
			}
		}
	}
	return strings.Join(parts, ", ")
}

func physicalDevices(h *host.Host) (count int) {
	for i := range h.Devices {
		if !h.Devices[i].VirtualFunction {
			count++
		}
	}
	return count
}
