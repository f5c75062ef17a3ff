package jobs

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// The limits of what is served. A job beyond them still inhibits probes.
const (
	MaxJobs      = 256
	MaxNameBytes = 128
)

const listInterval = time.Second

// Source keeps the list of the host's jobs current, so that no scrape has to
// read the directory. It is a monitor.Source.
type Source struct {
	dir    *Dir
	logger log.Logger
	latest atomic.Pointer[node.Jobs]
}

// NewSource reads nothing yet.
func NewSource(dir *Dir, logger log.Logger) *Source { return &Source{dir: dir, logger: logger} }

// Run lists the directory every second until ctx ends.
func (s *Source) Run(ctx context.Context) error {
	ticker := time.NewTicker(listInterval)
	defer ticker.Stop()
	for {
		s.refresh()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// Once lists the directory.
func (s *Source) Once(context.Context) error {
	s.refresh()
	return nil
}

// AddTo gives the latest listing, and none before the first.
func (s *Source) AddTo(e *monitor.Evidence) { e.Jobs = s.latest.Load() }

func (s *Source) refresh() {
	jobs := jobsOf(s.dir.list(MaxJobs + 1))
	before := s.latest.Swap(jobs)
	alreadyLogged := before != nil && before.Gap == jobs.Gap
	if jobs.Gap != "" && !alreadyLogged {
		_ = level.Warn(s.logger).Log("msg", "Some jobs may be missing from ib_job_info",
			"dir", s.dir.path, "cause", jobs.Gap)
	}
}

// jobsOf turns a listing into jobs. It leaves out a name that is too long, because a shortened name
// could be another job's.
func jobsOf(names []string, err error) *node.Jobs {
	jobs := &node.Jobs{}
	if err != nil {
		jobs.Gap = text.Printable(fmt.Sprintf("the inhibit directory cannot be read, "+
			"which also stops bandwidth probes: %v", err))
		return jobs
	}
	for _, name := range names[:min(len(names), MaxJobs)] {
		if len(name) <= MaxNameBytes {
			jobs.IDs = append(jobs.IDs, text.Printable(name))
		} else {
			jobs.Gap = fmt.Sprintf("a file in the inhibit directory has a name longer than the limit of %d bytes",
				MaxNameBytes)
		}
	}
	if len(names) > MaxJobs {
		jobs.Gap = fmt.Sprintf("the inhibit directory holds more than the limit of %d files", MaxJobs)
	}
	slices.Sort(jobs.IDs)
	jobs.IDs = slices.Compact(jobs.IDs)
	return jobs
}
