package physical

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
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
	wake   chan struct{}

	mutex sync.Mutex
	ports map[host.PortID]*waitWatch
}

type waitWatch struct {
	ticks uint64
	// read is zero until the wide counter has been read.
	read time.Time
	// gap is why the latest query failed.
	gap            cable.Gap
	rest           time.Duration
	due, seen      time.Time
	active, asking bool
}

// NewTransmitWait asks nothing until Run is called.
func NewTransmitWait(access Access) *TransmitWait {
	return &TransmitWait{access: access, wake: make(chan struct{}, 1), ports: map[host.PortID]*waitWatch{}}
}

// Once does nothing: one reading of a counter tells a command nothing.
func (*TransmitWait) Once(context.Context) error { return nil }

// AddTo lists the ports whose 32-bit counter in sysfs must not be served. A change between the two
// widths would look like a burst of congestion. So an active port is listed until it is known to
// lack the 64-bit counter, and always once that counter has been read.
func (s *TransmitWait) AddTo(e *monitor.Evidence) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	outward := e.Outward()
	for device, port := range outward.Ports() {
		if port.Layer != link.InfiniBand || !ownsCable(outward, device, port) {
			continue
		}
		w := s.ports[port.ID]
		if w == nil {
			w = &waitWatch{gap: cable.GapPending}
			s.ports[port.ID] = w
		}
		if !w.active && port.Active() {
			select {
			case s.wake <- struct{}{}:
			default:
			}
		}
		w.active = port.Active()
		w.seen = time.Now()
		if !w.read.IsZero() || w.gap == cable.GapPending && w.active {
			current := time.Since(w.read) <= waitLifetime || !w.active // A port without a link does not count on.
			e.TransmitWait = append(e.TransmitWait, node.WideCount{
				Port: port.ID, Value: w.ticks, Current: current, ReadAt: w.read,
			})
		}
	}
	maps.DeleteFunc(s.ports, func(_ host.PortID, w *waitWatch) bool { return time.Since(w.seen) > longestRest })
}

// Run keeps the counts current until ctx ends.
func (s *TransmitWait) Run(ctx context.Context) error {
	ticker := time.NewTicker(waitInterval)
	defer ticker.Stop()
	for {
		s.mutex.Lock()
		for id, w := range s.ports {
			if w.active && !w.asking && time.Until(w.due) <= 0 {
				w.asking = true
				go s.ask(ctx, id, w)
			}
		}
		s.mutex.Unlock()
		select {
		case <-ticker.C:
		case <-s.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *TransmitWait) ask(ctx context.Context, id host.PortID, w *waitWatch) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var ticks uint64
	lid, err := s.access.lid(id)
	if err == nil {
		ticks, err = s.access.InBand.AskTransmitWait(ctx, id, lid)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.asking = false
	if err == nil {
		w.ticks = ticks
		w.read = time.Now()
		w.gap = cable.NoGap
		w.rest = 0
		w.due = time.Now().Add(waitInterval / 2)
		return
	}
	// One unanswered query, as while the subnet manager sets up routes, does not prove that the port lacks the counter.
	if gap := gapOf(err); gap != cable.GapSilent || w.rest > 0 {
		w.gap = gap
	}
	w.rest = min(max(2*w.rest, waitInterval/2), longestRest)
	w.due = time.Now().Add(w.rest)
}
