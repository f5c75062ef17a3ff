package probing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// A peer that is in another session, or whose port was briefly in use, is asked
// again for this long.
const (
	retries    = 20
	retryPause = 500 * time.Millisecond
)

// PeerChecker measures every path to one peer, now.
type PeerChecker struct {
	Client  *peer.Client
	Address string
}

// Check calls progress with a line that says what it is doing.
func (c *PeerChecker) Check(ctx context.Context, m *machine.Machine, progress func(string)) (*probe.PeerCheck, error) {
	if m.Replay && c.Client.Transport == probe.RDMA {
		return nil, errors.New("the devices of a snapshot cannot be probed: use --probe.transport=tcp")
	}
	if _, err := m.Refresh(ctx); err != nil {
		return nil, err
	}
	self := peer.Hello{Node: m.Node()}
	other, err := c.Client.Hello(ctx, c.Address, self)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Address, err)
	}
	ports := c.ports(ctx, m)
	if len(ports) == 0 {
		return nil, errors.New("this host has no active RDMA port that may be probed; see ib_exporter check")
	}
	check := &probe.PeerCheck{Node: self.Node, Peer: other.Node, Address: c.Address, Transport: c.Client.Transport}
	for i, port := range ports {
		progress(fmt.Sprintf("[%d/%d] Measuring from %s", i+1, len(ports), cmp.Or(port.ID.String(), "this host")))
		path := c.checkPath(ctx, self, port)
		path.Side = m.Latest().Verdict.IsSide(port.ID)
		check.Paths = append(check.Paths, path)
	}
	return check, ctx.Err()
}

func (c *PeerChecker) ports(ctx context.Context, m *machine.Machine) []engine.Port {
	ports := localHost{Machine: m}.Ports()
	if c.Client.Transport == probe.RDMA {
		return ports
	}
	if m.Replay {
		ports = nil
	}
	carrier := c.Client.Route(ctx, c.Address, ports)
	if carrier.ID.Device == "" {
		carrier.Limits = m.Latest().Verdict.HostLimits
	}
	return []engine.Port{carrier}
}

func (c *PeerChecker) checkPath(ctx context.Context, self peer.Hello, port engine.Port) probe.PathCheck {
	m, err := peer.MeasurePath(func(kind probe.Kind) (peer.Measurement, error) {
		return c.call(ctx, peer.Call{From: self, Port: port, Kind: kind})
	})
	var usual float64
	for _, offer := range m.Peer.Ports {
		if offer.ID == m.End.ID {
			usual = offer.ShownAt(m.Ceiling).Bandwidth
		}
	}
	caveats := port.Caveats.With(m.End.Caveats)
	expected := cmp.Or(caveats.Expected(m.Ceiling, usual), caveats.Assured(m.Ceiling))
	path := probe.PathCheck{
		Port:     port.ID,
		PeerPort: m.End.ID,
		Ceiling:  m.Ceiling,
		Limits:   port.Limits.OnPath(c.Client.Transport, port.Layer, expected),
		Result:   m.Result,
	}
	if err != nil {
		path.Reason = probe.ReasonOf(err)
		path.Error = err.Error()
	}
	return path
}

func (c *PeerChecker) call(ctx context.Context, call peer.Call) (peer.Measurement, error) {
	if call.Kind == probe.Bandwidth && call.Port.LatencyOnly {
		return peer.Measurement{}, probe.Errorf(probe.Disabled, "the config allows this port only latency probes")
	}
	for tries := 0; ; tries++ {
		measurement, err := c.Client.Measure(ctx, c.Address, call)
		reason := probe.ReasonOf(err)
		contended := reason == probe.InSession || reason == probe.Overlapped
		if !contended || tries == retries {
			return measurement, err
		}
		select {
		case <-ctx.Done():
			return measurement, err
		case <-time.After(retryPause):
		}
	}
}
