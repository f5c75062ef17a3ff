// Package sysfs reads a host's RDMA devices into values. On real adapters each
// read is a firmware command that can fail or hang, so results are partial and
// every device is read behind its own guard.
package sysfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/text"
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
	counterErrors
	hardwareErrors
	// Errors is what the verdicts on errors need, besides Links.
	Errors = counterErrors | hardwareErrors | Statistics
	// Everything is what a scrape serves. It includes Errors, so that a scrape's read can answer for a verdict's.
	Everything = Links | details | Counters | HardwareCounters | Errors
)

// Without also leaves out what the verdicts on errors would read of the unwanted scopes.
func (s Scope) Without(unwanted Scope) Scope {
	if unwanted&Counters != 0 {
		unwanted |= counterErrors
	}
	if unwanted&HardwareCounters != 0 {
		unwanted |= hardwareErrors
	}
	return s &^ unwanted
}

// Reader reads one tree, again and again. It is safe for concurrent use.
type Reader struct {
	files       tree.Tree
	allows      func(device string) bool
	verbsOwners atomic.Pointer[verbsOwners]
	paths       *pathsWatcher

	mu       sync.Mutex
	virtual  host.Reading[bool]
	platform platform
	bus      busReader
	guards   map[string]*guard
}

// NewReader returns a Reader that opens only the devices for which allows returns true.
func NewReader(files tree.Tree, allows func(device string) bool) *Reader {
	return &Reader{
		files: files, allows: allows, paths: newPathsWatcher(files), bus: busReader{source: newSource(files)},
		guards: map[string]*guard{},
	}
}

// Read reads the devices in parallel. One that has not answered within Patience is returned as not responsive. So is
// one that misses an earlier deadline of ctx, but the reading is then Hurried, and later readings are not affected.
// The error is ctx's when it was cancelled, or says why no device could be listed.
func (r *Reader) Read(ctx context.Context, scope Scope) (*host.Host, error) {
	guards, unlisted, err := r.listDevices()
	if err != nil {
		return nil, err
	}
	r.verbsOwners.Store(&verbsOwners{})
	devices, trouble, hurried := readAll(ctx, guards, scope)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	reading := &host.Host{Devices: devices, Hurried: hurried, Trouble: trouble}
	r.readMachine(reading, unlisted)
	reading.GPUPaths = r.paths.get(ctx, reading)
	return reading, nil
}

// readMachine adds what belongs to no device. unlisted is the trouble that the listing of devices met.
func (r *Reader) readMachine(reading *host.Host, unlisted string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.virtual.OK {
		r.virtual = host.Read(r.bus.isVirtualMachine())
	}
	uptime := r.bus.number(tree.UptimeFile)
	r.bus.survey(reading)
	anyHasVerbs := slices.ContainsFunc(reading.Devices, func(d host.Device) bool { return d.Responsive && !d.LacksVerbs })
	reading.Uptime = host.Reading[time.Duration]{Value: time.Duration(uptime.Value) * time.Second, OK: uptime.OK}
	reading.Virtual = r.virtual.Value
	reading.UnplugsAdapters = r.platform.unplugsAdapters(r.bus.source, len(reading.Devices))
	reading.RDMACM = r.bus.exists("class/misc/rdma_cm")
	reading.VerbsLoaded = anyHasVerbs || r.bus.exists(verbsClass+"/abi_version")
	shortage := cmp.Or(r.bus.takeShortage(), unlisted)
	if shortage != "" || reading.Trouble != "" && !reading.Hurried {
		r.virtual = host.Reading[bool]{}
		r.platform = platform{}
		r.bus.functions = nil
	}
	reading.Trouble = cmp.Or(shortage, reading.Trouble)
}

// Packets reads just the packet counters of a port that an earlier Read found,
// and of its virtual functions: a function's counters show only its own traffic.
func (r *Reader) Packets(ctx context.Context, id host.PortID) (total host.Reading[uint64]) {
	devices, _, _ := readAll(ctx, r.family(id.Device), traffic)
	for _, device := range devices {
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
	own := head.reader.outline.Load()
	physical := own.PhysicalFunction()
	for _, other := range r.guards {
		device := other.reader.outline.Load()
		sameFunction := physical != "" && device.PhysicalFunction() == physical
		related := sameFunction && (device.VirtualFunction || own.VirtualFunction)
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

// listDevices lists the devices. If the exporter itself lacks the resources to list them, it returns
// the devices that it knew before, and trouble says why.
func (r *Reader) listDevices() (guards []*guard, trouble string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names, err := r.bus.tree.List(classPath)
	trouble = r.bus.takeShortage()
	if trouble != "" {
		names = slices.Sorted(maps.Keys(r.guards))
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("list %s: %w", classPath, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !r.allows(name) })
	maps.DeleteFunc(r.guards, func(name string, g *guard) bool {
		_, listed := slices.BinarySearch(names, name)
		return !listed && g.retire()
	})
	slices.SortFunc(names, text.Compare)
	guards = make([]*guard, len(names))
	for i, name := range names {
		if r.guards[name] == nil {
			r.guards[name] = &guard{reader: newDeviceReader(r.files, name, &r.verbsOwners)}
		}
		guards[i] = r.guards[name]
	}
	return guards, trouble, nil
}

func readAll(ctx context.Context, guards []*guard, scope Scope) (devices []host.Device, trouble string, hurried bool) {
	wait, cancel := newWait(ctx)
	defer cancel()
	reads := make([]*sharedRead, len(guards))
	for i, g := range guards {
		reads[i] = g.request(scope)
	}
	devices = make([]host.Device, 0, len(guards))
	for i, g := range guards {
		if reading := g.await(wait, reads[i]); reading.device != nil {
			devices = append(devices, *reading.device)
			trouble = cmp.Or(trouble, reading.trouble)
		}
	}
	if wait.hurried {
		trouble = cmp.Or(trouble, "the caller could not wait for every device")
	}
	return devices, trouble, wait.hurried
}
