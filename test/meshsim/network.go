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

const dialTimeout = 4 * time.Second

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
	session, err := responder.Admit(peer.Visit{Caller: call.From, From: endOf(call.Port), Kind: call.Kind, Transport: measure.RDMA, BurstSize: call.BurstSize})
	if err != nil {
		return nil, &measure.Error{Reason: measure.ReasonOf(err), Remote: true, Err: err}
	}
	into.End = endOf(session.Port())
	into.Ceiling = health.PathCeiling(call.Port.Ceiling, into.End.Ceiling)
	into.BurstSize = min(call.BurstSize, session.BurstSize())
	result, err := m.transfer(ctx, to, call, into)
	if gone := exited(ctx, to, responder); gone != nil {
		session.End(0)
		return nil, gone
	}
	interference := session.End(result.Packets)
	if interference.Overlapped {
		return session, measure.Errorf(measure.Overlapped, "other traffic used the port during the probe")
	}
	into.Result, into.Crowded = result, interference.Crowded
	return session, err
}

func exited(ctx context.Context, to *Machine, responder *mesh.Node) error {
	if ctx.Err() != nil || to.Node != responder {
		return measure.Errorf(measure.PeerDown, "the connection was reset")
	}
	return nil
}

func endOf(port probe.Port) peer.End {
	return peer.End{ID: port.ID, Rail: port.Rail, Layer: port.Layer, Rate: port.Rate, Ceiling: port.Ceiling}
}
