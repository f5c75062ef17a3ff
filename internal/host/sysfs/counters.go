package sysfs

import (
	"errors"
	"math"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Each failed read of a restricted function writes a line to the kernel log. So a file that fails
// twice in a row is not read for a while, and that pause doubles with each further failure.
const (
	firstRest   = 30 * time.Second
	longestRest = time.Hour
)

// cacheKey is the one file whose read fills mlx5's cache of all hw_counters.
// Read first, it saves up to three firmware commands for each of the others.
const cacheKey = "rx_write_requests"

// counterSet reads a directory of counters.
type counterSet struct {
	dir *directory
	// scope is the Scope that reads every file of the set.
	scope Scope
	// describe gives a file's counter name and the value at which it sticks.
	describe func(file string) (name string, limit uint64)
	files    []counterFile
	// settled is false until a second listing agrees with the first: the kernel
	// fills a directory after it appears, and its stamp does not show that.
	settled bool
	// answered is set by the first read that works, and invalid by one that gives EINVAL.
	answered, invalid bool
	// vital is true where only a device that has failed refuses these reads. Its files rest for firstRest at most, so
	// that fault does not outlast its cause. fault is the driver's error if all of the last reads failed.
	vital bool
	fault string
}

type counterFile struct {
	file, name string
	limit      uint64
	// scope holds every Scope that needs this counter.
	scope    Scope
	failures int
	restEnds time.Time
}

func portCounter(file string) (string, uint64) { return file, host.CounterLimit(file) }

// Hardware counters wrap, so none sticks.
func hardwareCounter(file string) (string, uint64) { return file, math.MaxUint64 }

// extendedCounter names a file of counters_ext/ like its twin in counters/.
func extendedCounter(file string) (string, uint64) {
	if strings.Contains(file, "cast_") {
		return strings.TrimPrefix(file, "port_"), math.MaxUint64
	}
	return strings.TrimSuffix(file, "_64"), math.MaxUint64
}

// alsoNeededBy gives the scopes that need a counter, whichever directory holds it.
func alsoNeededBy(name string) Scope {
	flows := host.FlowsOf(name)
	switch {
	case slices.Contains(flows, host.PacketsSent):
		return Counters | traffic | counterErrors
	case slices.Contains(flows, host.Retries):
		return hardwareErrors
	case host.CountsCableErrors(name):
		return counterErrors
	case slices.Contains(flows, host.PacketsReceived):
		return Counters | traffic
	case slices.Contains(flows, host.BytesReceived), slices.Contains(flows, host.BytesSent):
		return Counters
	case name == "link_downed", host.CountsStalls(name):
		return Links
	}
	return 0
}

// read appends the readable counters in scope, unless counters already has one of the same name.
func (c *counterSet) read(counters []host.Counter, scope Scope, now time.Time) []host.Counter {
	changed := c.dir.refresh()
	if changed || !c.settled {
		filesChanged := c.relist()
		c.settled = !changed && !filesChanged
	}
	given := len(counters)
	var failure error
	if scope&c.scope != 0 {
		counters = slices.Grow(counters, len(c.files))
	}
	for i := range c.files {
		file := &c.files[i]
		if file.scope&scope == 0 || now.Before(file.restEnds) || host.Find(counters[:given], file.name).OK {
			continue
		}
		data, err := c.dir.read(file.file)
		if err != nil {
			failure = err
			file.fail(now, c.vital)
			c.invalid = c.invalid || errors.Is(err, syscall.EINVAL)
			continue
		}
		file.failures = 0
		c.answered = true
		c.fault = ""
		if value := parseDecimal(data); value.OK {
			counters = append(counters, host.Counter{
				Name: file.name, Value: value.Value, Saturated: value.Value == file.limit,
			})
		}
	}
	if c.vital && failure != nil && len(counters) == given {
		c.fault = commandFault(failure)
	}
	return counters
}

// commandFault is driverFault for a read that is a command to the device. EFA gives ENODEV once it has given the
// device up, and EOPNOTSUPP when the device has answered that it lacks the command (efa_com.c).
func commandFault(err error) string {
	switch {
	case errors.Is(err, syscall.ENODEV):
		return syscall.ENODEV.Error()
	case errors.Is(err, syscall.EOPNOTSUPP):
		return ""
	}
	return driverFault(err)
}

func (c *counterSet) refused() bool { return c.invalid && !c.answered }

// relist reports whether the set of files changed.
func (c *counterSet) relist() bool {
	names := slices.DeleteFunc(c.dir.list(c.dir.path), func(name string) bool { return name == "lifespan" })
	if i := slices.Index(names, cacheKey); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, cacheKey)
	}
	if slices.EqualFunc(names, c.files, func(name string, known counterFile) bool { return name == known.file }) {
		return false
	}
	c.files = make([]counterFile, len(names))
	for i, file := range names {
		name, limit := c.describe(file)
		c.files[i] = counterFile{file: file, name: name, limit: limit, scope: c.scope | alsoNeededBy(name)}
	}
	return true
}

// wake ends the pause of every failing file. Call it when the cause of the failures may have passed.
func (c *counterSet) wake() {
	for i := range c.files {
		c.files[i].failures = 0
		c.files[i].restEnds = time.Time{}
	}
}

func (f *counterFile) fail(now time.Time, vital bool) {
	f.failures++
	if vital {
		f.failures = min(f.failures, 2)
	}
	if f.failures >= 2 {
		f.restEnds = now.Add(min(firstRest<<min(f.failures-2, 16), longestRest))
	}
}
