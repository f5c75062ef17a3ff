package fabric

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

const (
	// refreshInterval catches what sysfs does not show, like a renamed switch.
	refreshInterval = time.Minute
	// A failed query is repeated after firstBackOff, then ever more rarely: each
	// one that an M_Key refuses sends a trap to the subnet manager.
	firstBackOff = 5 * time.Second
	lastBackOff  = 30 * time.Minute
	// abandonAfter is how long a port is kept that nobody asks about.
	abandonAfter = 5 * time.Minute
)

// Neighbors keeps the latest answer from the other end of each port's cable.
// It learns of ports, and of changes to their links, from calls to Cable.
type Neighbors struct {
	access Access
	logger log.Logger
	wake   chan struct{}

	mutex   sync.Mutex
	watches map[host.PortID]*watch
}

// watch is one training of one port. A new training gets a new watch, which
// leaves an answer that is still on its way nowhere to land.
type watch struct {
	training
	cable   health.Cable
	missing Gap
	seen    time.Time
	due     time.Time
	backOff time.Duration
	asking  bool
}

// NewNeighbors asks nothing until Run or Survey is called.
func NewNeighbors(access Access, logger log.Logger) *Neighbors {
	return &Neighbors{access: access, logger: logger, wake: make(chan struct{}, 1), watches: map[host.PortID]*watch{}}
}

// Cable returns what is known of the port's link as it has trained now. It never blocks.
func (n *Neighbors) Cable(device *host.Device, port *host.Port) (health.Cable, bool) {
	if port.Layer != link.InfiniBand {
		return health.Cable{}, false
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	w := n.watches[port.ID]
	if now := trainingOf(device, port); w == nil || w.training != now {
		w = &watch{training: now, missing: now.gap}
		if now.gap == NoGap {
			w.missing = GapPending
			n.nudge()
		}
		n.watches[port.ID] = w
	}
	w.seen = time.Now()
	return w.cable, w.cable.Neighbor.GUID != 0
}

// Gap says what evidence a port lacks. It reports false for a port that is not watched.
func (n *Neighbors) Gap(id host.PortID) (Gap, bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if w := n.watches[id]; w != nil {
		return w.missing, true
	}
	return NoGap, false
}

func (n *Neighbors) nudge() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Survey asks about every port of a host, and waits for the answers or for ctx.
func (n *Neighbors) Survey(ctx context.Context, h *host.Host) {
	for device, port := range h.Ports() {
		if device.Responsive {
			n.Cable(device, port)
		}
	}
	for n.askDue(ctx); n.busy(); {
		select {
		case <-n.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (n *Neighbors) busy() bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, w := range n.watches {
		if w.asking {
			return true
		}
	}
	return false
}

// Run keeps the answers current until ctx ends. It does not wait for a query
// that is stuck in a driver.
func (n *Neighbors) Run(ctx context.Context) error {
	for {
		select {
		case <-time.After(n.askDue(ctx)):
		case <-n.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

// askDue starts the queries that are due, and returns the time until the next is.
func (n *Neighbors) askDue(ctx context.Context) time.Duration {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	next := refreshInterval
	for id, w := range n.watches {
		switch wait := time.Until(w.due); {
		case w.asking:
		case time.Since(w.seen) > abandonAfter:
			delete(n.watches, id)
		case w.gap != NoGap:
		case wait > 0:
			next = min(next, wait)
		default:
			w.asking = true
			go n.ask(ctx, id, w)
		}
	}
	return next
}

func (n *Neighbors) ask(ctx context.Context, id host.PortID, w *watch) {
	// A query that still waits for its turn at a stuck port gives up, so they cannot pile up.
	bounded, cancel := context.WithTimeout(ctx, refreshInterval)
	defer cancel()
	cable, err := n.access.askNeighbor(bounded, id, w.rate)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	defer n.nudge()
	before := w.missing
	w.settle(cable, gapOf(err))
	if w.missing != before && w.missing != NoGap && w.missing != GapLinkDown && ctx.Err() == nil {
		_ = level.Warn(n.logger).Log("msg", "Judging this link without its neighbor", "device", id.Device, "port", id.Number, "err", err)
	}
}

func (w *watch) settle(cable health.Cable, gap Gap) {
	w.asking = false
	if gap == NoGap {
		w.cable, w.missing, w.backOff, w.due = cable, NoGap, 0, time.Now().Add(refreshInterval)
		return
	}
	w.backOff = min(max(2*w.backOff, firstBackOff), lastBackOff)
	w.due = time.Now().Add(w.backOff)
	// Failing to ask again does not undo an answer from the same training. Signs of a retraining do.
	if w.missing != NoGap || gap == GapLinkDown || gap == GapRateMismatch {
		w.cable, w.missing = cable, gap
	}
}
