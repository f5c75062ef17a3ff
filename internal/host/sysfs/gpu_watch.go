package sysfs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// pathsWatcher keeps the GPUs' paths current, on a goroutine of its own, since a GPU that has fallen off the bus may
// hang a read. Only the reading that first finds a GPU waits for it.
type pathsWatcher struct {
	reader pathsReader

	mu      sync.Mutex
	latest  *host.GPUPaths
	started time.Time
	busy    bool
	// functions is how many the host had at the last start. Another number is worth reading at once.
	functions int
}

func newPathsWatcher(files tree.Tree) *pathsWatcher {
	return &pathsWatcher{reader: pathsReader{source: newSource(files), configs: map[string]keptConfig{}}}
}

// get returns nil for a host without GPUs, and while a read is stuck.
func (w *pathsWatcher) get(ctx context.Context, h *host.Host) *host.GPUPaths {
	if len(h.GPUs) == 0 || len(h.Devices) == 0 || h.Trouble != "" {
		return nil
	}
	if first := w.startIfDue(h); first != nil {
		wait, cancel := newWait(ctx)
		wait.until(first)
		cancel()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy && time.Since(w.started) > slowInterval {
		return nil
	}
	return w.latest
}

// startIfDue returns a channel that is closed with the first read, to the caller that starts that read.
func (w *pathsWatcher) startIfDue(h *host.Host) (first <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	functions := len(h.GPUs) + len(h.DataDirect) + len(h.Devices)
	isCurrent := functions == w.functions && time.Since(w.started) < slowInterval
	if w.busy || isCurrent {
		return nil
	}
	done := make(chan struct{})
	if w.started.IsZero() {
		first = done
	}
	w.started = time.Now()
	w.functions = functions
	w.busy = true
	subject := *h
	subject.Devices = slices.Clone(h.Devices) // The caller may still replace some.
	go func() {
		defer close(done)
		paths := w.reader.read(&subject)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.latest = paths
		w.busy = false
	}()
	return first
}
