package sweep

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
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
	// oncePatience bounds a command's wait for a driver that holds up a query.
	oncePatience = 10 * time.Second
)

// Neighbors keeps the latest answer from the other end of each port's cable.
// It is a monitor.Source, and learns of ports and their changes from each judgement.
type Neighbors struct {
	access Access
	local  Host
	logger log.Logger
	wake   chan struct{}

	mutex   sync.Mutex
	watches map[host.PortID]*watch
}

// watch is the state of one port during one training. A new training gets a new
// watch, so a late answer about the old training is dropped.
type watch struct {
	training
	cable   link.Cable
	missing cable.Gap
	seen    time.Time
	due     time.Time
	backOff time.Duration
	asking  bool
}

// NewNeighbors asks nothing until Run or Once is called.
func NewNeighbors(access Access, local Host, logger log.Logger) *Neighbors {
	return &Neighbors{
		access: access, local: local, logger: logger, wake: make(chan struct{}, 1), watches: map[host.PortID]*watch{},
	}
}

// AddTo gives what is known of each link as it has trained now.
func (n *Neighbors) AddTo(e *monitor.Evidence) { e.Neighbors = n.follow(e.Outward()) }

func (n *Neighbors) follow(h *host.Host) []node.NeighborAnswer {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	answers := []node.NeighborAnswer{}
	for device, port := range h.Ports() {
		if port.Layer == link.InfiniBand && device.Responsive {
			n.watch(port.ID, trainingOf(h, device, port))
		}
		if w := n.watches[port.ID]; w != nil && port.Layer == link.InfiniBand {
			answers = append(answers, node.NeighborAnswer{Port: port.ID, Cable: w.cable, Gap: w.missing})
		}
	}
	return answers
}

func (n *Neighbors) watch(id host.PortID, now training) {
	w := n.watches[id]
	if w == nil || w.training != now {
		w = &watch{training: now, missing: now.gap}
		if now.gap == cable.NoGap {
			w.missing = cable.GapPending
			n.nudge()
		}
		n.watches[id] = w
	}
	w.seen = time.Now()
}

func (n *Neighbors) nudge() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Once asks about every port, and waits a while for the answers.
func (n *Neighbors) Once(ctx context.Context) error {
	h, err := n.local.Links(ctx)
	if err != nil {
		return err
	}
	n.follow(h)
	bounded, cancel := context.WithTimeout(ctx, oncePatience)
	defer cancel()
	for n.askDue(bounded); n.busy() && bounded.Err() == nil; {
		select {
		case <-n.wake:
		case <-bounded.Done():
		}
	}
	return ctx.Err()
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
		case w.gap != cable.NoGap:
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
	remembered, err := n.access.askNeighbor(bounded, w.training)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	defer n.nudge()
	before := w.missing
	w.settle(remembered, GapOf(err))
	if w.missing != before && w.missing != cable.NoGap && w.missing != cable.GapLinkDown && ctx.Err() == nil {
		_ = level.Warn(n.logger).Log("msg", "Judging this link without its neighbor", "device", id.Device, "port",
			id.Number, "err", err)
	}
}

func (w *watch) settle(remembered link.Cable, gap cable.Gap) {
	w.asking = false
	if gap == cable.NoGap {
		w.cable = remembered
		w.missing = cable.NoGap
		w.backOff = 0
		w.due = time.Now().Add(refreshInterval)
		return
	}
	w.backOff = min(max(2*w.backOff, firstBackOff), lastBackOff)
	w.due = time.Now().Add(w.backOff)
	// A failed query keeps the earlier answer from the same training, unless the failure shows that the link has
	// retrained.
	if w.missing != cable.NoGap || gap == cable.GapLinkDown || gap == cable.GapRateMismatch {
		w.cable = remembered
		w.missing = gap
	}
}
