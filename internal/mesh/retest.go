package mesh

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// retestTries is how often a retest tries an end that is in another session.
const retestTries = 4

// hearing is what an inquiry has got from one peer.
type hearing struct {
	// trial is nil if there is no bad result with the peer.
	trial *health.Trial
	// idle and troubled are what the peer says of its port.
	idle, troubled bool
	// possible is true if it can be probed: it has been, or will be shortly.
	possible bool
}

// hopeful reports whether the peer is a witness or may become one.
func (h hearing) hopeful() bool {
	if h.trial != nil && (h.trial.Witness() || h.trial.Doubtful()) {
		return h.trial.Witness()
	}
	return h.possible
}

// hear asks a peer how it does and, if a probe with it would tell anything
// new, makes one or invites it to.
func (q *inquiry) hear(ctx context.Context, address string, purpose health.Purpose, near bool) (heard hearing) {
	if ctx.Err() != nil || q.identity.own[address] || q.passedOver(q.lane, address) != nil {
		return heard
	}
	seen, err := q.ask(ctx, q.lane, address, "")
	if err != nil {
		heard.possible = measure.ReasonOf(err) == measure.RateLimited
		q.unfinished = q.unfinished || heard.possible
		return heard
	}
	kind, f := q.track.kind, q.track.file(q.role)
	heard.idle = !seen.Loaded && (kind == measure.Latency || seen.Declines != measure.Disabled)
	heard.troubled = seen.standing(kind).Troubled || seen.Latency.Troubled
	// One stand-in gives the round a result. More are wanted only as witnesses.
	heard.possible = heard.idle && (purpose != health.StandIn || !heard.troubled || len(f.trials) == 0)
	if heard.possible && q.worthProbing(f.trial(seen.instance), &seen) {
		if q.role == health.Answered {
			heard.possible = q.invite(ctx, address)
		} else {
			heard.possible = q.probe(ctx, attempt{kind: kind, purpose: purpose, address: address, near: near, seen: seen})
		}
	}
	if t := f.trial(seen.instance); t != nil {
		heard.trial = &t.Trial
	}
	return heard
}

// worthProbing reports whether a probe would start a trial, advance it, or
// refresh one from an earlier round.
func (q *inquiry) worthProbing(t *trial, seen *sighting) bool {
	if t == nil {
		return true
	}
	age := q.now().Sub(t.Latest.Time)
	advances := !t.Streak.Bad() || !t.Witness() && t.WouldVouch(seen.well(q.track.kind))
	return age >= max(q.config.Interval*3/4, q.config.confirmDelay()) || advances && age >= q.config.confirmDelay()/2
}

// probe reports whether the peer could be probed, now or in a later pass.
func (q *inquiry) probe(ctx context.Context, wanted attempt) (possible bool) {
	a, made := q.retest(ctx, q.lane, wanted)
	q.cleared = q.cleared || a.grade == health.GradeGood
	postponed := !made || a.contended() || a.reason() == measure.Overlapped || q.loaded(q.lane.port.ID)
	q.unfinished = q.unfinished || postponed
	if a.reason() == measure.RateLimited && a.purpose == health.StandIn { // Any other will do.
		return false
	}
	return postponed || a.grade != health.GradeUnknown && !a.loaded
}

// invite asks a list neighbor to start a probe, since a port that is bad only
// when it answers would pass a retest that it started itself.
func (q *inquiry) invite(ctx context.Context, address string) (possible bool) {
	_, err := q.ask(ctx, q.lane, address, q.track.kind)
	q.unfinished = q.unfinished || err == nil
	return err == nil
}

func (n *Node) honorInvitations(ctx context.Context, l *lane) {
	invitations := l.invitations
	l.invitations = nil
	for _, wanted := range invitations {
		if !n.loaded(l.port.ID) && n.roster.contains(wanted.address) && n.passedOver(l, wanted.address) == nil {
			n.retest(ctx, l, attempt{kind: wanted.kind, purpose: health.Retest, address: wanted.address, near: true})
		}
	}
}

// retest makes a probe beyond the schedule, unless the lane has had its share.
func (n *Node) retest(ctx context.Context, l *lane, wanted attempt) (a attempt, made bool) {
	for try := 1; n.canRetest(l, wanted.kind); try++ {
		a, made = wanted, true
		a.path = l.path(a.address)
		n.call(ctx, l, &a)
		n.payForRetest(l, &a)
		if !a.contended() || a.reason() == measure.RateLimited || try == retestTries || ctx.Err() != nil {
			break
		}
		pause := n.retryTime(&a).Sub(n.now())
		n.unlocked(func() { n.config.Clock.Sleep(ctx, pause) })
		wanted.seen = sighting{}
	}
	return a, made
}

// canRetest reports whether the lane's share allows one more. Latency probes
// keep a single small message in flight, so they are not rationed.
func (n *Node) canRetest(l *lane, kind measure.Kind) bool {
	return kind == measure.Latency || l.retests.TokensAt(n.now()) >= 1
}

func (n *Node) payForRetest(l *lane, a *attempt) {
	if a.kind == measure.Bandwidth && a.began {
		l.retests.AllowN(n.now(), 1)
	}
}
