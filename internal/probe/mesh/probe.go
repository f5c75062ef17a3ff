package mesh

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// probe makes one probe from this end, and records it.
func (p *prober) probe(ctx context.Context, wanted request) *attempt {
	a := &attempt{request: wanted, local: *p.port()}
	known := p.results.peerOf(a.address)
	a.lastName = known.node
	if known.instance != "" {
		a.local = known.local
	}
	a.burst = a.burst && !a.local.LatencyOnly
	a.err = p.contacts.outage(a.address).reasonAt(p.now())
	a.untried = a.err != nil
	if a.err == nil {
		a.local = p.route(ctx, a.address)
		a.err = p.askFirst(ctx, a)
	}
	if a.err == nil {
		a.err = p.measure(ctx, a, &known)
	}
	if ctx.Err() == nil {
		p.record(a)
	}
	return a
}

// route returns the local port by which a peer is reached.
func (p *prober) route(ctx context.Context, address string) engine.Port {
	if p.Transport == probe.RDMA {
		return *p.port()
	}
	if port := p.Network.Route(ctx, address, p.Host.Ports()); port.ID != (host.PortID{}) {
		return port
	}
	return p.Host.Carrier(netip.Addr{})
}

// askFirst checks that both ends would take a bandwidth probe. It runs before the host's one bandwidth
// session is claimed, so that a busy or slow peer does not keep other probes out.
func (p *prober) askFirst(ctx context.Context, a *attempt) (err error) {
	if a.kind == probe.Latency {
		return nil
	}
	if err := p.gate.AllowsBandwidth(&a.local); err != nil {
		return err
	}
	if a.peer.instance == "" {
		if a.peer, err = p.ask(ctx, a.address, ""); err != nil {
			return err
		}
	}
	return a.peer.refusal()
}

// measure claims the port, runs the session with the peer, releases the port, and fills in the attempt.
func (p *prober) measure(ctx context.Context, a *attempt, known *knownPeer) error {
	held, err := p.gate.Claim(&a.local, gate.Request{
		Kind: a.kind, Transport: p.Transport, Stalling: known.stalling, Burst: a.burst,
	})
	if err != nil {
		return err
	}
	call := peer.Call{From: p.contacts.hello(a.address, p.rail), Port: a.local, Kind: a.kind}
	call.From.Partner = a.partner
	call.From.Extra = a.purpose != probe.Scheduled
	call.From.Ports = []peer.Offer{p.offer(cmp.Or(a.peer.instance, known.instance), cmp.Or(a.peer.node, known.node))}
	if held.Burst {
		call.BurstSize = p.BurstSize
	}
	var here peer.Interference
	call.Conclude = func(m peer.Measurement, err error) *peer.Outcome {
		here = p.gate.Release(&held, m.Result.Packets)
		if here.Overlapped && err == nil {
			return &peer.Outcome{Reason: probe.Overlapped}
		}
		return &peer.Outcome{Result: m.Result, Reason: probe.ReasonOf(err), Crowded: here.Crowded, Starved: m.Starved}
	}

	m, err := p.Network.Measure(ctx, a.address, call)

	if ctx.Err() == nil {
		p.contacts.noteCall(a.address, m.Peer.Instance, err)
	}
	p.partners.dropIfUnsuited(a.address, err)
	a.peer, _ = statusOn(m.Peer, p.rail, held.Began())
	a.began = err == nil || m.End != peer.End{}
	a.far = m.End
	a.ceiling = m.Ceiling
	a.starved = m.Starved
	a.loaded = call.From.Ports[0].Loaded || a.peer.Loaded || p.gate.State(a.local.ID).Loaded()
	a.burstMade = m.BurstSize > 0
	a.crowded = here.Crowded || m.Crowded
	if a.burstMade && (err == nil || probe.ReasonOf(err) == probe.Overlapped) {
		p.gate.PayForBurst(a.local.ID, m.Result.Burst)
	}
	switch {
	case err != nil:
		return err
	case here.Overlapped:
		return probe.Errorf(probe.Overlapped, "other traffic overlapped the probe")
	case p.Transport == probe.RDMA && !sameLink(&a.local, p.port()):
		a.began = false
		return probe.Errorf(probe.Overlapped, "the link's rate changed during the probe")
	}
	a.setResult(m.Result)
	return nil
}

// record grades a finished attempt, in either role, and passes it to each part that keeps state.
func (p *prober) record(a *attempt) {
	a.judge(p.Transport, p.results.usualFor(a))
	a.relation = p.port().Switch.RelationTo(a.peer.Switch)
	a.reached = p.reach.has(a.address)
	a.around.mates = max(p.mates.count()-int(p.absentMates.Load()), 0)
	a.telling = blame.Tells(a.relation, a.around.mates)
	if a.began {
		p.learnOfPeer(a)
	}
	p.store(a)
	if a.burst && !a.contended() {
		burst := a.burstOf()
		burst.judge(p.Transport, p.results.usualFor(&burst))
		p.store(&burst)
		a.burstGrade = burst.grade
	}
	if a.kind == probe.Bandwidth && !a.answered && !a.skipped() {
		p.schedule.noteMeasured()
	}
	if a.kind == probe.Bandwidth && a.began && !a.answered && a.purpose != probe.Scheduled {
		p.schedule.payForRetest()
	}
}

// learnOfPeer notes which switch the peer is on, and whether the port can reach it.
func (p *prober) learnOfPeer(a *attempt) {
	if !a.answered && a.peer.Rail != "" {
		p.noteSwitch(a.address, a.relation)
		p.leaveIfTooManyCallers(a)
	}
	switch {
	case a.reached:
	case a.err == nil && (!a.answered || p.contacts.list().Contains(a.address)):
		if p.reach.noteReached(a.address) {
			p.partners.reviewNow()
		}
	case a.grade == probe.GradeUnreachable && a.kind == probe.Latency && !a.answered:
		reachedNobody := p.reach.reachesNobody()
		firstFailure := p.reach.noteStranger(a.address, p.port().Subnet, &a.peer, p.results.lastReached())
		if firstFailure && p.partners.has(a.address) {
			p.partners.reviewNow()
		}
		if !reachedNobody && p.reach.reachesNobody() {
			p.mates.askSoon()
		}
	}
}

// store adds an attempt to the journal and the results, and schedules the probes and diagnoses that it calls for.
func (p *prober) store(a *attempt) {
	if !a.answered {
		p.journal.note(a)
	}
	if a.grade.Bad() {
		a.around.search = p.reach.search()
		a.around.list = p.contacts.list()
		a.around.sharedTrouble = p.sharedTrouble.Load()
	}
	next := p.results.add(a)
	if next.remeasure {
		p.schedule.bringForward(a.address, probe.Bandwidth)
	}
	for i, when := range next.diagnoses {
		if !when.IsZero() {
			p.schedule.diagnoseAt(kinds[i], when)
		}
	}
}
