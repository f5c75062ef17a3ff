package peer

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// Call describes one measurement.
type Call struct {
	From Hello
	Port engine.Port
	Kind probe.Kind
	// BurstSize, unless 0, asks for a burst at the end of a latency probe.
	BurstSize int
	// Duration, unless 0, replaces the client's. It and Sustained are those of probe.Spec.
	Duration  time.Duration
	Sustained bool
	// Conclude, unless nil, is called exactly once with what Measure is about to return. If it returns an
	// Outcome, that is sent to the peer, provided that the session is still open.
	Conclude func(Measurement, error) *Outcome
}

// Measurement is what a call found out. After an error, Result is zero and the other fields hold
// whatever the peer had said by then.
type Measurement struct {
	Peer   Hello
	End    End
	Result probe.Result
	// Ceiling is the lesser of both ends', in bytes per second. It is 0 when
	// neither is known, and on TCP.
	Ceiling float64
	// BurstSize is the size that the peer granted. Crowded is true if the peer saw other traffic that may
	// have slowed the burst.
	BurstSize int
	Crowded   bool
	// Starved is true if either exporter was kept off the CPU, so that a bad result says nothing of the path.
	Starved bool
}

// Measure probes the path to the exporter at a host:port address. Each error has a probe.Reason.
func (c *Client) Measure(ctx context.Context, address string, call Call) (m Measurement, err error) {
	concluded := call.Conclude == nil
	if c.Transport == probe.RDMA {
		err = engine.Usable(call.Port)
	}
	if err == nil {
		request := &proposal{
			Hello: call.From, From: endOf(call.Port), Transport: c.Transport,
			Spec: engine.Spec{
				Kind:        call.Kind,
				Duration:    cmp.Or(call.Duration, c.Duration),
				MessageSize: c.MessageSize,
				BurstSize:   call.BurstSize,
				Sustained:   call.Sustained,
			}.Capped(),
		}
		err = c.exchange(ctx, address, sessionPath, request, func(response *http.Response, session *channel) error {
			listening, err := c.converse(ctx, response, session, call, &m)
			if listening && !concluded && ctx.Err() == nil {
				concluded = true
				if outcome := call.Conclude(m, err); outcome != nil {
					_ = session.send(frame{Outcome: outcome}) // the measurement stands without it
				}
			}
			return err
		})
	}
	if !concluded {
		call.Conclude(m, err)
	}
	return m, err
}

// converse runs the caller's side of a session and fills in m. listening is true if the peer still waits
// for an Outcome.
func (c *Client) converse(
	ctx context.Context, response *http.Response, session *channel, call Call, m *Measurement,
) (listening bool, err error) {
	if response.StatusCode != http.StatusSwitchingProtocols {
		m.Peer, err = refusal(response)
		return false, err
	}
	first, err := session.receive()
	if err != nil {
		return false, err
	}
	if first.Hello == nil || first.Accept == nil || first.Accept.Spec.Kind != call.Kind {
		return false, probe.Errorf(probe.Protocol, "the peer did not accept the session that was asked for")
	}
	m.Peer = *first.Hello
	m.End = first.Accept.End
	if c.Transport == probe.RDMA {
		m.Ceiling = probe.PathCeiling(call.Port.Ceiling, m.End.Ceiling)
	}

	spec := first.Accept.Spec
	spec.BurstSize = min(spec.BurstSize, call.BurstSize)
	spec.Queues = c.Queues
	m.BurstSize = spec.BurstSize
	starved := watchCPU(spec.Kind)
	result, next, err := c.measure(ctx, session, call.Port, spec)
	m.Starved = starved()
	if next == nil {
		return false, err
	}
	ended, closeErr := finish(session, next, result.Packets)
	if closeErr != nil {
		return false, closeErr // a dead exporter also explains a dead path
	}
	m.Starved = m.Starved || ended.Starved
	switch objection := ended.err(); {
	case objection != nil && !outranks(err, objection):
		return true, objection
	case err != nil:
		return true, err
	}
	if err := result.Check(call.Kind, c.Transport, probe.PathCeiling(call.Port.Wire(), m.End.Wire)); err != nil {
		return true, err
	}
	m.Result = result
	m.Crowded = ended.Crowded
	return true, nil
}

// measure moves the probe's data. It also returns a function that reads the peer's next frame, or nil if
// no frame can follow.
func (c *Client) measure(
	ctx context.Context, session *channel, port engine.Port, spec engine.Spec,
) (probe.Result, func() (frame, error), error) {
	lease, cancel := context.WithTimeoutCause(ctx, spec.Lease(),
		probe.Errorf(probe.Unreachable, "the path is too slow to finish a probe in %s", spec.Lease()))
	defer cancel()
	if c.Transport == probe.TCP {
		result, err := engine.MeasureTCP(lease, session, spec)
		if err != nil {
			return result, nil, err
		}
		return result, session.receive, nil
	}
	session.allow(spec.Lease() + exchangeTimeout)
	control := session.watch(lease)
	result, err := c.Engine.Call(control.ctx, port, spec, control)
	return result, control.next, err
}

// finish tells the responder that the caller is done, and returns the responder's objection to the result, if any.
func finish(session *channel, next func() (frame, error), packets uint64) (*ending, error) {
	session.allow(exchangeTimeout)
	if err := session.send(frame{Done: &completion{Packets: packets}}); err != nil {
		return nil, err
	}
	last, err := next()
	if err != nil {
		return nil, err
	}
	if last.Ended == nil {
		return nil, probe.Errorf(probe.Protocol, "the peer did not end the session")
	}
	return last.Ended, nil
}

// outranks reports whether the caller's own error explains more than the
// responder's. A failure at the other end makes the path look dead from here.
func outranks(own, objection error) bool {
	switch probe.ReasonOf(own) {
	case "", probe.Canceled:
		return false
	case probe.Unreachable:
		return probe.ReasonOf(objection) == probe.Overlapped
	default:
		return probe.ReasonOf(objection).Class() != probe.Exporter
	}
}
