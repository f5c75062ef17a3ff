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

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

const (
	maxSlurmBytes = 8 << 20
	maxSweepBytes = 512 << 20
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
	file   *watch.File
	latest atomic.Pointer[node.Topology]
	// nodeName and ends are what the last reload looked for in the file.
	nodeName string
	ends     map[link.EndID]host.PortID
}

// Open returns an error for a bad file. Unless strict is true, it accepts a file
// that is missing or empty, since that may be written later.
func Open(path string, h Host, logger log.Logger, strict bool) (*File, error) {
	f := &File{path: path, host: h, logger: logger, file: watch.NewFile(path)}
	topology, err := read(path, h.Node(), nil)
	unwritten := errors.Is(err, fs.ErrNotExist) || errors.Is(err, errEmpty)
	if err != nil && (strict || !unwritten) {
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
	topology, err = parse(bufio.NewReader(file), nodeName, own)
	if err != nil {
		return node.Topology{}, fmt.Errorf("%s: %w", path, err)
	}
	return topology, nil
}

func parse(file *bufio.Reader, nodeName string, own map[link.EndID]host.PortID) (topology node.Topology, err error) {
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
		topology.Group, err = parseSlurm(string(data), nodeName)
	}
	return topology, err
}

// Run reads the file again when it changes, and when the host has another name or other ports.
func (f *File) Run(ctx context.Context) error {
	f.file.Follow(ctx, f.reload, f.hostChanged)
	return nil
}

func (f *File) hostChanged() bool {
	return f.host.Node() != f.nodeName || !maps.Equal(endsOf(f.host.Latest().Verdict.Ports), f.ends)
}

// reload leaves the last topology in force on any error.
func (f *File) reload() error {
	f.nodeName = f.host.Node()
	f.ends = endsOf(f.host.Latest().Verdict.Ports)
	last := f.latest.Load()
	topology, err := read(f.path, f.nodeName, f.ends)
	topology.Failures = last.Failures
	switch {
	case err != nil:
		alreadyLogged := last.Failing && last.Failures > 0
		if !alreadyLogged {
			_ = level.Warn(f.logger).Log("msg", "Cannot read the topology file; keeping the last topology", "err", err)
		}
		topology = *last
		topology.Failing = true
		topology.Failures++
	case topology.Group == "" && topology.Ports == nil:
		_ = level.Warn(f.logger).Log("msg", "The topology file does not name this host",
			"file", f.path, "node", f.nodeName)
	}
	f.latest.Store(&topology)
	f.host.JudgeSoon()
	return err
}

// endsOf returns the ids by which a sweep may name each port.
func endsOf(ports []node.PortVerdict) map[link.EndID]host.PortID {
	ends := map[link.EndID]host.PortID{}
	for i := range ports {
		id := &ports[i].Identity
		if id.NodeGUID != 0 {
			ends[link.EndID{GUID: id.NodeGUID, Port: id.Number}] = id.PortID
		}
		if id.PortGUID != 0 {
			ends[link.EndID{GUID: id.PortGUID, Port: id.Number}] = id.PortID
		}
	}
	return ends
}

// Once does nothing, since only the exporter has the flag.
func (*File) Once(context.Context) error { return nil }

// AddTo gives what was last read.
func (f *File) AddTo(e *monitor.Evidence) { e.Topology = f.latest.Load() }
