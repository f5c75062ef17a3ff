package mesh

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// attempt is one probe from one end's point of view: what was wanted, then what
// came of it.
type attempt struct {
	kind    measure.Kind
	purpose health.Purpose
	// address is the peer's list entry. A caller may have none.
	address string
	// path is nil unless the peer is a partner that this node calls.
	path *path
	// near is true when the peer was chosen for being a list neighbor.
	near bool

	local probe.Port
	seen  sighting
	// began is true once the peer has named far, its end of the session.
	began   bool
	far     peer.End
	ceiling float64
	// loaded is true if a job had either end.
	loaded bool
	result measure.Result
	err    error
	limits health.Limits
	grade  health.Grade
}

func (a *attempt) reason() measure.Reason { return measure.ReasonOf(a.err) }

func (a *attempt) skipped() bool { return a.err != nil && a.reason().Skip() }

// contended reports whether the probe is worth trying again in a moment.
func (a *attempt) contended() bool {
	reason := a.reason()
	return reason == measure.InSession || reason == measure.RateLimited || reason == measure.Overlapped && a.kind == measure.Latency
}

// awaitsOwnHost reports whether it was this host that was in another session.
// That is its turn in the queue, not a skip.
func (a *attempt) awaitsOwnHost() bool {
	refusal, known := errors.AsType[*measure.Error](a.err)
	return known && refusal.Reason == measure.InSession && !refusal.Remote
}

// judge grades the attempt by the local port's limits.
func (a *attempt) judge(transport measure.Transport) {
	a.limits = a.local.Limits.OnPath(transport, a.local.Layer, a.ceiling)
	a.grade = a.limits.Grade(a.result, a.reason(), a.loaded)
}

// soon is when to try again an end that is in another session.
func (n *Node) soon() time.Time { return n.now().Add(n.between(shortestRetry, longestRetry)) }

// retryTime is when to repeat an attempt that was contended.
func (n *Node) retryTime(a *attempt) time.Time {
	if a.kind == measure.Latency && a.reason() != measure.RateLimited {
		return n.now().Add(n.between(longestLatencyRetry/2, longestLatencyRetry))
	}
	return n.soon()
}

// call makes an attempt from this end and records it.
func (n *Node) call(ctx context.Context, l *lane, a *attempt) {
	a.local = l.port
	if a.path != nil {
		a.local = a.path.local
	}
	if a.err = n.outages.holds(a.address, n.now()); a.err == nil {
		a.local = n.localPort(ctx, l, a.address)
		a.err = n.prepare(ctx, l, a)
	}
	if a.err == nil {
		a.err = n.measure(ctx, l, a)
	}
	n.record(ctx, l, a)
}

// localPort is the port by which a lane reaches a peer.
func (n *Node) localPort(ctx context.Context, l *lane, address string) (port probe.Port) {
	if n.config.Transport == measure.RDMA {
		return l.port
	}
	ports := n.ports
	n.unlocked(func() { port = n.config.Network.Route(ctx, address, ports) })
	if port.ID == (host.PortID{}) {
		return n.config.Host.Carrier(netip.Addr{})
	}
	return port
}

// prepare asks a peer whether it would take a bandwidth probe, before the host
// is locked: a peer that is slow to answer, or busy, then keeps no one else out.
func (n *Node) prepare(ctx context.Context, l *lane, a *attempt) (err error) {
	if a.kind == measure.Latency {
		return nil
	}
	if n.unlocked(func() { err = n.gate.allowsBandwidth(&a.local) }); err != nil {
		return err
	}
	if a.seen.instance == "" {
		if a.seen, err = n.ask(ctx, l, a.address, ""); err != nil {
			return err
		}
	}
	return a.seen.refusal()
}

func (n *Node) measure(ctx context.Context, l *lane, a *attempt) (err error) {
	var held claim
	wanted := wish{a.kind, n.config.Transport, a.path != nil && a.path.slot(a.kind).grade == health.GradeUnreachable}
	if n.unlocked(func() { held, err = n.gate.claim(&a.local, wanted) }); err != nil {
		return err
	}
	instance := a.seen.instance
	if instance == "" && a.path != nil {
		instance = a.path.instance
	}
	self := n.introduce(a.address, l.rail)
	self.Partner, self.Extra = a.path != nil, a.purpose != health.Scheduled
	self.Ports = []peer.Offer{n.offer(l, instance)}
	overlapped := false
	call := peer.Call{From: self, Port: a.local, Kind: a.kind, Conclude: func(m peer.Measurement, err error) *peer.Outcome {
		if overlapped = n.gate.release(&held, m.Result.Packets) && err == nil; overlapped {
			return &peer.Outcome{Reason: measure.Overlapped}
		}
		return &peer.Outcome{Result: m.Result, Reason: measure.ReasonOf(err)}
	}}
	var m peer.Measurement
	n.unlocked(func() { m, err = n.config.Network.Measure(ctx, a.address, call) })

	if m.Peer.Instance == n.config.Instance {
		n.foundSelf(a.address)
	}
	n.noteContact(ctx, a.address, err)
	n.noteUnsuited(l, a.address, err)
	a.seen, _ = sight(m.Peer, l.rail, held.start.at)
	a.began, a.far, a.ceiling = err == nil || m.End != peer.End{}, m.End, m.Ceiling
	a.loaded = self.Ports[0].Loaded || a.seen.Loaded || n.loaded(a.local.ID)
	switch {
	case overlapped:
		return measure.Errorf(measure.Overlapped, "other traffic overlapped the probe")
	case err == nil && n.config.Transport == measure.RDMA && !sameLink(&a.local, &l.port):
		a.began = false
		return measure.Errorf(measure.Overlapped, "the link's rate changed during the probe")
	case err == nil:
		a.result = m.Result
	}
	return err
}

// record takes in an attempt that this node started.
func (n *Node) record(ctx context.Context, l *lane, a *attempt) {
	if ctx.Err() != nil {
		return
	}
	now := n.now()
	a.judge(n.config.Transport)
	n.note(a, now)
	if a.path != nil {
		a.path.take(a, now)
	}
	if a.kind == measure.Bandwidth {
		l.round.take(a, now)
	}
	if a.loaded || forJob(a.reason()) {
		l.yielded = now
	}
	n.weigh(l, health.Started, a)
}
