package meshsim

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const (
	// bandwidthSession is two operations of 100 ms, each with a quarter more to warm up.
	bandwidthSession = 250 * time.Millisecond
	// latencySession is 1,000 round trips of each operation. It is accounted for
	// but by default takes no virtual time.
	latencySession = iterations * (2*writeLatency + readLatency)
	dialTimeout    = 4 * time.Second
)

// dial returns the machine whose exporter answers at an address.
func (m *Machine) dial(ctx context.Context, address string) (*Machine, error) {
	to := m.cluster.byAddress[address]
	if to != nil && to.Node != nil && ctx.Err() == nil {
		return to, nil
	}
	if to != nil && to.Silent {
		m.cluster.sleep(ctx, dialTimeout)
	}
	return nil, measure.Errorf(measure.PeerDown, "no exporter answers")
}

// Hello implements mesh.Network.
func (m *Machine) Hello(ctx context.Context, address string, self peer.Hello) (peer.Hello, error) {
	m.cluster.Hellos++
	to, err := m.dial(ctx, address)
	if err != nil {
		return peer.Hello{}, err
	}
	return to.Node.Hello(self), nil
}

// Route implements mesh.Network.
func (m *Machine) Route(context.Context, string, []probe.Port) probe.Port { return probe.Port{} }

// Measure implements mesh.Network, calling both ends in the order that
// peer.Client and peer.Responder do.
func (m *Machine) Measure(ctx context.Context, address string, call peer.Call) (peer.Measurement, error) {
	var measurement peer.Measurement
	session, err := m.converse(ctx, address, &call, &measurement)
	if outcome := call.Conclude(measurement, err); session != nil {
		session.Outcome(*outcome)
	}
	return measurement, err
}

// converse returns the responder's session if that awaits an outcome.
func (m *Machine) converse(ctx context.Context, address string, call *peer.Call, into *peer.Measurement) (peer.Session, error) {
	to, err := m.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	responder := to.Node
	into.Peer = responder.Hello(call.From)
	session, err := responder.Admit(peer.Visit{Caller: call.From, From: endOf(call.Port), Kind: call.Kind, Transport: measure.RDMA})
	if err != nil {
		return nil, &measure.Error{Reason: measure.ReasonOf(err), Remote: true, Err: err}
	}
	into.End = endOf(session.Port())
	into.Ceiling = health.PathCeiling(call.Port.Ceiling, into.End.Ceiling)
	result, err := m.transfer(ctx, to, RailOf(call.Port.ID), call.Kind, into.Ceiling)
	if gone := exited(ctx, to, responder); gone != nil {
		session.End(0)
		return nil, gone
	}
	if session.End(result.Packets) {
		return session, measure.Errorf(measure.Overlapped, "other traffic used the port during the probe")
	}
	into.Result = result
	return session, err
}

func exited(ctx context.Context, to *Machine, responder *mesh.Node) error {
	if ctx.Err() != nil || to.Node != responder {
		return measure.Errorf(measure.PeerDown, "the connection was reset")
	}
	return nil
}

// transfer moves the probe's data, or fails to.
func (m *Machine) transfer(ctx context.Context, to *Machine, rail int, kind measure.Kind, ceiling float64) (measure.Result, error) {
	c, ends := m.cluster, [...]*Machine{m, to}
	if m.Links[rail].Partition != to.Links[rail].Partition {
		return measure.Result{}, measure.Errorf(measure.NoPartition, "the ports share no partition")
	}
	path := c.conditionOf(m, to, rail)
	switch {
	case kind == measure.Bandwidth:
		m.stream(ctx, ends, rail, path.dead)
	case path.dead:
		c.sleep(ctx, probe.StallTimeout)
	case c.LatencyTakes > 0:
		c.sleep(ctx, c.LatencyTakes)
	}
	if path.dead {
		return measure.Result{}, measure.Errorf(measure.Unreachable, "nothing arrived")
	}
	if m.congested() || to.congested() {
		path.half, path.laggy = true, true
	}
	result := c.measure(kind, path, ceiling)
	for _, end := range ends {
		end.carryProbe(rail, result.Packets)
		if kind == measure.Latency {
			end.Links[rail].Pinged += latencySession
		}
	}
	return result, nil
}

// stream takes the time of a bandwidth probe. One that stalls holds both hosts
// for longer, with their ports silent.
func (m *Machine) stream(ctx context.Context, ends [2]*Machine, rail int, stalls bool) {
	for _, end := range ends {
		end.Links[rail].Streamed += bandwidthSession
		if end.InJob() {
			end.Intrusions++
		}
		if end.streaming++; end.streaming > 1 {
			end.Collisions++
		}
	}
	if stalls {
		m.cluster.sleep(ctx, probe.StallTimeout)
	} else {
		m.cluster.sleep(ctx, bandwidthSession)
	}
	for _, end := range ends {
		end.streaming--
	}
}

func endOf(port probe.Port) peer.End {
	return peer.End{ID: port.ID, Rail: port.Rail, Layer: port.Layer, Rate: port.Rate, Ceiling: port.Ceiling}
}
