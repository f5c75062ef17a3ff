package sysfs

import (
	"sync"
	"time"
)

// guard runs the reads of one device on at most one goroutine. A read that is
// stuck in a driver cannot be cancelled, so callers give up on it instead. Only
// one that has waited for all of Patience leaves a mark on the guard.
//
// Callers that arrive during a read share the next one: each gets values that
// were read after it asked, and many callers cost two reads.
type guard struct {
	reader *deviceReader

	mu      sync.Mutex
	running bool
	next    *sharedRead
	// stuck is set when a caller has waited for all of Patience, and cleared by a read that takes less.
	stuck *miss
	// overdue is how long callers have waited for the read under way, not counting time in which the
	// process was not running. Several short waits add up here until the device counts as stuck.
	overdue time.Duration
	// counted is when a wait was last added to overdue.
	counted time.Time
	// retired is set while the device is not listed.
	retired bool
}

// miss is a read that a caller gave up on.
type miss struct {
	scope Scope
	// retried is true once the same read has been tried again.
	retried bool
}

// sharedRead is one read of a device, which several callers may wait for.
type sharedRead struct {
	scope Scope
	done  chan struct{}
	// The reading is valid once done is closed.
	deviceReading
	// earlier is the read behind which this one was queued. It is set only from the end of that read to the
	// end of this one.
	earlier *sharedRead
}

// request queues a read, and returns nil when it is not worth waiting for.
func (g *guard) request(scope Scope) *sharedRead {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = false
	next := g.queue(scope)
	if !g.running {
		g.running = true
		go g.run()
	}
	if g.stuck != nil {
		return nil
	}
	return next
}

func (g *guard) queue(scope Scope) *sharedRead {
	if g.next == nil {
		g.next = &sharedRead{done: make(chan struct{})}
	}
	g.next.scope |= scope
	return g.next
}

// await waits for a read. If the device is late, it returns only the device's outline.
func (g *guard) await(w *wait, read *sharedRead) deviceReading {
	if read == nil {
		return deviceReading{device: g.reader.outline.Load()}
	}
	if w.until(read.done) {
		return read.deviceReading
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-read.done:
		return read.deviceReading
	default:
	}
	late := deviceReading{device: g.reader.outline.Load()}
	if !w.expired() {
		w.hurried = true
		return late
	}
	if read.earlier != nil && read.scope&^read.earlier.scope == 0 {
		return read.earlier.deviceReading // The device answers, but there was no time for two reads.
	}
	if read.earlier != nil { // Part of the wait went to another caller's read.
		late.trouble = late.device.Name + " was busy with another reading"
		return late
	}
	if !w.began.Before(g.counted) {
		g.overdue += w.awake
	}
	// Waits that overlap count once.
	g.overdue = max(g.overdue, w.awake)
	g.counted = time.Now()
	if g.stuck == nil && g.overdue < Patience/2 {
		late.trouble = "it was stopped, or got too little CPU time, while it waited for " + late.device.Name
	} else if g.stuck == nil {
		g.stuck = &miss{scope: read.scope}
		g.queue(read.scope) // Queue another read, so that the device can recover without a caller.
	}
	return late
}

func (g *guard) run() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.next != nil && !g.retired {
		g.readNext()
	}
	g.running = false
	if g.retired {
		g.release()
	}
}

// readNext does the next read. The caller holds the lock, which readNext releases during the read.
func (g *guard) readNext() {
	current := g.next
	missed := g.stuck
	g.next = nil
	if missed != nil {
		current.scope |= missed.scope
		if !missed.retried {
			g.reader.wake()
		}
	}
	g.mu.Unlock()
	started := time.Now()
	reading := g.reader.read(current.scope)
	g.mu.Lock()
	current.deviceReading = reading
	current.earlier = nil
	g.overdue = 0
	close(current.done)
	if g.next != nil {
		g.next.earlier = current
	}
	if missed != nil && missed == g.stuck {
		missed.retried = true
		if time.Since(started) <= Patience {
			g.stuck = nil
		}
	}
}

// retire releases a device that is no longer listed, and reports whether that
// is done. If not, its goroutine does so when its read returns.
func (g *guard) retire() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = true
	if !g.running {
		g.release()
	}
	return !g.running
}

func (g *guard) release() {
	g.reader.close()
	g.stuck = nil
	if g.next != nil {
		close(g.next.done)
		g.next = nil
	}
}
