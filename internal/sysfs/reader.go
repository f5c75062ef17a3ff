// Package sysfs reads a host's RDMA devices into values. On real adapters each
// read is a firmware command that can fail or hang, so results are partial and
// every device is read behind its own guard.
package sysfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

const classPath = "class/infiniband"

// Patience is the longest that a reading waits for a device.
const Patience = 4 * time.Second

// Scope says how much of a device to read.
type Scope uint8

// The scopes.
const (
	// Links is what verdicts need: states, rates, losses and PCIe links.
	Links Scope = 1 << iota
	traffic
	details
	// Counters is counters/, or what stands in for it among the hardware counters.
	Counters
	// HardwareCounters is hw_counters/.
	HardwareCounters
	// Statistics is what ethtool reports.
	Statistics
	// Everything is what a scrape serves.
	Everything = Links | details | Counters | HardwareCounters | Statistics
)

// Reader reads one tree, again and again. It is safe for concurrent use.
type Reader struct {
	allows  func(device string) bool
	virtual bool

	mu     sync.Mutex
	bus    busReader
	guards map[string]*guard
}

// NewReader never opens a device that allows turns down.
func NewReader(files tree.Tree, allows func(device string) bool) *Reader {
	shared := &source{tree: files}
	return &Reader{allows: allows, virtual: shared.isVirtualMachine(), bus: busReader{source: shared}, guards: map[string]*guard{}}
}

// Read reads the devices in parallel. One that has not answered by ctx's
// deadline, or within Patience, is returned as not responsive. The error is
// ctx's when it was cancelled, or says why no device could be listed.
func (r *Reader) Read(ctx context.Context, scope Scope) (*host.Host, error) {
	guards, err := r.listDevices()
	if err != nil {
		return nil, err
	}
	devices := readAll(ctx, guards, scope)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	uptime := parseDecimal([]byte(r.bus.once(tree.UptimeFile)))
	return &host.Host{
		Devices:    devices,
		Unattached: r.bus.unattached(devices),
		Uptime:     host.Reading[time.Duration]{Value: time.Duration(uptime.Value) * time.Second, OK: uptime.OK},
		Virtual:    r.virtual,
		RDMACM:     r.bus.exists("class/misc/rdma_cm"),
	}, nil
}

// Packets reads just the packet counters of a port that an earlier Read found,
// and of its virtual functions: a function's counters show only its own traffic.
func (r *Reader) Packets(ctx context.Context, id host.PortID) (total host.Reading[uint64]) {
	for _, device := range readAll(ctx, r.family(id.Device), traffic) {
		if !device.Responsive {
			return host.Reading[uint64]{}
		}
		for i := range device.Ports {
			if port := &device.Ports[i]; port.ID.Number == id.Number {
				packets := port.Packets()
				total.Value += packets.Value
				total.OK = total.OK || packets.OK
			}
		}
	}
	return total
}

// family is a device and the virtual functions that share its cable.
func (r *Reader) family(name string) (family []*guard) {
	r.mu.Lock()
	defer r.mu.Unlock()
	head := r.guards[name]
	if head == nil {
		return nil
	}
	physical := head.reader.outline.Load().PhysicalFunction()
	for _, other := range r.guards {
		device := other.reader.outline.Load()
		related := physical != "" && device.PhysicalFunction() == physical &&
			(device.VirtualFunction || head.reader.outline.Load().VirtualFunction)
		if other == head || related {
			family = append(family, other)
		}
	}
	return family
}

// Close lets go of every descriptor that no stuck read holds.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.guards, func(_ string, g *guard) bool { return g.retire() })
}

func (r *Reader) listDevices() ([]*guard, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names, err := r.bus.tree.List(classPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list %s: %w", classPath, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !r.allows(name) })
	maps.DeleteFunc(r.guards, func(name string, g *guard) bool {
		_, listed := slices.BinarySearch(names, name)
		return !listed && g.retire()
	})
	slices.SortFunc(names, text.Compare)
	guards := make([]*guard, len(names))
	for i, name := range names {
		if r.guards[name] == nil {
			r.guards[name] = &guard{reader: newDeviceReader(r.bus.tree, name)}
		}
		guards[i] = r.guards[name]
	}
	return guards, nil
}

func readAll(ctx context.Context, guards []*guard, scope Scope) []host.Device {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	deadline, _ := ctx.Deadline()
	flights := make([]*flight, len(guards))
	for i, g := range guards {
		flights[i] = g.request(scope, time.Until(deadline))
	}
	devices := make([]host.Device, 0, len(guards))
	for i, g := range guards {
		if device := g.await(ctx, flights[i]); device != nil {
			devices = append(devices, *device)
		}
	}
	return devices
}
