package racksim

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// What the peer API and the adapters are taken to need. Nothing has measured the last two.
const (
	dialTimeout = 4 * time.Second
	requestTime = 5 * time.Millisecond
	setupTime   = 30 * time.Millisecond
)

func sleep(ctx context.Context, d time.Duration) { mesh.SystemClock{}.Sleep(ctx, d) }

// duty is a responder's limit: a quarter of the time, after a first 10 s.
type duty struct{ paidUp time.Time }

func (c *Cluster) overdrawn(d *duty) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Until(d.paidUp) >= 40*time.Second {
		return &probe.Error{
			Reason: probe.RateLimited, Remote: true, Err: errors.New("it has had its quarter of the time"),
		}
	}
	return nil
}

func (c *Cluster) charge(d *duty, since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.paidUp.Before(since) {
		d.paidUp = since
	}
	d.paidUp = d.paidUp.Add(4 * time.Since(since))
}

func (c *Cluster) dial(ctx context.Context, address string, fromCommand bool) (*Machine, error) {
	sleep(ctx, requestTime)
	c.mu.Lock()
	to := c.byAddress[address]
	exporter := Stopped
	if to != nil {
		exporter = to.Exporter
	}
	if fromCommand && c.Partitioned {
		exporter = Silent
	}
	c.mu.Unlock()
	if exporter == Silent {
		sleep(ctx, dialTimeout)
	}
	switch {
	case ctx.Err() != nil:
		return nil, &probe.Error{Reason: probe.Canceled, Err: ctx.Err()}
	case exporter >= Stopped:
		return nil, probe.Errorf(probe.PeerDown, "no exporter answers")
	default:
		return to, nil
	}
}

// command implements survey.Exporters, as peer.Client and peer.Responder do together.
type command struct{ *Cluster }

func (c command) Inventory(ctx context.Context, address string, question peer.Question) (peer.Inventory, error) {
	to, err := c.dial(ctx, address, true)
	if err != nil {
		return peer.Inventory{}, err
	}
	inventory := to.Node.Inventory(ctx, question)
	c.mu.Lock()
	defer c.mu.Unlock()
	inventory.Instance += strings.Repeat("'", to.Restarts)
	for i := 0; question.Readings && i < len(inventory.Ports); i++ {
		inventory.Ports[i].Reading = to.Links[railOf(inventory.Ports[i].ID)].reading()
	}
	for rail, l := range to.Links {
		if l.Fault == Down {
			inventory.Ports = append(inventory.Ports, probe.InventoryPort{
				ID: PortID(rail), Rail: PortID(rail).Short(), Down: true, Spare: true,
			})
		}
	}
	return inventory, nil
}

func (c command) Order(ctx context.Context, address string, order peer.Order) (peer.OrderResult, error) {
	to, err := c.dial(ctx, address, true)
	if err == nil && !order.Sustained {
		err = c.overdrawn(&to.ordered)
	}
	if err != nil {
		return peer.OrderResult{}, err
	}
	limited, cancel := context.WithTimeout(context.Background(), order.Limit())
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.Partitioned {
			cancel()
		}
	})()
	began := time.Now()
	result := to.Node.CarryOut(limited, order)
	if !order.Sustained && result.Reason == "" {
		c.charge(&to.ordered, began)
	}
	return result, nil
}

// Hello implements mesh.Network.
func (m *Machine) Hello(ctx context.Context, address string, self peer.Hello) (peer.Hello, error) {
	to, err := m.cluster.dial(ctx, address, false)
	if err != nil {
		return peer.Hello{}, err
	}
	return to.Node.Hello(self), nil
}

// Route implements mesh.Network.
func (m *Machine) Route(context.Context, string, []engine.Port) engine.Port { return engine.Port{} }

// Measure implements mesh.Network.
func (m *Machine) Measure(
	ctx context.Context, address string, call peer.Call,
) (measurement peer.Measurement, err error) {
	session, err := m.converse(ctx, address, &call, &measurement)
	if outcome := call.Conclude(measurement, err); session != nil && outcome != nil {
		session.Outcome(*outcome)
	}
	return measurement, err
}

func (m *Machine) converse(
	ctx context.Context, address string, call *peer.Call, into *peer.Measurement,
) (peer.Session, error) {
	c := m.cluster
	to, err := c.dial(ctx, address, false)
	if err != nil {
		return nil, err
	}
	into.Peer = to.Node.Hello(call.From)
	limited := call.Kind == probe.Bandwidth && !call.Sustained
	if err := c.overdrawn(&to.answered); err != nil && limited {
		return nil, err
	}
	from := peer.End{ID: call.Port.ID, Rail: call.Port.Rail, Ceiling: call.Port.Ceiling}
	session, err := to.Node.Admit(peer.Visit{
		Caller:    call.From,
		From:      from,
		Kind:      call.Kind,
		Transport: probe.RDMA,
		Sustained: call.Sustained,
		BurstSize: call.BurstSize,
	})
	if err != nil {
		return nil, &probe.Error{Reason: probe.ReasonOf(err), Remote: true, Err: err}
	}
	port := session.Port()
	into.End = peer.End{ID: port.ID, Rail: port.Rail, Layer: port.Layer, Ceiling: port.Ceiling}
	into.Ceiling = probe.PathCeiling(call.Port.Ceiling, port.Ceiling)
	into.BurstSize = min(call.BurstSize, session.BurstSize())
	sleep(ctx, setupTime)
	began := time.Now()
	result, err := (&path{c, [2]*Machine{m, to}, railOf(port.ID), into.Ceiling}).measure(ctx, call, into.BurstSize)
	if limited && err == nil {
		c.charge(&to.answered, began)
	}
	if ctx.Err() != nil {
		session.End(0)
		return nil, &probe.Error{Reason: probe.Canceled, Err: ctx.Err()}
	}
	interference := session.End(result.Packets)
	if interference.Overlapped {
		return session, &probe.Error{
			Reason: probe.Overlapped, Remote: true, Err: errors.New("other traffic used the port during the probe"),
		}
	}
	into.Result = result
	into.Crowded = interference.Crowded
	return session, err
}
