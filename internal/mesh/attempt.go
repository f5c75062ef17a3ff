package mesh

import (
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// request is a probe that is wanted.
type request struct {
	kind    measure.Kind
	purpose health.Purpose
	// address is the peer's list entry. A caller may have none.
	address string
	// partner is true if one end probes the other every interval.
	partner bool
	// near is true when the peer was chosen for being a mate or a list neighbor.
	near bool
	// burst asks for one at the end of a latency probe.
	burst bool
	// seen is what the peer has just said, if it has been asked.
	seen sighting
}

// attempt is what came of a request, from one end's point of view.
type attempt struct {
	request
	// answered is true at the end that did not start it.
	answered bool
	local    probe.Port
	// lastName is the node name that a partner last gave.
	lastName string
	// began is true once the peer has named far, its end of the session.
	began   bool
	far     peer.End
	ceiling float64
	// loaded is true if a job had either end.
	loaded bool
	result measure.Result
	err    error

	// burstMade is true if both ends granted the burst, and crowded if other traffic may have slowed it.
	burstMade, crowded bool
	burstResult        measure.BurstResult

	// The rest is filled in as it is recorded.
	limits   health.Limits
	grade    health.Grade
	relation health.Relation
	// reached is true if the two ports had passed data before.
	reached bool
	// tallied is true if it counts towards finding a fault that comes and goes.
	tallied bool
	// streak is the path's bad results in a row, this one included.
	streak health.Streak
	// burstGrade is that of its burst.
	burstGrade health.Grade
}

func (a *attempt) reason() measure.Reason { return measure.ReasonOf(a.err) }

func (a *attempt) skipped() bool { return a.err != nil && a.reason().Skip() }

func (a *attempt) role() health.ProbeRole {
	if a.answered {
		return health.Answered
	}
	return health.Started
}

// contended reports whether the probe is worth trying again in a moment.
func (a *attempt) contended() bool {
	reason := a.reason()
	return reason == measure.InSession || reason == measure.RateLimited || reason == measure.Overlapped && a.kind == measure.Latency
}

// awaitsOwnHost reports whether it was this host that was in another session.
// That is its turn in the queue, not a skip.
func (a *attempt) awaitsOwnHost() bool {
	refusal, known := errors.AsType[*measure.Error](a.err)
	return known && refusal.Reason == measure.InSession && !refusal.Remote
}

// judge grades the attempt by the local port's limits.
func (a *attempt) judge(transport measure.Transport) {
	a.limits = a.local.Limits.OnPath(transport, a.local.Layer, a.ceiling)
	a.grade = a.limits.Grade(a.result, a.reason(), a.loaded)
}

// takeResult sets a latency probe's burst apart from it.
func (a *attempt) takeResult(result measure.Result) {
	a.result, a.burstResult = result, result.Burst
	a.result.Burst = measure.BurstResult{}
}

var (
	errNoBurst      = measure.Errorf(measure.RateLimited, "one end has had its share of bursts, or takes none")
	errBurstStalled = measure.Errorf(measure.Unreachable, "the burst did not get through")
)

// burstOf is the burst that a latency attempt asked for, as an attempt of its
// own. Only a result is ever judged, so that a burst cannot page.
func (a *attempt) burstOf(transport measure.Transport) attempt {
	b := *a
	b.kind, b.loaded, b.result, b.grade = measure.Burst, a.crowded, measure.Result{}, health.GradeUnknown
	b.tallied = a.tallied && !a.crowded
	switch {
	case a.err != nil:
	case !a.burstMade:
		b.err = errNoBurst
	case !(a.burstResult.Write > 0 && a.burstResult.Read > 0):
		b.err = errBurstStalled
	default:
		b.result = a.burstResult.Result(a.ceiling)
		b.judge(transport)
	}
	return b
}
