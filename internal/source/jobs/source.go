// Package jobs knows which jobs run on this host: those that have an RDMA device open, and those for which
// a scheduler's hook keeps a file in the inhibit directory.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/restrack"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// The limits of what is served, from the directory and from the devices each. A job beyond them still inhibits probes.
const (
	MaxJobs      = 256
	MaxNameBytes = 128
)

const (
	listInterval = time.Second
	findInterval = 5 * time.Second
)

// Source keeps the list of the host's jobs current, so that no scrape has to look for them. It is a monitor.Source.
type Source struct {
	dir    *Dir
	finder *Finder
	logger log.Logger
	// hooked are the directory's jobs, and found are the finder's. Each is nil while that has no way to tell.
	hooked, found atomic.Pointer[node.Jobs]
	// slurmJob is true while a Slurm job has a device open.
	slurmJob atomic.Bool
}

// NewSource reads nothing yet. Either dir or finder may be nil.
func NewSource(dir *Dir, finder *Finder, logger log.Logger) *Source {
	return &Source{dir: dir, finder: finder, logger: logger}
}

// Inhibited reports whether a job has claimed the host. A pod does not by having a device open, since it may be
// a daemon. A nil Source knows of no job.
func (s *Source) Inhibited() bool { return s != nil && (s.slurmJob.Load() || s.dir.Inhibited()) }

// Run follows the directory and the devices until ctx ends. Neither holds up the other.
func (s *Source) Run(ctx context.Context) error {
	var tasks sync.WaitGroup
	if s.dir != nil {
		tasks.Go(func() { repeat(ctx, listInterval, s.list) })
	}
	if s.finder != nil {
		tasks.Go(func() { repeat(ctx, findInterval, s.find) })
	}
	tasks.Wait()
	return nil
}

func repeat(ctx context.Context, interval time.Duration, task func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		task()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Once does nothing, since only the exporter follows jobs.
func (*Source) Once(context.Context) error { return nil }

// AddTo gives the latest jobs, and none before the first look.
func (s *Source) AddTo(e *monitor.Evidence) {
	hooked, found := s.hooked.Load(), s.found.Load()
	if hooked == nil || found == nil {
		e.Jobs = cmp.Or(hooked, found)
		return
	}
	e.Jobs = &node.Jobs{IDs: sortedSet(slices.Concat(hooked.IDs, found.IDs)), Gap: cmp.Or(hooked.Gap, found.Gap)}
}

func (s *Source) list() { s.publish(&s.hooked, jobsOf(s.dir.list(MaxJobs+1))) }

func (s *Source) find() {
	found, err := s.finder.find()
	hasSlurmJob := slices.ContainsFunc(found, func(j job) bool { return !j.isPod })
	listingFailed := err != nil && !errors.Is(err, errHidden) && !errors.Is(err, restrack.ErrUnsupported)
	if hasSlurmJob || !listingFailed { // A failure does not show that a job has ended.
		s.slurmJob.Store(hasSlurmJob)
	}
	hooksSuffice := s.dir != nil && errors.Is(err, errHidden)
	if hooksSuffice || errors.Is(err, restrack.ErrUnsupported) {
		s.found.Store(nil)
		return
	}
	jobs := &node.Jobs{}
	for _, j := range found[:min(len(found), MaxJobs)] {
		jobs.IDs = append(jobs.IDs, j.id)
	}
	jobs.IDs = sortedSet(jobs.IDs)
	switch {
	case err != nil:
		jobs.Gap = fmt.Sprintf("cannot tell who has a device open: %v", err)
	case len(found) > MaxJobs:
		jobs.Gap = fmt.Sprintf("more than the limit of %d jobs have a device open", MaxJobs)
	}
	s.publish(&s.found, jobs)
}

// publish stores the jobs, and logs a gap when it begins.
func (s *Source) publish(latest *atomic.Pointer[node.Jobs], jobs *node.Jobs) {
	before := latest.Swap(jobs)
	alreadyLogged := before != nil && before.Gap == jobs.Gap
	if jobs.Gap != "" && !alreadyLogged {
		_ = level.Warn(s.logger).Log("msg", "Some jobs may be missing from ib_job_info", "cause", jobs.Gap)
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
	jobs.IDs = sortedSet(jobs.IDs)
	return jobs
}

func sortedSet(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}
