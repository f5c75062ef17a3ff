package mesh

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// maxRetries is how often one turn tries an end that is in another session.
const maxRetries = 40

// keepUp follows the host's ports and jobs, and keeps the partners current.
func (n *Node) keepUp(ctx context.Context) time.Time {
	n.syncPorts()
	n.unlocked(n.gate.lookForJobs)
	for _, l := range n.lanes {
		id := l.port.ID
		n.unlocked(func() { n.gate.lookForTraffic(id) })
		n.watchForIdle(l)
	}
	if n.config.Transport == measure.TCP { // Any port may carry a route.
		for _, port := range n.ports {
			n.unlocked(func() { n.gate.lookForTraffic(port.ID) })
		}
	}
	n.findSelf(ctx)
	for _, l := range n.lanes {
		if l.unusable == nil && due(l.review, n.now()) {
			n.choosePartners(ctx, l)
			stale := n.now().Add(-n.config.evidenceLifetime())
			l.unsuited.forget(stale)
			n.outages.forget(stale)
		}
	}
	return time.Time{}
}

// probeLatency gives each path that is due its latency probe.
func (n *Node) probeLatency(ctx context.Context) (next time.Time) {
	for _, l := range n.lanes {
		if now := n.now(); now.Sub(l.latency.attempted) >= n.config.LatencyInterval {
			n.beginTurn(ctx, l, measure.Latency)
		}
		next = sooner(next, n.takeTurns(ctx, l, measure.Latency))
	}
	return next
}

// nextSweep is the next turn for a latency probe. A node makes them all in one
// sweep, since each wake-up is jitter to the job that it shares the host with.
func (n *Node) nextSweep() time.Time {
	interval := n.config.LatencyInterval
	return n.firstSweep.Add((n.now().Sub(n.firstSweep)/interval + 1) * interval) //nolint:durationcheck // The first factor is a count.
}

// probeBandwidth runs the rounds, and the retests of both kinds.
func (n *Node) probeBandwidth(ctx context.Context) (next time.Time) {
	for _, l := range n.lanes {
		if due(l.round.due, n.now()) {
			n.beginRound(ctx, l)
		}
		next = sooner(sooner(next, l.round.due), n.takeTurns(ctx, l, measure.Bandwidth))
		n.honorInvitations(ctx, l)
		n.inquire(ctx, l, &l.latency)
		if !l.partnersPending() {
			n.inquire(ctx, l, &l.bandwidth)
			l.round.end()
		} else if l.bandwidth.accused() && due(l.bandwidth.inquiryDue, n.now().Add(-n.config.confirmDelay())) {
			n.inquire(ctx, l, &l.bandwidth) // At short intervals some partner may always be pending.
		}
	}
	return next
}

// beginTurn notes that the schedule has come round to a lane, and reports
// whether its port can be probed at all.
func (n *Node) beginTurn(ctx context.Context, l *lane, kind measure.Kind) bool {
	l.track(kind).attempted = n.now()
	if l.unusable != nil && len(n.roster.entries) > 0 {
		n.record(ctx, l, &attempt{kind: kind, purpose: health.Scheduled, local: l.port, err: l.unusable})
	}
	return l.unusable == nil
}

func (l *lane) partnersPending() bool {
	for _, p := range l.paths {
		if !p.bandwidth.due.IsZero() && !p.bandwidth.confirming {
			return true
		}
	}
	return false
}

// takeTurns probes the lane's paths that are due, and returns when the next is.
func (n *Node) takeTurns(ctx context.Context, l *lane, kind measure.Kind) (next time.Time) {
	paths, now := l.paths, n.now()
	// Starting anywhere keeps one path from always using up what gap there is.
	first := n.config.Random.IntN(max(len(paths), 1))
	for i := range paths {
		p := paths[(first+i)%len(paths)]
		s := p.slot(kind)
		if due(s.due, now) && ctx.Err() == nil && l.path(p.address) == p {
			n.takeTurn(ctx, l, p, kind)
			now = n.now()
		}
		next = sooner(next, s.due)
	}
	return next
}

func (n *Node) takeTurn(ctx context.Context, l *lane, p *path, kind measure.Kind) {
	s := p.slot(kind)
	a := &attempt{kind: kind, purpose: health.Scheduled, address: p.address, path: p}
	if s.confirming {
		a.purpose = health.Retest
	}
	if kind == measure.Bandwidth && p.local.LatencyOnly || s.confirming && (s.streak != 1 || !n.canRetest(l, kind)) {
		s.due, s.confirming = time.Time{}, false
		return
	}
	n.call(ctx, l, a)
	if s.confirming {
		n.payForRetest(l, a)
	}
	if a.contended() && s.retries < maxRetries {
		s.due = n.retryTime(a)
		s.retries++
		return
	}
	s.due, s.retries, s.confirming = time.Time{}, 0, false
	if kind == measure.Latency {
		s.due = n.nextSweep()
	} else if a.grade.Bad() && s.streak == 1 {
		s.due, s.confirming = n.now().Add(n.config.confirmDelay()), true
	}
}
