package watch

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// LongestRest is the longest pause before a device that fails is asked again. It is also how long a Poller
	// remembers a port that has gone.
	LongestRest = 30 * time.Minute
	// keptRest is the longest pause that a change of the link cuts short. A link that flaps must not undo a longer one.
	keptRest = 2 * time.Minute
	// queryPatience bounds one query, as far as its driver allows. It includes waiting for a sweep to free the port.
	queryPatience = time.Minute
	// oncePatience bounds a command's wait for all answers.
	oncePatience = 10 * time.Second
)

// LongerRest is the pause after one more failure: first, and then twice the last up to LongestRest. Devices are left
// alone because each query that a key refuses sends a trap to the subnet manager.
func LongerRest(last, first time.Duration) time.Duration { return max(min(2*last, LongestRest), first) }

// Outcome says how a query went, and so when the next is due.
type Outcome int

const (
	// Answered ends any back-off.
	Answered Outcome = iota
	// Failed lengthens the back-off.
	Failed
	// Unready is for a failure that is not the device's, such as a link that is down. The back-off stays as it is.
	Unready
)

// Target is a port with the state of its link. An answer is valid only while the Target stays the same.
type Target interface {
	comparable
	// Askable is false while there is no point in asking.
	Askable() bool
}

// Job is what a Poller does for each port. S is what is known of a port, and begins as its zero value.
type Job[T Target, S any] struct {
	// Interval is the pause after an answer, and FirstRest that after one failure.
	Interval, FirstRest time.Duration
	// LeastPause is the least time between the starts of two queries to a port whose link keeps changing.
	LeastPause time.Duration
	// Restart gives the state of a port that is new or whose link has changed. resting is true if its back-off goes
	// on, so that it will not be asked soon. It must not block.
	Restart func(before S, resting bool) S
	// Ask queries one port. Its result is dropped if the link changes meanwhile.
	Ask func(ctx context.Context, target T, before S) (S, Outcome)
	// Announce is called once the result of Ask is in force. It may be nil.
	Announce func(target T, before, after S)
}

// Port is what a Poller knows of one port.
type Port[T Target, S any] struct {
	Target T
	State  S
	// Waiting is how long the query that is under way has taken, or 0.
	Waiting time.Duration
}

// Poller asks ports again and again, and ever more rarely while they fail. Each port has at most one query under
// way, so a stuck device holds one goroutine and delays no other.
type Poller[K comparable, T Target, S any] struct {
	job  Job[T, S]
	wake chan struct{}

	mutex sync.Mutex
	ports map[K]*polled[T, S]
}

type polled[T Target, S any] struct {
	target T
	state  S
	// restarts counts the changes of the link, by which a late answer is recognized.
	restarts int
	// present is true if the last call of Follow listed the port, and seen is when one last did.
	present bool
	seen    time.Time

	asking       bool
	started, due time.Time
	rest         time.Duration
}

// NewPoller asks nothing until Run or Once is called.
func NewPoller[K comparable, T Target, S any](job Job[T, S]) *Poller[K, T, S] {
	return &Poller[K, T, S]{job: job, wake: make(chan struct{}, 1), ports: map[K]*polled[T, S]{}}
}

// Follow says which ports there are now, and returns what is known of each. It does not wait for any query.
func (p *Poller[K, T, S]) Follow(targets map[K]T) map[K]Port[T, S] {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := time.Now()
	known := make(map[K]Port[T, S], len(targets))
	for key, target := range targets {
		port := p.ports[key]
		if port == nil {
			port = &polled[T, S]{}
			p.ports[key] = port
		}
		if !port.present || port.target != target {
			p.restart(port, target)
		}
		port.seen = now
		known[key] = port.view(now)
	}
	for key, port := range p.ports {
		_, port.present = targets[key]
	}
	maps.DeleteFunc(p.ports, func(_ K, port *polled[T, S]) bool {
		return !port.asking && now.Sub(port.seen) > LongestRest
	})
	return known
}

// Target returns what the last call of Follow said of a port, if it listed the port.
func (p *Poller[K, T, S]) Target(key K) (target T, listed bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	port := p.ports[key]
	if port == nil || !port.present {
		return target, false
	}
	return port.target, true
}

func (p *polled[T, S]) view(now time.Time) Port[T, S] {
	view := Port[T, S]{Target: p.target, State: p.state}
	if p.asking {
		view.Waiting = now.Sub(p.started)
	}
	return view
}

func (p *Poller[K, T, S]) restart(port *polled[T, S], target T) {
	resting := port.rest > max(keptRest, p.job.FirstRest)
	port.target = target
	port.state = p.job.Restart(port.state, resting)
	port.restarts++
	if !resting {
		port.due = port.started.Add(p.job.LeastPause)
	}
	p.nudge()
}

func (p *Poller[K, T, S]) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Once asks every port, and waits a while for the answers.
func (p *Poller[K, T, S]) Once(ctx context.Context) error {
	var queries sync.WaitGroup
	p.askDue(ctx, &queries)
	done := make(chan struct{})
	go func() {
		queries.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(oncePatience):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Run keeps the answers current until ctx ends. It does not wait for a query that is stuck in a driver.
func (p *Poller[K, T, S]) Run(ctx context.Context) error {
	var queries sync.WaitGroup
	for {
		select {
		case <-time.After(p.askDue(ctx, &queries)):
		case <-p.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

// askDue starts the queries that are due, and returns the time until the next is.
func (p *Poller[K, T, S]) askDue(ctx context.Context, queries *sync.WaitGroup) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	next := p.job.Interval
	for _, port := range p.ports {
		if port.asking || !port.present || !port.target.Askable() {
			continue
		}
		if wait := time.Until(port.due); wait > 0 {
			next = min(next, wait)
			continue
		}
		port.asking = true
		port.started = time.Now()
		before := *port
		queries.Go(func() { p.ask(ctx, port, before) })
	}
	return next
}

// ask works from a copy of the port, since it runs without the lock.
func (p *Poller[K, T, S]) ask(ctx context.Context, port *polled[T, S], before polled[T, S]) {
	bounded, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	after, outcome := p.job.Ask(bounded, before.target, before.state)

	p.mutex.Lock()
	port.asking = false
	valid := port.restarts == before.restarts && ctx.Err() == nil
	if valid {
		port.state = after
		p.schedule(port, outcome)
	}
	p.mutex.Unlock()

	if valid && p.job.Announce != nil {
		p.job.Announce(before.target, before.state, after)
	}
	if ctx.Err() == nil {
		p.nudge()
	}
}

func (p *Poller[K, T, S]) schedule(port *polled[T, S], outcome Outcome) {
	pause := p.job.Interval
	switch outcome {
	case Answered:
		port.rest = 0
	case Failed:
		port.rest = LongerRest(port.rest, p.job.FirstRest)
		pause = port.rest
	case Unready:
		pause = max(pause, port.rest)
	}
	port.due = time.Now().Add(pause)
}
