// Package host describes one machine's RDMA hardware as plain values. It does
// no I/O: sysfs fills these types and package node judges them.
package host

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Reading is a value that may not have been read. Absent is not zero.
type Reading[T any] struct {
	Value T
	OK    bool
}

// Read wraps a value that was read.
func Read[T any](value T) Reading[T] { return Reading[T]{Value: value, OK: true} }

// Host is one reading of a machine. Readings are shared: never modify one.
type Host struct {
	// Devices are sorted by name.
	Devices []Device
	// Unattached are the physical PCI network functions that show no RDMA device.
	Unattached []Function
	// GPUs are sorted by address.
	GPUs []GPU
	// DataDirect are the ConnectX-8 functions of that name.
	DataDirect []PCIPlace
	// GPUPaths is nil without GPUs and devices, and while it cannot be read.
	GPUPaths *GPUPaths
	// UnplugsAdapters is true for a machine that takes an adapter off the bus when its last cable is pulled.
	UnplugsAdapters bool
	Uptime          Reading[time.Duration]
	// Virtual is true when the DMI files show a virtual machine, whose PCIe
	// figures are invented.
	Virtual bool
	// RDMACM is true when the kernel offers rdma_cm to user space.
	RDMACM bool
	// VerbsLoaded is true when the ib_uverbs module is known to be loaded.
	VerbsLoaded bool
	// Trouble says why the exporter itself could not read the host: it lacked
	// descriptors, memory or time. Whatever is absent from the reading then means nothing.
	Trouble string
	// Hurried is true if the Trouble is that the caller's deadline came first. Such a reading is for that caller alone.
	Hurried bool
}

// Ports yields every port with its device.
func (h *Host) Ports() iter.Seq2[*Device, *Port] {
	return func(yield func(*Device, *Port) bool) {
		for i := range h.Devices {
			device := &h.Devices[i]
			for j := range device.Ports {
				if !yield(device, &device.Ports[j]) {
					return
				}
			}
		}
	}
}

// Function is a PCI function.
type Function struct {
	Address string
	PCIPlace
	Seat Seat
	// Driver is empty when none is bound.
	Driver     string
	InfiniBand bool
	// Model is as in Identity.
	Model string
	// InOtherNamespace is true when its RDMA device was moved into a container,
	// and DeviceName is then that device's name.
	InOtherNamespace bool
	DeviceName       string
	// HasInterface is true when its driver has made a network interface, in any namespace.
	HasInterface bool
}

// HandedOver reports whether a virtual machine, a container or a driver in user space has the function.
func (f Function) HandedOver() bool {
	return f.InOtherNamespace || f.Driver == "pci-stub" || f.Driver == "pciback" ||
		strings.Contains(f.Driver, "vfio") || strings.Contains(f.Driver, "uio")
}

// Device is one entry of /sys/class/infiniband.
type Device struct {
	Name string
	// Responsive is false when its reads did not return in time. It then holds
	// only what does not change, if that was ever read.
	Responsive bool
	// ReadAt orders the readings of concurrent scrapes.
	ReadAt time.Time
	Identity
	// VerbsObstacle says why verbs cannot work on the device; empty when they can.
	VerbsObstacle string
	// LacksVerbs is true when the kernel shows no verbs device for it.
	LacksVerbs bool
	// Unclaimed counts the function's interfaces that none of its ports is known to own.
	Unclaimed Interfaces
	// PCIe lists the links from the adapter to the root; a virtual function's
	// are its parent's. It is empty for software devices.
	PCIe []PCIeHop
	// PCIeErrors are those of the adapter's own PCIe link.
	PCIeErrors []PCIeErrors
	// HardwareCounters are the device-wide files of hw_counters/.
	HardwareCounters []Counter
	// Temperatures are read once a minute.
	Temperatures []Temperature
	Ports        []Port
}

// NodeType is the number in a device's node_type file.
type NodeType int

// The node types, from the kernel's enum rdma_node_type. EFA is Unspecified.
const (
	UnknownNode NodeType = iota
	ChannelAdapter
	Switch
	Router
	RNIC
	USNIC
	USNICUDP
	Unspecified
)

// Identity is what does not change while a device exists. What a driver does
// not provide is empty.
type Identity struct {
	BoardID, Firmware, HCAType, Driver string
	Description                        string
	NodeType                           NodeType
	NodeGUID, SystemGUID               link.GUID
	PCIAddress                         string
	// Model is the function's PCI vendor and device ids, like "0x15b3:0x1021".
	Model string
	// ManagesSwitches is true when the card's VPD, which only root reads, marks it as an NVLink bridge.
	ManagesSwitches bool
	// VirtualFunction is true for SR-IOV functions and sub-functions.
	VirtualFunction bool
	// Parent is the PCI address of a virtual function's physical function.
	Parent string
	PCIPlace
	// Seat is empty for a virtual function.
	Seat Seat
	// LocalCPUs is the kernel's list of the CPUs near the adapter, like "0-31,64-95".
	LocalCPUs string
}

// PhysicalFunction is the PCI address of the function that owns the cable.
func (i *Identity) PhysicalFunction() string { return cmp.Or(i.Parent, i.PCIAddress) }

// CardOf is a PCI address without its function number; empty for a software device's.
func CardOf(address string) string {
	card, _, _ := strings.Cut(address, ".")
	return card
}

// PCIeHop is one PCIe link, between an endpoint or a switch's upstream port
// and the bridge above it.
type PCIeHop struct {
	Address, ParentAddress  string
	Current, Max, ParentMax link.PCIe
}

// PCIeErrors is one total of Advanced Error Reporting.
type PCIeErrors struct {
	// Severity is "correctable", "nonfatal" or "fatal".
	Severity string
	// AtBridge is true for the count of the bridge across the link, which may be the only end that notices.
	AtBridge bool
	Count    uint64
}
