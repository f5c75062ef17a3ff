package plan

import (
	"context"
	"sync/atomic"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// File is a plan that is read again when it changes. It is a monitor.Source.
type File struct {
	path      string
	logger    log.Logger
	judgeSoon func()
	latest    atomic.Pointer[cabling.Plan]
	file      *watch.File
	// lastError is empty while the file is good.
	lastError string
}

// Open refuses a plan that cannot be read, since there is no earlier one to keep.
func Open(path string, judgeSoon func(), logger log.Logger) (*File, error) {
	f := &File{path: path, logger: logger, judgeSoon: judgeSoon, file: watch.NewFile(path)}
	plan, err := Read(path)
	if err != nil {
		return nil, err
	}
	f.latest.Store(plan)
	return f, nil
}

// Run reads the file again when it changes.
func (f *File) Run(ctx context.Context) error {
	f.file.Follow(ctx, f.reload, nil)
	return nil
}

// reload leaves the last good plan in force on any error, and logs an error once however often it repeats.
func (f *File) reload() error {
	plan, err := Read(f.path)
	switch {
	case err == nil:
		_ = level.Info(f.logger).Log("msg", "Read the cabling plan again", "cables", len(plan.Cables))
		f.lastError = ""
	case err.Error() == f.lastError:
		return err
	default:
		_ = level.Warn(f.logger).Log("msg", "Cannot read the cabling plan; keeping the last good one", "err", err)
		f.lastError = err.Error()
		kept := *f.latest.Load()
		kept.Stale = true
		plan = &kept
	}
	f.latest.Store(plan)
	f.judgeSoon()
	return err
}

// Once does nothing, since Open has read the file.
func (*File) Once(context.Context) error { return nil }

// AddTo gives the plan that is in force.
func (f *File) AddTo(e *monitor.Evidence) { e.Fabric.Plan = f.latest.Load() }
