package node

import (
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// retestRounds is how many rounds of probes a fault gets to show again. A blame takes two, once the partners are found.
const retestRounds = 4

// Retest judges a problem that rests on time, for someone who knows that a place had it when this history may not.
// It says what is lacking to call the place sound, and is empty if nothing is. watched is how long the exporter has run.
func (v *Verdict) Retest(check Check, watched time.Duration) (lacks string) {
	port := v.portAt(check.Port)
	if port != nil && (port.Ignored || port.Tolerates(check.Kind) || v.IsSide(check.Port)) {
		return ""
	}
	isBack := func(found problem.Problem) bool { return found.Kind == check.Kind && found.Port == check.Port }
	switch {
	case slices.ContainsFunc(v.Problems, isBack):
		return "that is seen again"
	case check.Kind == problem.ProbeUnreachable || check.Kind == problem.ProbeSlow:
		return v.retestProbes(check.Port, port, watched)
	case port == nil:
		return ""
	case watched < cable.FlapWindow: // The alert rules wait as long, for errors too.
		return mustBeWatched(cable.FlapWindow)
	case check.Kind == problem.LinkFlapping && port.OnHold:
		return "a hold hides its losses"
	case v.cannotTellOfPort(&Evidence{}, port, check.Kind):
		return "that cannot be ruled out yet"
	}
	return ""
}

// retestProbes takes a nil port for the TCP path that no RDMA port carries.
func (v *Verdict) retestProbes(at host.PortID, port *PortVerdict, watched time.Duration) (lacks string) {
	const unpassed = "has yet to pass each kind of probe"
	if port != nil && port.Probes == probe.ModeOff {
		return ""
	}
	if v.Probes == nil || v.Probes.PortAt(at) == nil {
		return unpassed
	}
	probed := v.Probes.PortAt(at)
	needsBandwidth := port == nil || port.Probes != probe.ModeLatency
	wait := retestRounds * v.Probes.Interval
	switch {
	case probed.Latency.Measured.IsZero(), needsBandwidth && probed.Bandwidth.Measured.IsZero():
		return unpassed
	case watched < wait:
		return mustBeWatched(wait)
	}
	return ""
}

func mustBeWatched(wait time.Duration) string {
	return fmt.Sprintf("must be watched for %s from the exporter's start", unit.Age(wait.Seconds()))
}
