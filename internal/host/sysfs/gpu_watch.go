package sysfs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// awaitedClientInterval is how often the paths are read while a peer-memory client is lacking. A driver container
// loads it late, and a reading that is a minute old would make an incident of that.
const awaitedClientInterval = 10 * time.Second

// pathsWatcher keeps the GPUs' paths current, on a goroutine of its own, since a GPU that has fallen off the bus may
// hang a read. Only its first read is waited for.
type pathsWatcher struct {
	reader pathsReader
	// first ends with the first read, or once that has taken all of Patience.
	first context.Context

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

// get returns nil for a host without GPUs or devices, and while a read is stuck.
func (w *pathsWatcher) get(ctx context.Context, h *host.Host) *host.GPUPaths {
	if len(h.GPUs) == 0 || len(h.Devices) == 0 || h.Trouble != "" {
		return nil
	}
	w.startIfDue(h)
	select {
	case <-w.first.Done():
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy && time.Since(w.started) > slowInterval {
		return nil
	}
	return w.latest
}

func (w *pathsWatcher) interval() time.Duration {
	if w.latest != nil && w.latest.NVIDIA.LacksPeerClient() {
		return awaitedClientInterval
	}
	return slowInterval
}

func (w *pathsWatcher) startIfDue(h *host.Host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	functions := len(h.GPUs) + len(h.DataDirect) + len(h.Devices)
	isCurrent := functions == w.functions && time.Since(w.started) < w.interval()
	if w.busy || isCurrent {
		return
	}
	finished := func() {}
	if w.first == nil {
		w.first, finished = context.WithTimeout(context.Background(), Patience)
	}
	w.started = time.Now()
	w.functions = functions
	w.busy = true
	subject := *h
	subject.Devices = slices.Clone(h.Devices) // The caller may still replace some.
	go func() {
		defer finished()
		paths := w.reader.read(&subject)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.latest = paths
		w.busy = false
	}()
}
