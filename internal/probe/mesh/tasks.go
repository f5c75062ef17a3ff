package mesh

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// watchHost is the task that follows the host's ports and jobs.
func (n *Node) watchHost(context.Context) time.Time {
	ports := n.followPorts()
	n.gate.LookForJobs()
	for i := range ports { // Over TCP any port may carry a route.
		n.gate.LookForTraffic(ports[i].ID)
	}
	for _, p := range n.probers() {
		if p.unusable() != nil { // The verbs library may have been installed since the last look.
			p.checkUsable()
		}
		loaded := n.gate.State(p.port().ID).Loaded()
		p.schedule.followLoad(loaded)
		if loaded {
			p.results.noteJob()
		}
	}
	return time.Time{}
}

// keepPartners is the task that finds the node's own entry in the peer list, and each port's mates and partners.
func (n *Node) keepPartners(ctx context.Context) (next time.Time) {
	for _, guess := range n.contacts.guesses() {
		if n.contacts.list().entry == "" && n.contacts.outage(guess).reasonAt(n.now()) == nil {
			_, _ = n.greet(ctx, guess, n.contacts.hello(guess, "")) // greet itself records whether this node answered.
		}
	}
	for _, p := range n.probers() {
		if p.unusable() != nil {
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

// probeLatency is the task that makes the scheduled latency probes.
func (n *Node) probeLatency(ctx context.Context) (next time.Time) {
	for _, p := range n.probers() {
		if p.schedule.beginLatencyRound() {
			p.noteIfUnusable(probe.Latency)
		}
		next = sooner(next, p.probeDuePaths(ctx, probe.Latency))
	}
	return next
}

// probeBandwidth is the task that makes the scheduled bandwidth probes, the retests that peers have
// asked for, and the diagnoses of every kind of probe.
func (n *Node) probeBandwidth(ctx context.Context) (next time.Time) {
	for _, p := range n.probers() {
		latencyOnly := p.port().LatencyOnly
		began, round := p.schedule.beginRound(latencyOnly)
		if began {
			p.reach.keepOnly(n.contacts.list().Contains)
		}
		if began && !latencyOnly && !p.noteIfUnusable(probe.Bandwidth) {
			p.results.beginRound()
			p.seekBandwidth()
		}
		next = sooner(sooner(next, round), p.probeDuePaths(ctx, probe.Bandwidth))
		p.honorInvitations(ctx)
		inRound := p.schedule.inRound()
		for _, kind := range kinds {
			if p.diagnosisIsDue(kind, inRound) && p.diagnose(ctx, kind) {
				n.diagnoseOtherPorts(p, kind)
			}
		}
		next = sooner(next, p.schedule.nextDiagnosis())
		if !inRound {
			p.results.endRound()
		}
	}
	return next
}

// diagnosisIsDue reports whether to diagnose the port now. A bandwidth diagnosis waits for the end of
// the round. At short intervals a round may never end, so a port with bad results waits for confirmDelay
// at most.
func (p *prober) diagnosisIsDue(kind probe.Kind, inRound bool) bool {
	if kind == probe.Bandwidth && inRound {
		return p.results.suspectsBandwidth() && p.schedule.takeDiagnosis(kind, p.confirmDelay())
	}
	return p.schedule.takeDiagnosis(kind, 0)
}

// diagnoseOtherPorts checks the bandwidth of the host's other ports at once. A host that is slow on
// every port then has them all blamed together, which makes one alert.
func (n *Node) diagnoseOtherPorts(faulty *prober, kind probe.Kind) {
	for _, p := range n.probers() {
		if p != faulty && kind == probe.Bandwidth && p.unusable() == nil {
			p.seekBandwidth()
		}
	}
}

// seekBandwidth has the port diagnosed until a bandwidth probe that it starts, with any peer, gives a verdict.
func (p *prober) seekBandwidth() {
	p.results.wantBandwidth()
	p.schedule.diagnoseAt(probe.Bandwidth, p.now())
}

// noteIfUnusable reports whether the port cannot be probed at all, and if so records a probe that gave no result.
func (p *prober) noteIfUnusable(kind probe.Kind) bool {
	err := p.unusable()
	if err != nil && p.contacts.list().Len() > 0 {
		p.record(&attempt{request: request{kind: kind, purpose: probe.Scheduled}, local: *p.port(), err: err})
	}
	return err != nil
}

// probeDuePaths probes the port's paths that are due, and returns when the next one is due.
func (p *prober) probeDuePaths(ctx context.Context, kind probe.Kind) time.Time {
	requests, next := p.schedule.dueProbes(kind)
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

// stillWanted reports whether a probe that was due should still be made, now that the probes before it have run.
func (p *prober) stillWanted(wanted *request) bool {
	known := p.results.peerOf(wanted.address)
	switch {
	case !p.partners.has(wanted.address) || wanted.kind == probe.Bandwidth && known.local.LatencyOnly:
		return false
	case wanted.purpose == probe.Retest: // A diagnosis may have made the retest meanwhile.
		return known.wantsRetest && p.schedule.mayRetest(wanted.kind, 0)
	default:
		return true
	}
}
