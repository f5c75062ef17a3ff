package physical

import (
	"context"
	"errors"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

const (
	waitInterval = 10 * time.Second
	// waitLifetime is how long the last count is served while the counter cannot be read again.
	waitLifetime = time.Minute
)

// TransmitWait reads port_xmit_wait at 64 bits, since sysfs's 32 stick at their
// maximum after seconds of congestion. It is a monitor.Source for the exporter.
type TransmitWait struct {
	access Access
	poller *watch.Poller[host.PortID, waitTarget, waitState]
}

type waitTarget struct {
	port   host.PortID
	active bool
}

// Askable holds for an active port, since the query goes to its LID.
func (t waitTarget) Askable() bool { return t.active }

type waitState struct {
	ticks uint64
	// read is zero until the wide counter has been read.
	read time.Time
	// failed is true after a query has failed, and lacking once the port is known not to give the wide counter.
	failed, lacking bool
}

// NewTransmitWait asks nothing until Run is called.
func NewTransmitWait(access Access) *TransmitWait {
	s := &TransmitWait{access: access}
	s.poller = watch.NewPoller[host.PortID](watch.Job[waitTarget, waitState]{
		Interval:   waitInterval,
		FirstRest:  waitInterval,
		LeastPause: waitInterval,
		Restart:    func(before waitState, _ bool) waitState { return before }, // The counter outlives a training.
		Ask:        s.ask,
	})
	return s
}

// Run keeps the counts current until ctx ends.
func (s *TransmitWait) Run(ctx context.Context) error { return s.poller.Run(ctx) }

// Once does nothing: one reading of a counter tells a command nothing.
func (*TransmitWait) Once(context.Context) error { return nil }

// AddTo lists the ports whose 32-bit counter in sysfs must not be served. A change between the two
// widths would look like a burst of congestion. So an active port is listed until it is known to
// lack the 64-bit counter, and always once that counter has been read.
func (s *TransmitWait) AddTo(e *monitor.Evidence) {
	outward := e.Outward()
	targets := map[host.PortID]waitTarget{}
	var inOrder []host.PortID
	for device, port := range outward.Ports() {
		if port.Layer == link.InfiniBand && ownsCable(outward, device, port) {
			targets[port.ID] = waitTarget{port: port.ID, active: port.Active()}
			inOrder = append(inOrder, port.ID)
		}
	}
	known := s.poller.Follow(targets)
	for _, id := range inOrder {
		state := known[id].State
		active := targets[id].active
		undecided := active && !state.lacking
		if state.read.IsZero() && !undecided {
			continue
		}
		current := time.Since(state.read) <= waitLifetime || !active // The count of a port without a link stands still.
		e.TransmitWait = append(e.TransmitWait, node.WideCount{
			Port: id, Value: state.ticks, Current: current, ReadAt: state.read,
		})
	}
}

func (s *TransmitWait) ask(ctx context.Context, t waitTarget, state waitState) (waitState, watch.Outcome) {
	var ticks uint64
	lid, err := s.access.lid(t.port)
	if err == nil {
		ticks, err = s.access.InBand.AskTransmitWait(ctx, t.port, lid)
	}
	switch {
	case err == nil:
		return waitState{ticks: ticks, read: time.Now()}, watch.Answered
	case errors.Is(err, context.DeadlineExceeded): // A sweep has kept the port, which says nothing of the counter.
		return state, watch.Unready
	}
	// One unanswered query, as while the subnet manager sets up routes, does not prove that the port lacks the counter.
	state.lacking = state.failed || gapOf(err) != cable.GapSilent
	state.failed = true
	return state, watch.Failed
}
