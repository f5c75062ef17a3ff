package sysfs

import (
	"context"
	"errors"
	"time"
)

const (
	// pulse is how often a waiting caller checks that the process is still being scheduled.
	pulse = 10 * time.Millisecond
	// A pulse that takes longer than longestPulse means that the process was not running.
	// It counts as one ordinary pulse.
	longestPulse = 5 * pulse
)

// wait is one caller's wait for its devices. A device is only to blame for the
// time in which the exporter was awake to take its answer.
type wait struct {
	done  <-chan struct{}
	cause func() error
	began time.Time
	awake time.Duration
	// hurried is true once a device was left unread because the caller could not wait.
	hurried bool
}

var errOutOfPatience = errors.New("out of patience")

// newWait begins a wait that ends with ctx, or after Patience.
func newWait(ctx context.Context) (*wait, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, errOutOfPatience)
	return &wait{done: ctx.Done(), cause: func() error { return context.Cause(ctx) }, began: time.Now()}, cancel
}

// until reports whether finished was closed in time.
func (w *wait) until(finished <-chan struct{}) bool {
	for {
		started := time.Now()
		select {
		case <-finished:
			w.count(time.Since(started))
			return true
		case <-w.done:
			return false
		case <-time.After(pulse):
			w.count(time.Since(started))
		}
	}
}

func (w *wait) count(took time.Duration) {
	if took > longestPulse {
		took = pulse
	}
	w.awake += took
}

// expired is false for a wait that its caller has cut short.
func (w *wait) expired() bool { return errors.Is(w.cause(), errOutOfPatience) }
