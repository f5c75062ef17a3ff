package plan

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

const (
	// pollInterval is how often the file is checked for a change, by stat alone.
	pollInterval = time.Second
	// retryInterval is how often a file that could not be read is tried again unchanged.
	retryInterval = time.Minute
)

// File is a plan that is read again when it changes. It is a monitor.Source.
type File struct {
	path      string
	logger    log.Logger
	judgeSoon func()
	latest    atomic.Pointer[cabling.Plan]
	// read is the version that was last read, or that could not be.
	read version
}

type version struct{ size, modified int64 }

// Open refuses a plan that cannot be read, since there is no earlier one to keep.
func Open(path string, judgeSoon func(), logger log.Logger) (*File, error) {
	f := &File{path: path, logger: logger, judgeSoon: judgeSoon}
	f.read = f.version()
	plan, err := Read(path)
	if err != nil {
		return nil, err
	}
	f.latest.Store(plan)
	return f, nil
}

func (f *File) version() version {
	info, err := os.Stat(f.path)
	if err != nil {
		return version{}
	}
	return version{info.Size(), info.ModTime().UnixNano()}
}

// Run reads the file again once it has changed and then stopped changing.
func (f *File) Run(ctx context.Context) error {
	go f.watch(ctx) // A read from a hung mount cannot be cancelled, and must not hold up the exit.
	<-ctx.Done()
	return nil
}

func (f *File) watch(ctx context.Context) {
	previous := f.read
	lastRead := time.Now()
	for tick := time.Tick(pollInterval); ctx.Err() == nil; <-tick {
		current := f.version()
		retry := f.latest.Load().Stale && time.Since(lastRead) >= retryInterval
		if current == previous && (current != f.read || retry) {
			f.refresh(current != f.read)
			f.read = current
			lastRead = time.Now()
		}
		previous = current
	}
}

// refresh leaves the last good plan in force on any error.
func (f *File) refresh(changed bool) {
	plan, err := Read(f.path)
	switch {
	case err == nil:
		_ = level.Info(f.logger).Log("msg", "Read the cabling plan again", "cables", len(plan.Cables))
	case changed:
		_ = level.Warn(f.logger).Log("msg", "Cannot read the cabling plan; keeping the last good one", "err", err)
		kept := *f.latest.Load()
		kept.Stale, plan = true, &kept
	default:
		return
	}
	f.latest.Store(plan)
	f.judgeSoon()
}

// Once does nothing, since Open has read the file.
func (*File) Once(context.Context) error { return nil }

// AddTo gives the plan that is in force.
func (f *File) AddTo(e *monitor.Evidence) { e.Fabric.Plan = f.latest.Load() }
