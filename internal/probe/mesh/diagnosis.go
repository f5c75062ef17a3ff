package mesh

import (
	"context"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

const (
	// A diagnosis stops asking further peers once enoughLikely of them are likely to become witnesses, or
	// once enoughFaulty of them have turned out to be in trouble themselves.
	enoughLikely = 3
	enoughFaulty = 6
	// While the evidence is inconclusive, passes follow each other quickly until quickPasses times
	// confirmDelay after the first bad result with a peer. After that there is one pass a round.
	quickPasses = 6
)

// diagnosis is one pass at finding out whether a port is at fault. It retests the port with one peer
// after another, and stops at the first good result. The bad results stay in the port's results, so the
// next pass continues where this one stopped.
type diagnosis struct {
	*prober
	blame.Evidence
	list listing
	// underLoad is true if the diagnosis may go on during jobs. That holds for bursts, and for latency
	// probes that pass no data.
	underLoad bool
	// cleared is true once a result has been good.
	cleared bool
	// unfinished is true if a retest was postponed or a peer was invited, so that another pass should follow soon.
	unfinished bool
}

// diagnose makes one pass in each role that needs it. It reports whether the port now has bad results
// with more than one peer for the first time.
func (p *prober) diagnose(ctx context.Context, kind probe.Kind) (suspected bool) {
	p.checkIntermittent(kind)
	for _, role := range [...]probe.Role{probe.Started, probe.Answered} {
		pending, dead := p.results.roleToDiagnose(kind)
		if pending != role {
			continue
		}
		port := p.port()
		d := &diagnosis{
			prober: p, list: p.contacts.list(), underLoad: kind == probe.Burst || kind == probe.Latency && dead,
		}
		d.Evidence = blame.Evidence{
			Port: port.ID, Link: probedLink(port), Role: role, Probes: kind, TCP: p.Transport == probe.TCP,
			Interval: p.Interval, SwitchHosts: p.SwitchHosts,
		}
		if p.gate.State(port.ID).Loaded() && !d.underLoad || port.LatencyOnly && kind != probe.Latency {
			p.schedule.diagnoseAt(kind, p.now().Add(p.confirmDelay()))
			return false
		}
		var next time.Time
		next, suspected = d.run(ctx)
		if !next.IsZero() {
			p.schedule.diagnoseAt(kind, next)
		}
	}
	return suspected
}

// run makes the pass and returns when the next one is due, or zero if the port was cleared.
func (d *diagnosis) run(ctx context.Context) (next time.Time, suspected bool) {
	d.results.fillEvidence(&d.Evidence)
	d.retestWithPeers(ctx)
	if d.cleared {
		return time.Time{}, false
	}
	d.Search = d.reach.search()
	conclusion, suspected := d.results.conclude(&d.Evidence)
	next = d.now().Add(d.Interval)
	recent := func(h *blame.PeerHistory) bool { return d.now().Sub(h.First) < quickPasses*d.confirmDelay() }
	switch {
	case conclusion == blame.PortAtFault:
	case conclusion == blame.TooSoon:
		next = later(sooner(d.EarliestBlame(), d.nextSpellCheck()), d.now().Add(d.delay()))
	case d.unfinished, conclusion == blame.Inconclusive && slices.ContainsFunc(d.Histories, recent):
		next = d.now().Add(d.delay())
	}
	return next, suspected
}

// nextSpellCheck is when a port that may only be congested must be probed again, to show that it has
// stayed slow without a pause. It is zero for any other port.
func (d *diagnosis) nextSpellCheck() time.Time {
	if !d.MayBeCongestion() || due(d.EarliestBlame(), d.results.lastBad(d.Probes, d.Role)) {
		return time.Time{}
	}
	return d.results.lastBad(d.Probes, d.Role).Add(blame.LongestPause(d.Interval) * 2 / 3)
}

// delay is the time between passes. Noise seldom stops all data, so that is confirmed sooner.
func (d *diagnosis) delay() time.Duration {
	if d.Probes == probe.Latency && d.underLoad {
		return d.confirmDelay() / 2
	}
	return d.confirmDelay()
}

// checkIntermittent blames the port if its tally has found a fault that comes and goes.
func (p *prober) checkIntermittent(kind probe.Kind) {
	blame, found := p.results.takeIntermittent(kind)
	if !found {
		return
	}
	port := p.port()
	blame.Port = port.ID
	blame.Link = probedLink(port)
	blame.TCP = p.Transport == probe.TCP
	blame.SwitchInDoubt = p.mates.count() == 0
	if !blame.SwitchInDoubt {
		blame.Mates = blame.Witnesses
	}
	p.results.storeBlame(blame)
}
