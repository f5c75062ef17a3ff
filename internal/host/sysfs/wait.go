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
	// leastWait is the shortest wait after which a device can count as late. Shorter waits add up.
	leastWait = 10 * pulse
)

// wait is one caller's wait for its devices. A device is only to blame for the
// time in which the exporter was awake to take its answer.
type wait struct {
	done  <-chan struct{}
	err   func() error
	began time.Time
	awake time.Duration
	// enough is how long the exporter must have been awake and waiting before a device counts as late.
	enough time.Duration
}

func newWait(ctx context.Context, patience time.Duration) *wait {
	return &wait{done: ctx.Done(), err: ctx.Err, began: time.Now(), enough: max(patience/2, leastWait)}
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

func (w *wait) expired() bool { return errors.Is(w.err(), context.DeadlineExceeded) }
