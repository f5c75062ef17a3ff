// Package topology reads which switch this host's ports are declared to be on.
package topology

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/slurmconf"
	"github.com/ib-exporter/ib_exporter/internal/watch"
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
	// nodeName and ends are what the last reload looked for in the file.
	nodeName string
	ends     map[link.EndID]host.PortID
}

// NewFile reads nothing yet, so that neither a bad file nor a hung mount keeps the exporter from starting.
func NewFile(path string, h Host, logger log.Logger) *File {
	return &File{path: path, host: h, logger: logger}
}

// Check reads the file, and returns what is wrong with it.
func (f *File) Check() error {
	_, err := read(f.path, f.host.Node(), nil, func(string) {})
	return err
}

// read gives watch the other files on which the result depends.
func read(path, nodeName string, own map[link.EndID]host.PortID, watch func(string)) (node.Topology, error) {
	if ports, isSweep, err := readSweep(path, own); isSweep {
		return node.Topology{Ports: ports}, err
	}
	groups, err := slurmconf.NewReader(watch).Leaves(path)
	return node.Topology{Group: groupOf(groups, nodeName)}, err
}

// groupOf names the first group that lists a node, with or without its domain. It is empty if none does.
func groupOf(groups []slurmconf.Group, nodeName string) string {
	whole := strings.ToLower(nodeName)
	short, _, _ := strings.Cut(whole, ".")
	isNode := func(entry string) bool {
		return entry == whole || entry == short || strings.HasPrefix(entry, whole+".")
	}
	for _, group := range groups {
		if slices.ContainsFunc(group.Nodes, isNode) {
			return group.Name
		}
	}
	return ""
}

// Run reads the file at once, when it changes, and when the host has another name or other ports.
func (f *File) Run(ctx context.Context) error {
	file := watch.NewFile(f.path)
	file.Follow(ctx, func() error { return f.reload(file.Also) }, f.hostChanged)
	return nil
}

func (f *File) hostChanged() bool {
	return f.ends == nil || f.host.Node() != f.nodeName || !maps.Equal(endsOf(f.host.Latest().Verdict.Ports), f.ends)
}

// reload leaves the last topology in force on any error.
func (f *File) reload(watch func(string)) error {
	f.nodeName = f.host.Node()
	f.ends = endsOf(f.host.Latest().Verdict.Ports)
	last := cmp.Or(f.latest.Load(), &node.Topology{})
	topology, err := read(f.path, f.nodeName, f.ends, watch)
	topology.Failures = last.Failures
	switch {
	case err != nil:
		if !last.Failing {
			_ = level.Warn(f.logger).Log("msg", "Cannot read the topology file; keeping the last topology", "err", err)
		}
		topology = *last
		topology.Failing = true
		topology.Failures++
	case topology.Group == "" && topology.Ports == nil:
		_ = level.Warn(f.logger).Log("msg", "No topology names this host's leaf; a block, or one switch for all, is none",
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

// AddTo gives what was last read, and nothing before the first read.
func (f *File) AddTo(e *monitor.Evidence) { e.Topology = f.latest.Load() }
