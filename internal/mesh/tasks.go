package mesh

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// watchHost follows the host's ports and jobs.
func (n *Node) watchHost(context.Context) time.Time {
	ports := n.followPorts()
	n.gate.lookForJobs()
	for i := range ports { // Over TCP any port may carry a route.
		n.gate.lookForTraffic(ports[i].ID)
	}
	for _, p := range n.probers() {
		loaded := n.gate.state(p.port().ID).loaded()
		if p.schedule.followLoad(loaded); loaded {
			p.results.yield()
		}
	}
	return time.Time{}
}

// keepPartners finds the node in its list, and each port its mates and partners.
func (n *Node) keepPartners(ctx context.Context) (next time.Time) {
	for _, guess := range n.contacts.guesses() {
		if n.contacts.list().entry == "" && n.contacts.outage(guess).holds(n.now()) == nil {
			_, _ = n.greet(ctx, guess, n.contacts.hello(guess, "")) // The contacts have taken in who answered.
		}
	}
	for _, p := range n.probers() {
		if p.unusable != nil {
			continue
		}
		if asks := p.findMates(ctx); asks.After(n.now()) {
			next = sooner(next, asks)
		}
		if list := n.contacts.list(); p.partners.beginReview(list.version) {
			p.choosePartners(ctx, list)
			n.contacts.forget()
		}
	}
	return next
}

// probeLatency gives each path that is due its latency probe.
func (n *Node) probeLatency(ctx context.Context) (next time.Time) {
	for _, p := range n.probers() {
		if p.schedule.beginSweep() {
			p.noteIfUnusable(measure.Latency)
		}
		next = sooner(next, p.takeTurns(ctx, measure.Latency))
	}
	return next
}

// probeBandwidth runs the rounds, and the inquiries of every kind.
func (n *Node) probeBandwidth(ctx context.Context) (next time.Time) {
	for _, p := range n.probers() {
		began, round := p.schedule.beginRound(p.port().LatencyOnly)
		if began && !p.noteIfUnusable(measure.Bandwidth) {
			p.results.beginRound()
			p.suspect(measure.Bandwidth)
			p.reach.keep(n.contacts.list().contains)
			n.introducer.forget()
		}
		next = sooner(sooner(next, round), p.takeTurns(ctx, measure.Bandwidth))
		p.honorInvitations(ctx)
		inRound := p.schedule.inRound()
		for _, kind := range kinds {
			if p.inquiryIsDue(kind, inRound) && p.inquire(ctx, kind) {
				n.suspectOtherPorts(p, kind)
			}
		}
		if !inRound {
			p.results.endRound()
		}
	}
	return next
}

// inquiryIsDue lets the partners have their turns first, though at short intervals one may always be waiting.
func (p *prober) inquiryIsDue(kind measure.Kind, inRound bool) bool {
	if kind == measure.Bandwidth && inRound {
		return p.results.accused(kind) && p.schedule.takeInquiry(kind, p.confirmDelay())
	}
	return p.schedule.takeInquiry(kind, 0)
}

// suspectOtherPorts has a host that is slow on every port show that at once, and so be one alert.
func (n *Node) suspectOtherPorts(faulty *prober, kind measure.Kind) {
	for _, p := range n.probers() {
		if p != faulty && kind == measure.Bandwidth && p.unusable == nil {
			p.suspect(kind)
		}
	}
}

// suspect has the port prove itself, with anyone.
func (p *prober) suspect(kind measure.Kind) {
	p.results.doubt(kind)
	p.schedule.inquireAt(kind, p.now())
}

// noteIfUnusable counts a turn of a port that cannot be probed at all.
func (p *prober) noteIfUnusable(kind measure.Kind) bool {
	if p.unusable != nil && len(p.contacts.list().entries) > 0 {
		p.record(&attempt{request: request{kind: kind, purpose: health.Scheduled}, local: *p.port(), err: p.unusable})
	}
	return p.unusable != nil
}

// takeTurns probes the port's paths that are due, and returns when the next is.
func (p *prober) takeTurns(ctx context.Context, kind measure.Kind) time.Time {
	requests, next := p.schedule.take(kind)
	for _, wanted := range requests {
		if ctx.Err() != nil {
			break
		}
		a := &attempt{request: wanted}
		if p.stillWanted(&wanted) {
			a = p.probe(ctx, wanted)
		}
		next = sooner(next, p.schedule.done(a))
	}
	return next
}

func (p *prober) stillWanted(wanted *request) bool {
	known := p.results.peerOf(wanted.address)
	switch {
	case !p.partners.has(wanted.address) || wanted.kind == measure.Bandwidth && known.local.LatencyOnly:
		return false
	case wanted.purpose == health.Retest: // An inquiry may have made it meanwhile.
		return known.wantsRetest && p.schedule.mayRetest(wanted.kind, 0)
	default:
		return true
	}
}
