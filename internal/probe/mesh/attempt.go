package mesh

import (
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// request describes a probe that is to be made.
type request struct {
	kind    probe.Kind
	purpose probe.Purpose
	// address is the peer's entry in the peer list. It may be empty for a caller.
	address string
	// partner is true if one end probes the other every interval.
	partner bool
	// near is true if the peer was chosen for being a mate or a nearby peer.
	near bool
	// burst asks for a burst at the end of a latency probe.
	burst bool
	// peer is the peer's latest status. It is zero until the peer has answered.
	peer peerStatus
}

// attempt is what came of a request, from one end's point of view.
type attempt struct {
	request
	// answered is true at the end that answered the probe, and false at the end that started it.
	answered bool
	local    engine.Port
	// lastName is the node name that a partner last gave.
	lastName string
	// began is true once the peer has accepted the session. far is then the peer's end of the path, and
	// ceiling is the path's, in bytes per second.
	began   bool
	far     peer.End
	ceiling float64
	// loaded is true if a job was using either end.
	loaded bool
	result probe.Result
	err    error

	// burstMade is true if both ends granted the burst, and crowded if other traffic may have slowed it.
	burstMade, crowded bool
	burstResult        probe.BurstResult

	// The remaining fields are filled in by prober.record.
	limits   probe.Limits
	grade    probe.Grade
	relation link.Relation
	// reached is true if the two ports had passed data before.
	reached bool
	// tallied is true if it counts towards finding a fault that comes and goes.
	tallied bool
	// streak is the path's bad results in a row, this one included.
	streak probe.Streak
	// burstGrade is the grade of the burst that the probe carried, if any.
	burstGrade probe.Grade
}

func (a *attempt) reason() probe.Reason { return probe.ReasonOf(a.err) }

func (a *attempt) skipped() bool { return a.err != nil && a.reason().Skip() }

func (a *attempt) role() probe.Role {
	if a.answered {
		return probe.Answered
	}
	return probe.Started
}

// contended reports whether the probe is worth trying again in a moment.
func (a *attempt) contended() bool {
	reason := a.reason()
	return reason == probe.InSession || reason == probe.RateLimited ||
		reason == probe.Overlapped && a.kind == probe.Latency
}

// awaitsOwnHost reports whether the probe was put off because this host was in another session. That is
// ordinary queueing, and is not counted as a skip.
func (a *attempt) awaitsOwnHost() bool {
	refusal, known := errors.AsType[*probe.Error](a.err)
	return known && refusal.Reason == probe.InSession && !refusal.Remote
}

// judge grades the attempt by the local port's limits.
func (a *attempt) judge(transport probe.Transport) {
	a.limits = a.local.Limits.OnPath(transport, a.local.Layer, a.ceiling)
	a.grade = a.limits.Grade(a.result, a.reason(), a.loaded)
}

// setResult stores a result, with its burst kept separately.
func (a *attempt) setResult(result probe.Result) {
	a.result = result
	a.burstResult = result.Burst
	a.result.Burst = probe.BurstResult{}
}

var (
	errNoBurst = probe.Errorf(probe.RateLimited,
		"one end has reached its limit of bursts for now, or has them turned off")
	errBurstStalled = probe.Errorf(probe.Unreachable, "the burst did not get through")
)

// burstOf returns the burst of a latency attempt as an attempt of its own. A burst that failed is graded
// unknown, never unreachable, so that bursts cannot page.
func (a *attempt) burstOf(transport probe.Transport) attempt {
	burst := *a
	burst.kind = probe.Burst
	burst.loaded = a.crowded
	burst.result = probe.Result{}
	burst.grade = probe.GradeUnknown
	// A burst that may have left the switch is slow whenever it meets other people's traffic.
	burst.tallied = a.tallied && !a.crowded && a.relation == link.SameSwitch
	switch {
	case a.err != nil:
	case !a.burstMade:
		burst.err = errNoBurst
	case !(a.burstResult.Write > 0 && a.burstResult.Read > 0):
		burst.err = errBurstStalled
	default:
		burst.result = a.burstResult.Result(a.ceiling)
		burst.judge(transport)
	}
	return burst
}
