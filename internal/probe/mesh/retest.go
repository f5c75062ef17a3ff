package mesh

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// retestTries is how many times a retest is tried while an end is in another session, or a job's traffic
// spoils its burst.
const retestTries = 4

// peerOutcome is what a diagnosis has learnt from one peer.
type peerOutcome struct {
	// history is nil if there is no bad result with the peer.
	history *blame.PeerHistory
	// idle and troubled are what the peer reports of its own port.
	idle, troubled bool
	// canProbe is true if the peer has been probed, or can be shortly.
	canProbe bool
}

// likelyWitness reports whether the peer is a witness or may become one.
func (o peerOutcome) likelyWitness() bool {
	if o.history != nil && (o.history.Witness() || o.history.PeerSeemsFaulty()) {
		return o.history.Witness()
	}
	return o.canProbe
}

// tryPeer asks a peer for its status. If a probe with the peer would show anything new, it starts one
// or, in the answered role, invites the peer to start one.
func (d *diagnosis) tryPeer(
	ctx context.Context, address string, purpose probe.Purpose, near bool,
) (outcome peerOutcome) {
	if ctx.Err() != nil || d.contacts.isSelf(address) || d.passedOver(address) != nil {
		return outcome
	}
	status, err := d.ask(ctx, address, "")
	if err != nil {
		outcome.canProbe = probe.ReasonOf(err) == probe.RateLimited
		d.unfinished = d.unfinished || outcome.canProbe
		return outcome
	}
	outcome.idle = d.isIdle(&status)
	outcome.troubled = status.standing(d.Probes).Troubled || status.Latency.Troubled
	// Any stand-in can give the round its first result. After that, only one that may become a witness is useful.
	useful := purpose != probe.StandIn || !outcome.troubled || len(d.Histories) == 0
	outcome.canProbe = outcome.idle && useful && d.mayReach(ctx, address)
	if outcome.canProbe && d.worthProbing(d.results.history(d.Probes, d.Role, status.instance), &status) {
		if d.Role == probe.Answered {
			outcome.canProbe = d.invite(ctx, address)
		} else {
			outcome.canProbe = d.retest(ctx, request{
				kind: d.Probes, purpose: purpose, address: address, near: near, peer: status,
			})
		}
	}
	outcome.history = d.results.history(d.Probes, d.Role, status.instance)
	return outcome
}

// isIdle reports whether the peer is free enough for a probe to mean anything. For bursts the peer must
// have had a good one lately, which shows that its job leaves gaps and that it has bursts turned on.
func (d *diagnosis) isIdle(status *peerStatus) bool {
	switch d.Probes {
	case probe.Latency:
		return !status.Loaded || d.underLoad
	case probe.Burst:
		return status.Burst.LastGoodAgo > 0 && status.Burst.LastGoodAgo < d.Interval/2
	default:
		return !status.Loaded && status.Declines != probe.Disabled
	}
}

// mayReach reports whether the peer is on the port's network, so that peers on other networks are not
// retested. A peer that has never been reached gets a latency probe first. Any peer will do if the
// question is whether the port passes data at all.
func (d *diagnosis) mayReach(ctx context.Context, address string) bool {
	if d.Probes == probe.Latency && d.underLoad || d.reach.has(address) {
		return true
	}
	stranger, _ := d.reach.stranger(address)
	if stranger.until.After(d.now()) || d.reach.reachesNobody() || !d.reach.mayTry(address) {
		return false
	}
	a, _ := d.probeBeyondSchedule(ctx, request{
		kind: probe.Latency, purpose: probe.StandIn, address: address, near: true,
	})
	if a.grade == probe.GradeUnreachable {
		d.reach.payForTry()
	}
	return a.err == nil
}

// worthProbing reports whether another probe with a peer would add anything. It would if the peer is
// untried, if a spell check is due, if it may make the peer a witness, or if the last result is from an
// earlier round or from before EarliestBlame.
func (d *diagnosis) worthProbing(history *blame.PeerHistory, status *peerStatus) bool {
	if history == nil || due(d.nextSpellCheck(), d.now()) {
		return true
	}
	age := d.now().Sub(history.Latest.Time)
	advances := !history.Streak.Bad() ||
		!history.Witness() && history.BeganBefore(status.lastGood(d.Probes, history.Latest.Grade)) ||
		history.Witness() && history.Latest.Time.Before(d.EarliestBlame()) && due(d.EarliestBlame(), d.now())
	return age >= max(d.Interval*3/4, d.confirmDelay()) || advances && age >= d.delay()/2
}

// retest starts a probe, and notes whether it cleared the port. It reports whether the peer could be
// probed, now or in a later pass.
func (d *diagnosis) retest(ctx context.Context, wanted request) (possible bool) {
	if wanted.kind == probe.Burst {
		wanted.kind = probe.Latency
		wanted.burst = true
	}
	a, made := d.probeBeyondSchedule(ctx, wanted)
	grade := a.grade
	postponed := !made || a.contended() || a.reason() == probe.Overlapped ||
		!d.underLoad && d.gate.State(d.Port).Loaded()
	if wanted.burst {
		grade = a.burstGrade
		postponed = postponed || a.err == nil && grade == probe.GradeUnknown
	}
	passesDataAgain := d.Probes == probe.Latency && d.underLoad && made && a.err == nil
	d.cleared = d.cleared || grade == probe.GradeGood || passesDataAgain
	d.unfinished = d.unfinished || postponed
	if a.reason() == probe.RateLimited && !d.partners.has(a.address) &&
		(a.purpose == probe.StandIn || d.mates.has(a.address)) {
		return false // Another stand-in or mate will do as well.
	}
	return postponed || grade != probe.GradeUnknown && (d.underLoad || !a.loaded)
}

// invite asks a peer to start a probe, since a port that is bad only when it
// answers would pass a retest that it started itself.
func (d *diagnosis) invite(ctx context.Context, address string) (possible bool) {
	_, err := d.ask(ctx, address, d.Probes)
	d.unfinished = d.unfinished || err == nil
	return err == nil
}

// honorInvitations makes the retests that peers have asked for.
func (p *prober) honorInvitations(ctx context.Context) {
	for _, wanted := range p.schedule.takeInvitations() {
		if p.contacts.list().Contains(wanted.address) && p.passedOver(wanted.address) == nil {
			p.probeBeyondSchedule(ctx, request{
				kind: wanted.kind, purpose: probe.Retest, address: wanted.address, near: true,
			})
		}
	}
}

// probeBeyondSchedule makes a retest or a probe with a stand-in. made is false if the port's ration is used up.
func (p *prober) probeBeyondSchedule(ctx context.Context, wanted request) (a *attempt, made bool) {
	a = &attempt{request: wanted, grade: probe.GradeUnknown}
	wanted.partner = p.partners.has(wanted.address)
	for try := 1; p.schedule.mayRetest(wanted.kind, 0); try++ {
		a = p.probe(ctx, wanted)
		made = true
		burstSpoilt := a.burstMade && a.crowded && a.burstGrade == probe.GradeUnknown
		worthRetry := a.contended() || burstSpoilt
		if !worthRetry || a.reason() == probe.RateLimited || try == retestTries || ctx.Err() != nil {
			break
		}
		p.Clock.Sleep(ctx, p.retryTime(a).Sub(p.now()))
		wanted.peer = peerStatus{}
	}
	return a, made
}
