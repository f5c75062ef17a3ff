package mesh

import (
	"context"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Inventory implements peer.OrderTaker. It lists the ports that may be probed, without readings.
func (n *Node) Inventory(_ context.Context, question peer.Question) peer.Inventory {
	n.followPorts()
	n.gate.LookForJobs()
	list := n.contacts.list()
	self := n.contacts.hello("", "")
	inventory := peer.Inventory{
		Node: self.Node, Instance: self.Instance, Entry: self.Entry, Transport: n.Transport, List: list.Digest(),
		AllowsBurnIn: n.AllowBurnIn, InBurnIn: n.gate.InBurnIn(),
	}
	for _, entry := range question.Entries {
		inventory.Listed = append(inventory.Listed, list.Contains(entry))
	}
	for _, p := range n.probers() {
		inventory.Ports = append(inventory.Ports, p.inventory(n.proberOn(p.rail) == p))
	}
	return inventory
}

func (p *prober) inventory(answers bool) probe.InventoryPort {
	port := p.port()
	listed := probe.InventoryPort{
		ID:          port.ID,
		Rail:        p.rail,
		Layer:       port.Layer,
		Switch:      port.Switch,
		Limits:      port.Limits,
		LatencyOnly: port.LatencyOnly,
		CallsOnly:   !answers,
	}
	if p.Transport == probe.RDMA {
		listed.Ceiling = port.Ceiling
		listed.Caveats = port.Caveats
	}
	obstacle := p.unusable()
	if obstacle == nil {
		obstacle = p.gate.JobOn(port.ID)
	}
	listed.Declines = probe.ReasonOf(obstacle)
	listed.Obstacle = errorText(obstacle)
	return listed
}

// CarryOut implements peer.OrderTaker. Neither end records an ordered probe: its
// command retests what is bad, and the mesh blames by its own probes alone.
func (n *Node) CarryOut(ctx context.Context, order peer.Order) (result peer.OrderResult) {
	if err := n.carryOut(ctx, order, &result); err != nil {
		result.Fail(err)
	}
	return result
}

func (n *Node) carryOut(ctx context.Context, order peer.Order, result *peer.OrderResult) error {
	if !n.contacts.list().Contains(order.Peer) {
		return probe.Errorf(probe.NoAddress, "%s is not in the peer list of %s", order.Peer, n.Name)
	}
	probers := n.probers()
	i := slices.IndexFunc(probers, func(p *prober) bool { return p.rail == tcpRail || p.port().ID == order.Port })
	if i < 0 {
		return probe.Errorf(probe.NoRail, "%s of %s is not active", order.Port, n.Name)
	}
	if err := probers[i].unusable(); err != nil {
		return err
	}
	o := ordered{prober: probers[i], order: order, local: probers[i].route(ctx, order.Peer), into: result}
	if order.Sustained {
		return o.measureSlice(ctx)
	}
	return o.measureBoth(ctx)
}

// ordered is an order that is being carried out.
type ordered struct {
	*prober
	order peer.Order
	local engine.Port
	into  *peer.OrderResult
}

// measureBoth measures latency and then bandwidth. It gives the latency alone if either end's config
// forbids bandwidth probes.
func (o *ordered) measureBoth(ctx context.Context) error {
	if err := o.gate.JobOn(o.local.ID); err != nil {
		return err
	}
	m, err := peer.MeasurePath(func(kind probe.Kind) (peer.Measurement, error) { return o.call(ctx, kind) })
	o.into.Result = m.Result
	latencyAlone := probe.ReasonOf(err) == probe.Disabled && m.Result != probe.Result{}
	if !latencyAlone {
		return err
	}
	if status, _ := statusOn(m.Peer, o.rail, o.now()); status.Loaded {
		return gate.Declined(probe.Busy, true)
	}
	return nil
}

// measureSlice makes one session of a burn-in.
func (o *ordered) measureSlice(ctx context.Context) error {
	m, err := o.call(ctx, probe.Bandwidth)
	o.into.Result.Write.BytesPerSecond = m.Result.Write.BytesPerSecond
	o.into.Result.Read.BytesPerSecond = m.Result.Read.BytesPerSecond
	return err
}

// call runs one session. It sends the peer no outcome, so that the peer records nothing.
func (o *ordered) call(ctx context.Context, kind probe.Kind) (peer.Measurement, error) {
	held, err := o.gate.Claim(&o.local, gate.Request{Kind: kind, Transport: o.Transport, Sustained: o.order.Sustained})
	if err != nil {
		return peer.Measurement{}, err
	}
	call := peer.Call{
		From:      o.contacts.hello(o.order.Peer, o.rail),
		Port:      o.local,
		Kind:      kind,
		Duration:  o.order.Duration,
		Sustained: o.order.Sustained,
	}
	var here peer.Interference
	call.Conclude = func(m peer.Measurement, _ error) *peer.Outcome {
		here = o.gate.Release(&held, m.Result.Packets)
		return nil
	}
	m, err := o.Network.Measure(ctx, o.order.Peer, call)
	if m.Peer.Instance != "" {
		o.into.Node = m.Peer.Node
		o.into.Instance = m.Peer.Instance
	}
	if m.End != (peer.End{}) {
		o.into.End = m.End
	}
	if err == nil && here.Overlapped {
		err = probe.Errorf(probe.Overlapped, "other traffic overlapped the probe")
	}
	return m, err
}
