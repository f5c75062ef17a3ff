// Package physical reads the physical layer of the host's own ports in the background.
package physical

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

const (
	// leastPause keeps a link that flaps from being read more often than this.
	leastPause = 10 * time.Second
	// longestRest is the longest pause before a device that refuses is asked again.
	longestRest = 30 * time.Minute
	// patience bounds one reading, as far as its driver allows. It also bounds a command's wait for all readings.
	patience = 10 * time.Second
	// staleAfter is the number of intervals after which a port's last reading is dropped, while the next is stuck in a
	// driver.
	staleAfter = 3
)

// Source is a monitor.Source. It learns of ports and their changes from each judgement.
type Source struct {
	access   Access
	host     sweep.Host
	interval time.Duration
	logger   log.Logger
	wake     chan struct{}

	mutex   sync.Mutex
	watches map[end]*watch
}

// end is where one cable plugs in: a port, or one member of its bond.
type end struct {
	port   host.PortID
	member string
}

// watch has at most one reading under way, so a stuck device holds one goroutine.
type watch struct {
	target  target
	asker   *phy.Asker
	reading *phy.Reading
	gap     cable.Gap
	rest    time.Duration
	started time.Time
	due     time.Time
	asking  bool
}

// NewSource asks nothing until Run or Once is called.
func NewSource(access Access, machine sweep.Host, interval time.Duration, logger log.Logger) *Source {
	return &Source{
		access:   access,
		host:     machine,
		interval: interval,
		logger:   logger,
		wake:     make(chan struct{}, 1),
		watches:  map[end]*watch{},
	}
}

// AddTo gives what is known of each link as it is now.
func (s *Source) AddTo(e *monitor.Evidence) { e.PHY = s.follow(e.Outward()) }

func (s *Source) follow(h *host.Host) []node.PHYAnswer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	answers := []node.PHYAnswer{}
	present := map[end]bool{}
	for _, t := range targetsOf(h) {
		w := s.watches[t.end]
		if w == nil {
			w = &watch{}
			s.watches[t.end] = w
		}
		if w.target != t {
			w.restart(t, min(leastPause, s.interval))
			s.nudge()
		}
		if w.asking && time.Since(w.started) > max(staleAfter*s.interval, patience) {
			w.reading = w.reading.Remembered()
			w.gap = cable.GapSilent
		}
		present[t.end] = true
		answers = append(answers, node.PHYAnswer{Port: t.port, Member: t.member, Reading: w.reading, Gap: w.gap})
	}
	maps.DeleteFunc(s.watches, func(at end, w *watch) bool { return !present[at] && !w.asking })
	return answers
}

// restart drops what was read before the link changed. A device that has refused for long
// keeps its pause, so that a flapping link does not undo the back-off.
func (w *watch) restart(t target, pause time.Duration) {
	w.target, w.asker, w.reading = t, new(phy.Asker), w.reading.Remembered()
	if w.rest <= firstRests*pause {
		w.gap, w.due = cable.GapPending, w.started.Add(pause)
	}
}

// A link that has changed is read again soon, unless its back-off has grown past firstRests times the least pause.
const firstRests = 12

func (s *Source) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Once reads every port, and waits a while for the answers.
func (s *Source) Once(ctx context.Context) error {
	h, err := s.host.Links(ctx)
	if err != nil {
		return err
	}
	s.follow(h)
	var readings sync.WaitGroup
	s.askDue(ctx, &readings)
	done := make(chan struct{})
	go func() { readings.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Run keeps the readings current until ctx ends. It does not wait for one that is stuck in a driver.
func (s *Source) Run(ctx context.Context) error {
	for {
		select {
		case <-time.After(s.askDue(ctx, new(sync.WaitGroup))):
		case <-s.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

// askDue starts the readings that are due, and returns the time until the next is.
func (s *Source) askDue(ctx context.Context, readings *sync.WaitGroup) time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next := s.interval
	for _, w := range s.watches {
		switch wait := time.Until(w.due); {
		case w.asking:
		case wait > 0:
			next = min(next, wait)
		default:
			w.asking = true
			w.started = time.Now()
			t := w.target
			asker := w.asker
			readings.Go(func() { s.ask(ctx, w, t, asker) })
		}
	}
	return next
}

func (s *Source) ask(ctx context.Context, w *watch, t target, asker *phy.Asker) {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reading, err := s.access.read(bounded, t, asker)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.nudge()
	w.asking = false
	if w.asker != asker { // The link changed meanwhile.
		return
	}
	before := w.gap
	w.gap = gapOf(err)
	switch w.gap {
	case cable.NoGap:
		w.reading = reading.After(w.reading)
		w.rest = 0
	case cable.GapLinkDown:
		w.reading = w.reading.Remembered()
	default:
		w.reading = w.reading.Remembered()
		w.rest = min(max(2*w.rest, s.interval), longestRest)
		if w.gap != before && ctx.Err() == nil {
			_ = level.Warn(s.logger).Log("msg", "Cannot read the physical layer", "device", t.port.Device, "port",
				t.port.Number, "err", err)
		}
	}
	w.due = time.Now().Add(max(s.interval, w.rest))
	if w.gap != before {
		s.host.JudgeSoon()
	}
}
