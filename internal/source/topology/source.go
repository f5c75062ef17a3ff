package topology

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

const (
	// pollInterval is how often the file is checked for a change, by stat alone.
	pollInterval = time.Second
	// retryInterval is how often a file that could not be read is tried again unchanged.
	retryInterval = 30 * time.Second

	maxSlurmBytes, maxSweepBytes = 8 << 20, 512 << 20
)

// Host is what a File needs of a monitor.Monitor.
type Host interface {
	Node() string
	Latest() *monitor.Status
	JudgeSoon()
}

// File is a topology file that is watched. It is a monitor.Source.
type File struct {
	path   string
	host   Host
	logger log.Logger
	latest atomic.Pointer[node.Topology]
}

// Open returns an error for a bad file. Unless strict is true, it accepts a file
// that is missing or empty, since that may be written later.
func Open(path string, h Host, logger log.Logger, strict bool) (*File, error) {
	f := &File{path: path, host: h, logger: logger}
	topology, err := read(path, h.Node(), nil)
	if err != nil && (strict || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errEmpty)) {
		return nil, err
	}
	topology.Failing = err != nil
	f.latest.Store(&topology)
	return f, nil
}

var errEmpty = errors.New("the file is empty")

func read(path, nodeName string, own map[link.EndID]host.PortID) (topology node.Topology, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return topology, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSweepBytes {
		return topology, fmt.Errorf("%s: want a plain file of up to %d MiB", path, maxSweepBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return topology, err
	}
	defer file.Close()
	if topology, err = parse(bufio.NewReader(file), nodeName, own); err != nil {
		return node.Topology{}, fmt.Errorf("%s: %w", path, err)
	}
	return topology, nil
}

func parse(file *bufio.Reader, node string, own map[link.EndID]host.PortID) (topology node.Topology, err error) {
	const byteOrderMark = "\ufeff"
	if start, _ := file.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = file.Discard(len(start)) // They are buffered.
	}
	start, _ := file.Peek(file.Size())
	start = bytes.TrimSpace(start)
	switch {
	case len(start) == 0:
		return topology, errEmpty
	case bytes.IndexByte(start, 0) >= 0:
		return topology, errors.New("it is not UTF-8 text")
	case start[0] == '{':
		topology.Ports, err = parseSweep(file, own)
		return topology, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSlurmBytes+1))
	if err == nil && len(data) > maxSlurmBytes {
		err = fmt.Errorf("larger than the limit of %d MiB for a topology.conf", maxSlurmBytes>>20)
	}
	if err == nil {
		topology.Group, err = parseSlurm(string(data), node)
	}
	return topology, err
}

// stamp changes when the file changes, or when the node name that is looked up in it does.
type stamp struct {
	size, modified int64
	node           string
}

// Run reads the file again once it has changed and then stopped changing, or the host has other ports.
func (f *File) Run(ctx context.Context) error {
	go func() { // A read from a hung mount cannot be cancelled, and must not hold up the exit.
		var seen, done stamp
		var ends map[link.EndID]host.PortID
		var lastRead time.Time
		for tick := time.Tick(pollInterval); ctx.Err() == nil; <-tick {
			previous := seen
			own := endsOf(f.host.Latest().Verdict.Ports)
			seen = stamp{node: f.host.Node()}
			if info, err := os.Stat(f.path); err == nil {
				seen.size, seen.modified = info.Size(), info.ModTime().UnixNano()
			}
			retry := f.latest.Load().Failing && time.Since(lastRead) >= retryInterval
			if seen == previous && (seen != done || retry || !maps.Equal(own, ends)) {
				done = seen
				ends = own
				lastRead = time.Now()
				f.refresh(seen.node, own)
			}
		}
	}()
	<-ctx.Done()
	return nil
}

// refresh leaves the last topology in force on any error.
func (f *File) refresh(node string, own map[link.EndID]host.PortID) {
	last := f.latest.Load()
	topology, err := read(f.path, node, own)
	if err != nil {
		topology = *last
		if last.Failures == 0 || !last.Failing {
			_ = level.Warn(f.logger).Log("msg", "Cannot read the topology file; keeping the last topology", "err", err)
		}
		topology.Failing = true
		topology.Failures = last.Failures + 1
	} else if topology.Failures = last.Failures; topology.Group == "" && topology.Ports == nil {
		_ = level.Warn(f.logger).Log("msg", "The topology file does not name this host", "file", f.path, "node", node)
	}
	f.latest.Store(&topology)
	f.host.JudgeSoon()
}

// endsOf returns the ids by which a sweep may name each port.
func endsOf(ports []node.PortVerdict) map[link.EndID]host.PortID {
	ends := map[link.EndID]host.PortID{}
	for i := range ports {
		if id := &ports[i].Identity; id.NodeGUID != 0 {
			ends[link.EndID{GUID: id.NodeGUID, Port: id.Number}] = id.PortID
		}
		if id := &ports[i].Identity; id.PortGUID != 0 {
			ends[link.EndID{GUID: id.PortGUID, Port: id.Number}] = id.PortID
		}
	}
	return ends
}

// Once does nothing, since only the exporter has the flag.
func (*File) Once(context.Context) error { return nil }

// AddTo gives what was last read.
func (f *File) AddTo(e *monitor.Evidence) { e.Topology = f.latest.Load() }
