package sysfs

import (
	"context"
	"errors"
	"time"
)

const (
	// pulse is how often a caller that waits makes sure that it is still being run.
	pulse = 10 * time.Millisecond
	// longestPulse is the most that one of them counts for.
	longestPulse = 5 * pulse
)

// wait is one caller's wait for its devices. A device is only to blame for the
// time in which the exporter was awake to take its answer.
type wait struct {
	done  <-chan struct{}
	err   func() error
	awake time.Duration
	// enough is how much of that time makes a device late.
	enough time.Duration
}

func newWait(ctx context.Context, patience time.Duration) *wait {
	return &wait{done: ctx.Done(), err: ctx.Err, enough: max(patience/2, 2*pulse)}
}

// until reports whether finished was closed in time.
func (w *wait) until(finished <-chan struct{}) bool {
	for {
		started := time.Now()
		select {
		case <-finished:
			w.awake += min(time.Since(started), longestPulse)
			return true
		case <-w.done:
			return false
		case <-time.After(pulse):
			w.awake += min(time.Since(started), longestPulse)
		}
	}
}

func (w *wait) expired() bool { return errors.Is(w.err(), context.DeadlineExceeded) }
