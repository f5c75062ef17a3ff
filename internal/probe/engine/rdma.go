package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

// Handshake is one step of setting up an RDMA probe:
//
//  1. The caller sends its site and queue pairs, and for latency its window.
//  2. The responder connects, and sends its site and queue pairs.
//  3. The caller connects and knocks: an empty write with immediate data.
//  4. The responder sends its window.
//
// So the responder knows when data can first move, and a dead path costs it none
// of its duty cycle.
type Handshake struct {
	Site   Site          `json:"site,omitzero"`
	Queues []verbs.Queue `json:"queues,omitempty"`
	Window verbs.Window  `json:"window,omitzero"`
}

// Control carries handshakes to and from the peer.
type Control interface {
	Send(Handshake) error
	Receive() (Handshake, error)
}

// hungAfter is how long a probe may take to give back what it took.
const hungAfter = 2 * time.Second

// Engine makes and answers RDMA probes. It is safe for concurrent use.
type Engine struct {
	addressing Addressing

	mutex    sync.Mutex
	adapters map[string]*adapter
}

// NewEngine returns an engine that loads libibverbs when it is first used.
func NewEngine(addressing Addressing) *Engine {
	return &Engine{addressing: addressing, adapters: map[string]*adapter{}}
}

// Call measures the path to a peer that is in Answer.
func (e *Engine) Call(ctx context.Context, port Port, spec Spec, control Control) (probe.Result, error) {
	var access verbs.Access
	if spec.Kind == probe.Latency {
		access = verbs.RemoteWrite
	}
	return e.run(ctx, port, spec, access, func(site Site, q *queues) (probe.Result, error) {
		if err := dial(site, q, spec, control); err != nil {
			return probe.Result{}, err
		}
		return q.measure(spec)
	})
}

func dial(site Site, q *queues, spec Spec, control Control) error {
	offer := Handshake{Site: site, Queues: q.connection.Queues()}
	if spec.Kind == probe.Latency {
		offer.Window = q.connection.Window()
	}
	if err := control.Send(offer); err != nil {
		return err
	}
	answer, err := control.Receive()
	if err != nil {
		return err
	}
	path, _, err := paths(site, answer.Site)
	if err != nil {
		return err
	}
	if err := q.connect(path, answer.Queues); err != nil {
		return err
	}
	if err := q.knock(); err != nil {
		return err
	}
	grant, err := control.Receive()
	q.remote = grant.Window
	return err
}

// Answer serves one Call until ctx ends, and then revokes the caller's access.
// It calls granted just before the caller gains that access.
func (e *Engine) Answer(ctx context.Context, port Port, spec Spec, control Control, granted func()) error {
	access := verbs.RemoteWrite | verbs.RemoteRead
	_, err := e.run(ctx, port, spec, access, func(site Site, q *queues) (probe.Result, error) {
		err := accept(site, q, control, granted)
		if err == nil && spec.Kind == probe.Latency {
			err = q.echo()
		}
		if err != nil && ctx.Err() == nil {
			return probe.Result{}, err
		}
		<-ctx.Done()
		return probe.Result{}, nil
	})
	return err
}

func accept(site Site, q *queues, control Control, granted func()) error {
	offer, err := control.Receive()
	if err != nil {
		return err
	}
	_, path, err := paths(offer.Site, site)
	if err != nil {
		return err
	}
	if err := q.connect(path, offer.Queues); err != nil {
		return err
	}
	q.remote = offer.Window
	q.patient = true
	if err := control.Send(Handshake{Site: site, Queues: q.connection.Queues()[:len(q.inFlight)]}); err != nil {
		return err
	}
	if err := q.awaitNotice(); err != nil {
		return err
	}
	granted()
	return control.Send(Handshake{Window: q.connection.Window()})
}

// run gives body fresh queue pairs, on a thread near the adapter. A verbs call
// cannot be interrupted, so when one hangs, run returns without it and the
// thread cleans up whenever the call does return.
func (e *Engine) run(
	ctx context.Context, port Port, spec Spec, access verbs.Access, body func(Site, *queues) (probe.Result, error),
) (probe.Result, error) {
	adapter := e.adapter(port.ID.Device)
	select {
	case adapter.users <- struct{}{}:
	default:
		return probe.Result{}, probe.Errorf(probe.InSession, "%s is in %d probes already", port.ID.Device, maxUsers)
	}
	var result probe.Result
	finished := make(chan error, 1)
	go func() {
		unpin := pin(port.Device.LocalCPUs)
		err := e.withQueues(ctx, adapter, port, spec, access, func(site Site, q *queues) (err error) {
			result, err = body(site, q)
			return err
		})
		unpin()
		<-adapter.users
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
	}
	select {
	case err := <-finished:
		return result, err
	case <-time.After(hungAfter):
		return probe.Result{}, probe.Errorf(probe.Resources, "a verbs call on %s does not return", port.ID.Device)
	}
}

func (e *Engine) adapter(name string) *adapter {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.adapters[name] == nil {
		e.adapters[name] = &adapter{name: name, users: make(chan struct{}, maxUsers)}
	}
	return e.adapters[name]
}

// withQueues holds the device, and all that it allocates there, only while body runs.
func (e *Engine) withQueues(
	ctx context.Context, adapter *adapter, port Port, spec Spec, access verbs.Access, body func(Site, *queues) error,
) error {
	config, size := connectionFor(spec, access)
	node := verbs.AnyNode
	if port.Device.NUMANode.OK {
		node = port.Device.NUMANode.Value
	}
	buffer, err := verbs.NewBuffer(size, node)
	if err != nil {
		return err
	}
	defer verbs.FreeBuffer(buffer) //nolint:errcheck // fails only for memory that is not a buffer
	device, err := adapter.open()
	if err != nil {
		return err
	}
	defer device.Close()
	site, err := locate(device, port.ID.Number, e.addressing)
	if err != nil {
		return fmt.Errorf("%s: %w", port.ID, err)
	}
	config.Port = port.ID.Number
	config.PKeyIndex = site.pkeyIndex
	config.Buffer = buffer
	connection, err := device.NewConnection(config)
	if err != nil {
		return allocationError(err)
	}
	err = body(site, newQueues(ctx, connection, spec))
	return errors.Join(err, connection.Close())
}

// connectionFor returns the queues that a probe needs, and the size of its buffer in bytes.
func connectionFor(spec Spec, access verbs.Access) (config verbs.Config, size int) {
	config = verbs.Config{Access: access, Queues: 1, Sends: latencyDepth, Receives: 2 * expected}
	switch {
	case spec.Kind == probe.Bandwidth:
		config.Access |= verbs.RelaxedOrdering
		config.Queues = cmp.Or(spec.Queues, BandwidthQueues)
		config.Sends = bandwidthDepth
		return config, spec.MessageSize
	case spec.BurstSize > os.Getpagesize():
		config.Access |= verbs.RelaxedOrdering
		return config, spec.BurstSize
	default:
		return config, os.Getpagesize()
	}
}
