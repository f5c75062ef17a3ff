package mesh

import (
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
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
	// untried is true if nothing was sent, because the peer is passed over for an earlier error, which err repeats.
	untried bool
	// starved is true if either exporter was kept off the CPU.
	starved bool
	result  probe.Result
	err     error

	// burstMade is true if both ends granted the burst, and crowded if other traffic may have slowed it.
	burstMade, crowded bool
	burstResult        probe.BurstResult

	// The remaining fields are filled in by prober.record.
	limits   probe.Limits
	grade    probe.Grade
	relation link.Relation
	// reached is true if the two ports had passed data before.
	reached bool
	// telling is true if a bad result counts against the port. around has only the mates unless the result is bad.
	telling bool
	around  circumstances
	// usual is the rate that such probes have shown, or 0.
	usual float64
	// streak is the path's bad results in a row, this one included.
	streak probe.Streak
	// confirmed is true if those have outlasted noise.
	confirmed bool
	// losing is true if the path may be losing some of its probes.
	losing bool
	// burstGrade is the grade of the burst that the probe carried, if any.
	burstGrade probe.Grade
}

func (a *attempt) reason() probe.Reason { return probe.ReasonOf(a.err) }

func (a *attempt) skipped() bool { return a.err != nil && a.reason().Skip() }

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

var errStarved = probe.Errorf(probe.Starved, "an exporter was kept off the CPU during the probe")

// judge grades the attempt by the local port's limits and by what is usual. A burst that failed is graded unknown,
// so that bursts cannot page.
func (a *attempt) judge(transport probe.Transport, usual float64) {
	a.usual = usual
	if a.kind == probe.Burst {
		a.limits = a.local.Limits.OnBursts(transport, usual)
	} else {
		expected := a.local.Caveats.With(a.far.Caveats).Expected(a.ceiling, usual)
		a.limits = a.local.Limits.OnPath(transport, a.local.Layer, expected)
	}
	a.grade = a.limits.Grade(a.result, a.reason(), a.loaded)
	switch {
	case a.kind == probe.Burst && (a.err != nil || usual == 0 && a.loaded), a.allThePeerCanDo(transport):
		a.grade = probe.GradeUnknown
	case a.starved && a.grade.Bad():
		a.grade = probe.GradeUnknown
		a.result = probe.Result{}
		a.err = errStarved
	}
}

// allThePeerCanDo holds for a slow burst that is as fast as the peer's usual ones.
func (a *attempt) allThePeerCanDo(transport probe.Transport) bool {
	if a.kind != probe.Burst || a.grade != probe.GradeSlow {
		return false
	}
	theirs := a.peer.ShownAt(a.ceiling).Burst
	return theirs > 0 && !a.local.Limits.OnBursts(transport, theirs).Slow(a.result)
}

// witness is the attempt's peer, as it bears on a symptom.
func (a *attempt) witness(of symptom) blame.Peer {
	return blame.Peer{
		Name:     a.peer.node,
		Address:  a.address,
		Relation: a.relation,
		LastGood: a.peer.lastGood(of),
		Noise:    a.peer.noise(of, a.relation),
		Reached:  a.reached,
		Reach:    a.peer.Reach,
	}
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

// burstOf returns the burst of a latency attempt as an attempt of its own, which is yet to be graded.
func (a *attempt) burstOf() attempt {
	burst := *a
	burst.kind = probe.Burst
	burst.loaded = a.crowded
	burst.result = probe.Result{}
	switch {
	case a.err != nil:
	case !a.burstMade:
		burst.err = errNoBurst
	case !(a.burstResult.Write > 0 && a.burstResult.Read > 0):
		burst.err = errBurstStalled
	default:
		burst.result = a.burstResult.Result(a.ceiling)
	}
	return burst
}
