package mesh

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// A lane greets new peers at this rate, however many are down or lack its rail.
const greetingsPerSecond, greetingBurst = 1, 16

func (n *Node) reviewAll() {
	for _, l := range n.lanes {
		l.review = n.now()
	}
}

// live reports whether a path's peer is a partner, not a former one that is down.
func (n *Node) live(p *path) bool { return !n.outages.has(p.address) }

// choosePartners makes the next live peers on the ring the lane's partners. If
// it runs out of greetings or time, it keeps the partners that it has and goes
// on at the next tick.
func (n *Node) choosePartners(ctx context.Context, l *lane) {
	began := n.now()
	l.review = began.Add(n.config.Interval)
	var partners, lapsed []*path
	unreached := map[string]bool{}
	for address := range n.roster.after(l.rail, n.place()) {
		if len(partners) == n.config.Partners || ctx.Err() != nil {
			break
		}
		p := l.path(address)
		if (p == nil || !n.live(p)) && !n.identity.own[address] && n.passedOver(l, address) == nil {
			if n.now().Sub(began) > n.config.tick() || !l.greetings.AllowN(n.now(), 1) {
				l.review = n.now()
				maps.Copy(unreached, l.unreached)
				break
			}
			p = n.court(ctx, l, address, partners)
		}
		switch {
		case p == nil:
		case n.live(p):
			partners = append(partners, p)
			continue
		default:
			lapsed = append(lapsed, p)
		}
		if n.outages.has(address) {
			unreached[address] = true
		}
		l.review = sooner(l.review, later(n.outages[address].until, l.unsuited[address].until))
	}
	l.unreached = unreached
	n.settlePaths(l, partners, lapsed)
}

// court returns the path to a peer if it will do as a partner, or was one and
// is down. A latency probe tries it first, since only a session shows that the
// two share a partition, and an unsuited peer must not displace a partner.
func (n *Node) court(ctx context.Context, l *lane, address string, partners []*path) *path {
	seen, err := n.ask(ctx, l, address, "")
	switch {
	case l.path(address) != nil:
		return l.path(address)
	case measure.ReasonOf(err) == measure.Self:
		return nil
	case err != nil:
		n.record(ctx, l, &attempt{kind: measure.Latency, purpose: health.Scheduled, address: address, local: l.port, seen: seen, err: err})
		return nil
	case slices.ContainsFunc(partners, func(p *path) bool { return p.instance == seen.instance }):
		l.unsuited.add(address, measure.Errorf(measure.Self, "%s is a partner under another name", address), n.now(), n.config.Interval)
		return nil
	}
	p := &path{address: address, node: seen.node, instance: seen.instance, local: l.port}
	p.far.ID = seen.ID
	first := &attempt{kind: measure.Latency, purpose: health.Scheduled, address: address, path: p}
	n.call(ctx, l, first)
	if n.passedOver(l, address) != nil || first.err != nil && first.reason().Class() == measure.Yield && l.unsuited.has(address) {
		return nil
	}
	delete(l.unsuited, address)
	p.latency.due = n.nextSweep()
	if first.contended() {
		p.latency.due = n.retryTime(first)
	}
	if !l.bandwidth.attempted.IsZero() { // Else it waits for the first round.
		p.bandwidth.due = n.soon()
	}
	return p
}

// settlePaths installs the partners that were found. Former partners that are
// down stay in view as failing: for as long as nobody replaces them, and then
// one of them for as long as a result would last.
func (n *Node) settlePaths(l *lane, partners, lapsed []*path) {
	for _, p := range l.paths {
		twin := slices.ContainsFunc(partners, func(other *path) bool { return other == p || other.instance == p.instance })
		if len(partners) < n.config.Partners && n.live(p) && !twin {
			partners = append(partners, p)
		}
	}
	paths := partners
	for _, p := range lapsed {
		recent := n.now().Sub(p.answered) <= n.config.lifetime(measure.Bandwidth)
		if !slices.Contains(paths, p) && (len(paths) < n.config.Partners || len(paths) == n.config.Partners && recent) {
			paths = append(paths, p)
		}
	}
	l.paths = paths
	// The list may have changed, or a peer proved unsuited, during a greeting.
	l.keepPaths(func(p *path) bool {
		return n.roster.contains(p.address) && l.unsuited.holds(p.address, n.now()) == nil
	})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
