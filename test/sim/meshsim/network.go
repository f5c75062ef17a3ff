package meshsim

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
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
	return nil, probe.Errorf(probe.PeerDown, "no exporter answers")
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
func (m *Machine) Route(context.Context, string, []engine.Port) engine.Port { return engine.Port{} }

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
	session, err := responder.Admit(peer.Visit{Caller: call.From, From: endOf(call.Port), Kind: call.Kind, Transport: probe.RDMA, BurstSize: call.BurstSize})
	if err != nil {
		return nil, &probe.Error{Reason: probe.ReasonOf(err), Remote: true, Err: err}
	}
	into.End = endOf(session.Port())
	into.Ceiling = probe.PathCeiling(call.Port.Ceiling, into.End.Ceiling)
	into.BurstSize = min(call.BurstSize, session.BurstSize())
	result, err := m.transfer(ctx, to, call, into)
	if gone := exited(ctx, to, responder); gone != nil {
		session.End(0)
		return nil, gone
	}
	interference := session.End(result.Packets)
	if interference.Overlapped {
		return session, probe.Errorf(probe.Overlapped, "other traffic used the port during the probe")
	}
	into.Result, into.Crowded = result, interference.Crowded
	return session, err
}

func exited(ctx context.Context, to *Machine, responder *mesh.Node) error {
	if ctx.Err() != nil || to.Node != responder {
		return probe.Errorf(probe.PeerDown, "the connection was reset")
	}
	return nil
}

func endOf(port engine.Port) peer.End {
	return peer.End{ID: port.ID, Rail: port.Rail, Layer: port.Layer, Rate: port.Rate, Ceiling: port.Ceiling, Caveats: port.Caveats}
}
