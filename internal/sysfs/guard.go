package sysfs

import (
	"sync"
	"time"
)

// guard runs the reads of one device on at most one goroutine. A read that is
// stuck in a driver cannot be cancelled, so callers give up on it instead.
//
// Callers that arrive during a read share the next one: each gets values that
// were read after it asked, and many callers cost two reads.
type guard struct {
	reader *deviceReader

	mu      sync.Mutex
	running bool
	next    *flight
	// stuck is set when a caller gives up, and cleared by a read that would have
	// been in time for it.
	stuck *miss
	// overdue is how long callers have been awake and waiting for the read under way, without that being enough to give up.
	overdue time.Duration
	// counted is when a wait was last added to it.
	counted time.Time
	// retired is set while the device is not listed.
	retired bool
}

// miss is a read that a caller gave up on.
type miss struct {
	scope  Scope
	waited time.Duration
	// retry is how long the same read took when it was last tried again; 0 until then.
	retry time.Duration
}

// flight is one read and those who wait for it.
type flight struct {
	scope Scope
	asked time.Time
	done  chan struct{}
	// The reading is valid once done is closed.
	deviceReading
	// earlier is the read that this one queued behind, once that is done and until this one is.
	earlier *flight
}

// request queues a read, and returns nil when it is not worth waiting for. A
// device that was too slow for one caller may still suit a more patient one.
func (g *guard) request(scope Scope, patience time.Duration) *flight {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = false
	next := g.queue(scope)
	if !g.running {
		g.running = true
		go g.run()
	}
	if g.stuck != nil && (g.stuck.retry == 0 || g.stuck.retry > patience) {
		return nil
	}
	return next
}

func (g *guard) queue(scope Scope) *flight {
	if g.next == nil {
		g.next = &flight{asked: time.Now(), done: make(chan struct{})}
	}
	g.next.scope |= scope
	return g.next
}

// await gives the device's outline when it is late.
func (g *guard) await(w *wait, f *flight) deviceReading {
	if f == nil {
		return deviceReading{device: g.reader.outline.Load()}
	}
	if w.until(f.done) {
		return f.deviceReading
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-f.done:
		return f.deviceReading
	default:
	}
	if f.earlier != nil && f.scope&^f.earlier.scope == 0 {
		return f.earlier.deviceReading // It answers, but there was no time for two reads.
	}
	late := deviceReading{device: g.reader.outline.Load()}
	if !w.expired() {
		return late
	}
	if !w.began.Before(g.counted) {
		g.overdue += w.awake
	}
	g.overdue, g.counted = max(g.overdue, w.awake), time.Now() // Waits that overlap count once.
	if g.stuck == nil && g.overdue < w.enough {
		late.trouble = "it was stopped, or got too little CPU time, while it waited for " + late.device.Name
	} else if g.stuck == nil || g.stuck.retry > 0 {
		g.stuck = &miss{scope: f.scope, waited: time.Since(f.asked)}
		g.queue(f.scope) // So that it recovers by itself.
	}
	return late
}

func (g *guard) run() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.next != nil && !g.retired {
		g.fly()
	}
	g.running = false
	if g.retired {
		g.release()
	}
}

// fly does the next read. It is called with the lock, and lets go of it meanwhile.
func (g *guard) fly() {
	current, missed := g.next, g.stuck
	g.next = nil
	if missed != nil {
		current.scope |= missed.scope
		if missed.retry == 0 {
			g.reader.wake()
		}
	}
	g.mu.Unlock()
	started := time.Now()
	reading := g.reader.read(current.scope)
	g.mu.Lock()
	current.deviceReading, current.earlier, g.overdue = reading, nil, 0
	close(current.done)
	if g.next != nil {
		g.next.earlier = current
	}
	if missed != nil && missed == g.stuck {
		if missed.retry = time.Since(started); missed.retry <= missed.waited {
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
