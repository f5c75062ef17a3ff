// Package physical reads the physical layer of the host's own ports in the background.
package physical

import (
	"context"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

const (
	// leastPause keeps a link that flaps from being read more often than this.
	leastPause = 10 * time.Second
	// A port's last reading is dropped once the next has been stuck in a driver for staleIntervals, and leastStale.
	staleIntervals = 3
	leastStale     = 10 * time.Second
)

// Source is a monitor.Source. It learns of ports and their changes from each judgement.
type Source struct {
	access     Access
	host       sweep.Host
	logger     log.Logger
	staleAfter time.Duration
	poller     *watch.Poller[end, target, portState]
}

// portState is what is known of one end of a cable.
type portState struct {
	asker   *phy.Asker
	reading *phy.Reading
	gap     cable.Gap
	// err is the failure behind gap.
	err error
}

// NewSource asks nothing until Run or Once is called.
func NewSource(access Access, machine sweep.Host, interval time.Duration, logger log.Logger) *Source {
	s := &Source{access: access, host: machine, logger: logger, staleAfter: max(staleIntervals*interval, leastStale)}
	s.poller = watch.NewPoller[end](watch.Job[target, portState]{
		Interval:   interval,
		FirstRest:  interval,
		LeastPause: min(leastPause, interval),
		Restart:    restart,
		Ask:        s.ask,
		Announce:   s.announce,
	})
	return s
}

// Run keeps the readings current until ctx ends.
func (s *Source) Run(ctx context.Context) error { return s.poller.Run(ctx) }

// Once reads every port, and waits a while for the answers.
func (s *Source) Once(ctx context.Context) error {
	h, err := s.host.Links(ctx)
	if err != nil {
		return err
	}
	s.follow(h)
	return s.poller.Once(ctx)
}

// AddTo gives what is known of each link as it is now.
func (s *Source) AddTo(e *monitor.Evidence) { e.PHY = s.follow(e.Outward()) }

func (s *Source) follow(h *host.Host) []node.PHYAnswer {
	targets := targetsOf(h)
	byEnd := make(map[end]target, len(targets))
	for _, t := range targets {
		byEnd[t.end] = t
	}
	known := s.poller.Follow(byEnd)
	answers := []node.PHYAnswer{}
	for _, t := range targets {
		port := known[t.end]
		answer := node.PHYAnswer{Port: t.port, Member: t.member, Reading: port.State.reading, Gap: port.State.gap}
		if port.Waiting > s.staleAfter {
			answer.Reading = answer.Reading.Remembered()
			answer.Gap = cable.GapSilent
		}
		answers = append(answers, answer)
	}
	return answers
}

// restart drops what was read before the link changed.
func restart(before portState, resting bool) portState {
	after := portState{asker: new(phy.Asker), reading: before.reading.Remembered(), gap: cable.GapPending}
	if resting && before.gap != cable.GapLinkDown {
		after.gap = before.gap
	}
	return after
}

func (s *Source) ask(ctx context.Context, t target, before portState) (portState, watch.Outcome) {
	reading, err := s.access.read(ctx, t, before.asker)
	after := portState{asker: before.asker, reading: before.reading.Remembered(), gap: gapOf(err), err: err}
	switch after.gap {
	case cable.NoGap:
		after.reading = reading.After(before.reading)
		return after, watch.Answered
	case cable.GapLinkDown:
		return after, watch.Unready
	default:
		return after, watch.Failed
	}
}

func (s *Source) announce(t target, before, after portState) {
	if after.gap == before.gap {
		return
	}
	if after.gap != cable.NoGap && after.gap != cable.GapLinkDown {
		_ = level.Warn(s.logger).Log("msg", "Cannot read the physical layer",
			"device", t.port.Device, "port", t.port.Number, "err", after.err)
	}
	s.host.JudgeSoon()
}
