package sysfs

import (
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// deviceReader reads one device. Any read may block, so only its guard's
// goroutine calls it.
type deviceReader struct {
	name          string
	dir, portsDir *directory
	identity      host.Identity
	ports         []*portReader
	hops          []hopReader
	aer           aerReader
	hardware      counterSet
	hwmon         *backgroundValue[[]host.Temperature]
	interfaces    functionInterfaces
	verbs         verbsReader
	// verbsOwners is shared by all devices, and replaced for each reading.
	verbsOwners *atomic.Pointer[verbsOwners]
	// outline is what can be said of the device while a read is stuck.
	outline atomic.Pointer[host.Device]
}

func newDeviceReader(files tree.Tree, name string, owners *atomic.Pointer[verbsOwners]) *deviceReader {
	shared := newSource(files)
	dir := classPath + "/" + name
	reader := &deviceReader{
		name:        text.Printable(name),
		dir:         shared.directory(dir),
		portsDir:    shared.directory(dir + "/ports"),
		verbsOwners: owners,
		hardware: counterSet{
			dir: shared.directory(dir + "/hw_counters"), scope: HardwareCounters, describe: hardwareCounter,
		},
		interfaces: functionInterfaces{source: shared, path: dir + "/device/net"},
	}
	reader.publishOutline()
	return reader
}

// deviceReading is the outcome of one read.
type deviceReading struct {
	// device is nil when it is gone.
	device *host.Device
	// trouble is as in host.Host. The device is then only an outline.
	trouble string
}

func (r *deviceReader) read(scope Scope) deviceReading {
	before := r.outline.Load()
	device := r.readParts(scope)
	trouble := r.dir.takeShortage()
	if trouble != "" { // Whatever the reader has cached from this read may be wrong.
		device = before
		r.outline.Store(before)
	}
	if trouble != "" || device == nil {
		r.close()
	}
	return deviceReading{device, trouble}
}

func (r *deviceReader) readParts(scope Scope) *host.Device {
	now := time.Now()
	if r.dir.refresh() {
		r.closeParts()
		r.readIdentity()
	}
	if r.portsDir.refresh() {
		r.listPorts()
	}
	device := &host.Device{Name: r.name, Responsive: true, ReadAt: now, Identity: r.identity}
	device.Ports = make([]host.Port, len(r.ports))
	for i, port := range r.ports {
		port.refresh(scope, &device.Ports[i])
	}
	free := r.interfaces.handOut(r.ports)
	for i, port := range r.ports {
		port.read(scope, &device.Ports[i], !r.identity.VirtualFunction, now)
	}
	if scope&Links != 0 {
		device.Unclaimed = unclaimed(free, device.Ports)
		for _, hop := range r.hops {
			device.PCIe = append(device.PCIe, hop.read())
		}
		device.LacksVerbs = !r.verbs.exists(r.dir, r.name, r.verbsOwners.Load(), now)
		r.publishOutline()
		device.HardwareCounters = r.hardware.read(nil, scope, now)
		if !r.identity.VirtualFunction {
			device.Temperatures = r.temperatures(now)
		}
	}
	if scope&details != 0 {
		device.PCIeErrors = r.aer.read()
		device.VerbsObstacle = r.verbs.obstacle(r.dir, now)
	}
	if !r.dir.exists(r.dir.path + "/ports") {
		return nil
	}
	return device
}

func (r *deviceReader) listPorts() {
	r.closePorts()
	for _, name := range r.dir.list(r.portsDir.path) {
		// Port 0 is a switch's management port, which has no cable.
		if number, err := strconv.Atoi(name); err == nil && number > 0 && name == strconv.Itoa(number) {
			r.ports = append(r.ports, newPortReader(r, number))
		}
	}
	slices.SortFunc(r.ports, func(a, b *portReader) int { return a.outline.ID.Compare(b.outline.ID) })
}

func (r *deviceReader) publishOutline() {
	outline := &host.Device{Name: r.name, Identity: r.identity}
	for _, port := range r.ports {
		outline.Ports = append(outline.Ports, port.outline)
	}
	r.outline.Store(outline)
}

// wake gives counters that failed while the device was stuck another try.
func (r *deviceReader) wake() {
	r.hardware.wake()
	for _, port := range r.ports {
		port.wake()
	}
}

func (r *deviceReader) closePorts() {
	for _, port := range r.ports {
		port.close()
	}
	r.ports = nil
}

func (r *deviceReader) closeParts() {
	r.closePorts()
	for _, hop := range r.hops {
		hop.dir.close()
	}
	r.portsDir.close()
	r.hardware.dir.close()
	r.aer.close()
	r.hwmon = nil
	r.aer = aerReader{}
	r.hops = nil
	r.verbs = verbsReader{}
	r.interfaces.known = nil
}

// close lets go of every descriptor. A later read starts afresh.
func (r *deviceReader) close() {
	r.closeParts()
	r.dir.close()
}
