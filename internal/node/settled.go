package node

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Settled is what the host takes for normal. The alert rules remember it, in case the host loses its history.
// It leaves out whatever is booting, changing, on hold or at fault, so that the last value known of that stands.
type Settled struct {
	// Rates are in bytes per second. AcceptedRates are those of the ports that a person has accepted.
	Rates, AcceptedRates []PortRate
	// Adapters is nil while their number has not settled.
	Adapters *AdapterCount
}

// PortRate is a port's rate, or one of the two marks below.
type PortRate struct {
	Port host.PortID
	Rate float64
}

const (
	// rateInConfig marks a port whose rate the config declares, or that it ignores. No memory may overrule that.
	rateInConfig = -1
	// bondIsUp marks a bond that has a link. Its rate follows its members, whose loss is only a warning.
	bondIsUp = 1
)

// AdapterCount leaves out virtual functions and devices without a cable, and includes Verdict.Elsewhere.
type AdapterCount struct {
	// Main leaves out the adapters that have only side ports.
	All, Main int
	// Accepted is true if a person has accepted the lack of an adapter.
	Accepted bool
}

// steadiness is since when a port's rate, or the number of adapters, has been what it is. It is not stored.
type steadiness struct {
	value float64
	since time.Time
}

// settle fills in Verdict.Settled.
func (h *History) settle(e *Evidence, verdict *Verdict) {
	before := h.steady
	h.steady = make(map[host.PortID]steadiness, len(before))
	hasLasted := func(at host.PortID, value float64) bool {
		steady, known := before[at]
		if !known || steady.value != value {
			steady = steadiness{value, e.Now}
		}
		h.steady[at] = steady
		return e.Now.Sub(steady.since) >= e.Confirm
	}
	settled := &verdict.Settled
	for i := range verdict.Ports {
		port := &verdict.Ports[i]
		if !port.showsItsRate(e) || !hasLasted(port.ID, port.Port.Rate.BytesPerSecond()) {
			continue
		}
		if rate, known := verdict.normalRate(e, port); known {
			settled.Rates = append(settled.Rates, PortRate{port.ID, rate})
		}
	}
	settled.AcceptedRates = verdict.acceptedRates(e)
	if e.Booting || e.Host.Trouble != "" {
		return
	}
	count := verdict.countAdapters(e.Host)
	if hasLasted(host.PortID{}, float64(count.All)) && !verdict.adaptersAreInDoubt() {
		settled.Adapters = &count
	}
}

func (v *PortVerdict) showsItsRate(e *Evidence) bool {
	if v.Port == nil || v.Role != host.RoleCable {
		return false
	}
	if v.Port.Down() {
		return !e.Booting
	}
	return v.Port.Rate.Known()
}

// normalRate is the rate that a port should have after its host has forgotten everything.
func (v *Verdict) normalRate(e *Evidence, port *PortVerdict) (rate float64, known bool) {
	isAccepted := slices.ContainsFunc(v.Acceptances, func(a Acceptance) bool { return a.Port == port.ID })
	switch {
	case port.OnHold && !isAccepted:
		return 0, false
	case port.Ignored || port.Expected.Source == cable.FromConfig:
		return rateInConfig, true
	case len(port.Port.Netdev.Members) > 0 && !port.Port.Down():
		return bondIsUp, true
	}
	for i := range v.Incidents.Incidents {
		found := &v.Incidents.Incidents[i]
		if found.Open() && found.Severity == problem.Critical && found.Part == port.Identity.Part() {
			// An incident may outlast the rules' week, so a long one keeps the rate that it wants in their memory.
			isLong := v.Incidents.Age-found.Began >= 30*e.Confirm
			isBond := len(port.Port.Netdev.Members) > 0
			return found.Wanted.BytesPerSecond(), isLong && !isBond && found.Wanted.Known()
		}
	}
	isShort := slices.ContainsFunc(v.Problems, func(found problem.Problem) bool {
		return found.Port == port.ID && (found.Kind == problem.LinkDown || found.Kind == problem.LinkDegraded)
	})
	return port.Port.Rate.BytesPerSecond(), !isShort
}

// acceptedRates gives 0, which any rate meets, for a port that has just been accepted and has not settled yet.
func (v *Verdict) acceptedRates(e *Evidence) (rates []PortRate) {
	for _, accepted := range v.Acceptances {
		at := slices.IndexFunc(v.Settled.Rates, func(settled PortRate) bool { return settled.Port == accepted.Port })
		isFresh := e.Now.Sub(accepted.Time) < e.Confirm
		if at >= 0 {
			rates = append(rates, v.Settled.Rates[at])
		} else if isFresh && accepted.Port.Number > 0 {
			rates = append(rates, PortRate{Port: accepted.Port})
		}
	}
	return rates
}

func (v *Verdict) countAdapters(h *host.Host) AdapterCount {
	count := AdapterCount{All: v.Elsewhere, Main: v.Elsewhere}
	for i := range h.Devices {
		device := &h.Devices[i]
		if device.VirtualFunction || v.takesNoCable(device.Name) {
			continue
		}
		count.All++
		if !v.IsSide(host.PortID{Device: device.Name}) {
			count.Main++
		}
	}
	count.Accepted = slices.ContainsFunc(v.Acceptances, func(accepted Acceptance) bool {
		return !slices.ContainsFunc(h.Devices, func(d host.Device) bool { return d.Name == accepted.Port.Device })
	})
	return count
}

// takesNoCable holds for a device that has ports, none of which is a cable.
func (v *Verdict) takesNoCable(device string) (none bool) {
	for i := range v.Ports {
		if port := &v.Ports[i]; port.ID.Device == device {
			if port.Role == host.RoleCable {
				return false
			}
			none = true
		}
	}
	return none
}

func (v *Verdict) adaptersAreInDoubt() bool {
	kinds := []problem.Kind{problem.DeviceMissing, problem.DeviceUnresponsive, problem.DeviceFailed}
	return slices.ContainsFunc(v.Ports, func(port PortVerdict) bool { return port.OnHold }) ||
		slices.ContainsFunc(v.Problems, func(found problem.Problem) bool { return slices.Contains(kinds, found.Kind) })
}
