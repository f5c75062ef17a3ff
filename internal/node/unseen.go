package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// cannotTell reports whether a check has shown no problem only because it could not be made.
func (v *Verdict) cannotTell(e *Evidence, check incident.Check) bool {
	if e.Host.Trouble != "" {
		return true
	}
	at := host.PortID{Device: check.Part.Adapter, Number: check.Part.Port}
	for i := range v.Ports {
		port := &v.Ports[i]
		part := port.Identity.Part()
		switch {
		case part == check.Part:
			return !port.rule.Ignores(check.Kind) && v.cannotTellOfPort(e, port, check.Kind)
		case part.Adapter == check.Part.Adapter && check.Part.Port == 0:
			// An adapter that is gone shows nothing, and after a boot it is not known to be sound until its links are.
			if port.isAwaited() && (port.Device == nil || e.Booting) {
				return true
			}
			at.Device = port.ID.Device
		}
	}
	return e.Booting && !slices.Contains(v.Passed, Check{check.Kind, at})
}

func (v *Verdict) cannotTellOfPort(e *Evidence, port *PortVerdict, kind problem.Kind) bool {
	switch {
	case port.isAwaited(), slices.Contains(v.unsure, Check{kind, port.ID}):
		return true
	case kind == problem.LinkFlapping: // Otherwise a link that drops every 25 minutes would page for each loss.
		return port.nearlyFlaps
	case kind == problem.LinkErrors:
		// Errors are not counted during a boot, nor while a link settles, nor by a counter that is full.
		return e.Booting || !port.errorsMeasured || !port.CountsErrors || v.hasErrors(port)
	case kind == problem.LinkRetransmits:
		return e.Booting
	}
	return false
}

// hasErrors holds for a warning too, since it takes a whole window to tell whether errors are critical again.
func (v *Verdict) hasErrors(port *PortVerdict) bool {
	return slices.ContainsFunc(v.Problems, func(found problem.Problem) bool {
		return found.Kind == problem.LinkErrors && found.Port == port.ID && !found.Lowered
	})
}

// isAwaited holds for a cable that should be active and is not seen to be, unless the config has accepted that.
func (v *PortVerdict) isAwaited() bool {
	switch {
	case v.Ignored || v.Spare || v.Role != host.RoleCable:
		return false
	case v.Device == nil:
		return !v.rule.Ignores(problem.DeviceMissing)
	case v.Port == nil:
		return !v.rule.Ignores(problem.DeviceUnresponsive)
	case v.Port.Down():
		return !v.rule.Ignores(problem.LinkDown)
	}
	return !v.Port.Active() && !v.rule.Ignores(problem.NoSubnetManager)
}
