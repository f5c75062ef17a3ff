package sysfs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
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
	// stuck is set when a caller gave up after missed, and cleared by a whole
	// read that takes no longer than that. Nobody waits for a stuck device.
	stuck  bool
	missed time.Duration
	// retired is set while the device is not listed.
	retired bool
}

// flight is one read and those who wait for it.
type flight struct {
	scope Scope
	asked time.Time
	done  chan struct{}
	// device is valid once done is closed; nil when the device is gone.
	device *host.Device
}

// request queues a read, and returns nil when it is not worth waiting for.
func (g *guard) request(scope Scope) *flight {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = false
	next := g.queue(scope)
	if !g.running {
		g.running = true
		go g.run()
	}
	if g.stuck {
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

// await returns nil when the device is gone, and its outline when it is late.
func (g *guard) await(ctx context.Context, f *flight) *host.Device {
	if f == nil {
		return g.reader.outline.Load()
	}
	select {
	case <-f.done:
		return f.device
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-f.done:
		return f.device
	default:
	}
	if !g.stuck && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		g.stuck, g.missed = true, time.Since(f.asked)
		g.queue(Everything) // So that it recovers by itself.
	}
	return g.reader.outline.Load()
}

func (g *guard) run() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.next != nil && !g.retired {
		current, retry := g.next, g.stuck
		g.next = nil
		g.mu.Unlock()
		started := time.Now()
		if retry {
			current.scope = Everything
			g.reader.wake()
		}
		device := g.reader.read(current.scope)
		g.mu.Lock()
		current.device = device
		close(current.done)
		if retry && time.Since(started) <= g.missed {
			g.stuck = false
		}
	}
	g.running = false
	if g.retired {
		g.release()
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
	g.stuck = false
	if g.next != nil {
		close(g.next.done)
		g.next = nil
	}
}
