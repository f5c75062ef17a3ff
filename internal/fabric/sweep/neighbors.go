package sweep

import (
	"cmp"
	"context"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

const (
	// refreshInterval catches what sysfs does not show, like a renamed switch.
	refreshInterval = time.Minute
	// firstNeighborRest is the pause after one failed query.
	firstNeighborRest = 5 * time.Second
)

// Neighbors keeps the latest answer from the other end of each port's cable.
// It is a monitor.Source, and learns of ports and their changes from each judgement.
type Neighbors struct {
	access Access
	local  Host
	logger log.Logger
	poller *watch.Poller[host.PortID, training, neighborState]
}

// neighborState is what is known of one port during one training.
type neighborState struct {
	cable link.Cable
	gap   cable.Gap
	// err is why the latest query failed, even if an earlier answer is still in force.
	err error
}

// NewNeighbors asks nothing until Run or Once is called.
func NewNeighbors(access Access, local Host, logger log.Logger) *Neighbors {
	n := &Neighbors{access: access, local: local, logger: logger}
	n.poller = watch.NewPoller[host.PortID](watch.Job[training, neighborState]{
		Interval:  refreshInterval,
		FirstRest: firstNeighborRest,
		Restart:   retrain,
		Ask:       n.ask,
		Announce:  n.announce,
	})
	return n
}

// Run keeps the answers current until ctx ends.
func (n *Neighbors) Run(ctx context.Context) error { return n.poller.Run(ctx) }

// Once asks about every port, and waits a while for the answers.
func (n *Neighbors) Once(ctx context.Context) error {
	h, err := n.local.Links(ctx)
	if err != nil {
		return err
	}
	n.follow(h)
	return n.poller.Once(ctx)
}

// AddTo gives what is known of each link as it has trained now.
func (n *Neighbors) AddTo(e *monitor.Evidence) { e.Neighbors = n.follow(e.Outward()) }

func (n *Neighbors) follow(h *host.Host) []node.NeighborAnswer {
	trainings := map[host.PortID]training{}
	for device, port := range h.Ports() {
		if port.Layer != link.InfiniBand {
			continue
		}
		if device.Responsive {
			trainings[port.ID] = trainingOf(h, device, port)
		} else if last, listed := n.poller.Target(port.ID); listed { // A late device has shown no change.
			trainings[port.ID] = last
		}
	}
	known := n.poller.Follow(trainings)
	answers := []node.NeighborAnswer{}
	for _, port := range h.Ports() {
		if polled, listed := known[port.ID]; listed {
			gap := cmp.Or(polled.Target.gap, polled.State.gap)
			answers = append(answers, node.NeighborAnswer{Port: port.ID, Cable: polled.State.cable, Gap: gap})
		}
	}
	return answers
}

// retrain drops the answer from before the link changed.
func retrain(before neighborState, resting bool) neighborState {
	if resting {
		return neighborState{gap: GapOf(before.err), err: before.err}
	}
	return neighborState{gap: cable.GapPending}
}

func (n *Neighbors) ask(ctx context.Context, t training, before neighborState) (neighborState, watch.Outcome) {
	answer, err := n.access.askNeighbor(ctx, t)
	after := neighborState{cable: answer, gap: GapOf(err), err: err}
	switch {
	case err == nil:
		return after, watch.Answered
	case after.gap == cable.GapLinkDown || after.gap == cable.GapRateMismatch: // The link has retrained.
		return after, watch.Unready
	case before.gap == cable.NoGap: // The earlier answer is of the same training, so it stays in force.
		after.cable = before.cable
		after.gap = cable.NoGap
	}
	return after, watch.Failed
}

func (n *Neighbors) announce(t training, before, after neighborState) {
	worthAWarning := after.gap != cable.NoGap && after.gap != cable.GapLinkDown
	if worthAWarning && after.gap != before.gap {
		_ = level.Warn(n.logger).Log("msg", "Judging this link without its neighbor",
			"device", t.port.Device, "port", t.port.Number, "err", after.err)
	}
}
