package mesh

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// earlyRoundBurst is how many rounds in quick succession short jobs may bring
// forward. After that it is one an interval.
const earlyRoundBurst = 3

// round is a lane's bandwidth probes of one interval: one with each partner,
// then with stand-ins if none was good.
type round struct {
	due time.Time
	// inStep is true when the round that is due was started by something that
	// many nodes share, such as a deployment or the end of a job.
	inStep bool
	// loaded is whether a job had the port at the last look.
	loaded bool
	early  *rate.Limiter
	// lastProbe is the last bandwidth probe that was not skipped.
	lastProbe time.Time

	best best
	// open is true while the fields below are being gathered.
	open                         bool
	found                        best
	skipped, failed, unreachable bool
}

// best is the highest bandwidths of a round, in bytes per second.
type best struct {
	write, read float64
	at          time.Time
}

func (b *best) raise(result measure.Result, now time.Time) {
	*b = best{max(b.write, result.Write.BytesPerSecond), max(b.read, result.Read.BytesPerSecond), now}
}

func (n *Node) firstRound() round {
	within := min(n.config.Interval, time.Minute)
	return round{
		due: n.now().Add(n.between(within/20, within*3/4)), inStep: true,
		early: rate.NewLimiter(rate.Every(n.config.Interval), earlyRoundBurst),
	}
}

func (n *Node) beginRound(ctx context.Context, l *lane) {
	r, now, interval := &l.round, n.now(), n.config.Interval
	r.end()
	if r.inStep {
		r.due, r.inStep = now.Add(n.between(interval/2, interval)), false
	} else {
		r.due = later(r.due.Add(interval), now.Add(interval/2))
	}
	if l.port.LatencyOnly || !n.beginTurn(ctx, l, measure.Bandwidth) {
		return
	}
	r.open, r.found, r.skipped, r.failed, r.unreachable = true, best{}, false, false, false
	for _, p := range l.paths {
		if s := &p.bandwidth; s.retries == 0 { // Else its last turn is still to come.
			s.due = now
		}
		p.bandwidth.confirming = false
	}
	l.bandwidth.unproven = true
	l.bandwidth.inquiryDue = sooner(l.bandwidth.inquiryDue, now)
}

func (r *round) take(a *attempt, now time.Time) {
	if a.skipped() {
		r.skipped = true
		return
	}
	r.lastProbe = now
	if a.err == nil {
		r.found.raise(a.result, now)
		r.best.raise(a.result, now)
	} else {
		r.failed, r.unreachable = true, r.unreachable || a.grade == health.GradeUnreachable
	}
}

// end replaces the last round's best. A round without a result withdraws it,
// unless all that happened was that probes yielded or, besides, an exporter failed.
func (r *round) end() {
	if r.open && (!r.found.at.IsZero() || r.unreachable || r.failed && !r.skipped) {
		r.best = r.found
	}
	r.open = false
}

// watchForIdle starts a round when a job lets go of the port: on a full cluster
// that may be its only chance.
func (n *Node) watchForIdle(l *lane) {
	r, now := &l.round, n.now()
	wasLoaded := r.loaded
	r.loaded = n.loaded(l.port.ID)
	switch {
	case r.loaded:
		l.yielded = now
	case wasLoaded && (now.Sub(r.lastProbe) >= n.config.Interval || r.early.AllowN(now, 1)):
		r.due, r.inStep = sooner(r.due, now.Add(n.between(0, longestRetry))), true
	}
}
