// Package host describes one machine's RDMA hardware as plain values. It does
// no I/O: sysfs fills these types and health judges them.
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
	Uptime     Reading[time.Duration]
	// Virtual is true when the DMI files show a virtual machine, whose PCIe
	// figures are invented.
	Virtual bool
	// RDMACM is true when the kernel offers rdma_cm to user space.
	RDMACM bool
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
	// Driver is empty when none is bound.
	Driver     string
	InfiniBand bool
	// InOtherNamespace is true when its RDMA device was moved into a container.
	InOtherNamespace bool
}

// HandedOver reports whether a virtual machine or a container has the function.
func (f Function) HandedOver() bool {
	return f.InOtherNamespace || f.Driver == "pci-stub" || strings.Contains(f.Driver, "vfio")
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
	// PCIe lists the links from the adapter to the root; a virtual function's
	// are its parent's. It is empty for software devices.
	PCIe []PCIeHop
	// HardwareCounters are the device-wide files of hw_counters/.
	HardwareCounters []Counter
	Ports            []Port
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
	// VirtualFunction is true for SR-IOV functions and sub-functions.
	VirtualFunction bool
	// Parent is the PCI address of a virtual function's physical function.
	Parent   string
	NUMANode Reading[int]
	// LocalCPUs is the kernel's list of the CPUs near the adapter, like "0-31,64-95".
	LocalCPUs string
}

// PhysicalFunction is the PCI address of the function that owns the cable.
func (i *Identity) PhysicalFunction() string { return cmp.Or(i.Parent, i.PCIAddress) }

// PCIeHop is one PCIe link, between an endpoint or a switch's upstream port
// and the bridge above it.
type PCIeHop struct {
	Address, ParentAddress  string
	Current, Max, ParentMax link.PCIe
}

// Port is one port of a device.
type Port struct {
	ID            PortID
	Layer         link.Layer
	GUID          link.GUID
	State         Reading[link.State]
	PhysicalState Reading[link.PhysicalState]
	// Rate is the zero Rate while the link is down or its rate is unreadable.
	Rate       link.Rate
	LID, SMLID Reading[uint32]
	// LMC is how many low bits of the LID also lead to this port.
	LMC            Reading[uint32]
	CapabilityMask Reading[uint32]
	// Netdev is the port's network interface: IPoIB's, or RoCE's own.
	Netdev Netdev
	// Counters are the files of counters/, with those of counters_ext/ in
	// place of their 32-bit twins. Data counters are in units of 4 bytes.
	Counters []Counter
	// HasCounters is true when either directory exists, even if no read worked.
	HasCounters bool
	// HardwareCounters are the files of hw_counters/.
	HardwareCounters []Counter
}

// Up reports whether the link is known to have trained.
func (p *Port) Up() bool { return p.State.OK && link.IsUp(p.State.Value, p.PhysicalState.Value) }

// Down reports whether the link is known not to have trained.
func (p *Port) Down() bool {
	return p.State.OK && (p.State.Value == link.Down || p.PhysicalState.OK && !p.Up())
}

// Active reports whether the port is known to be able to carry data.
func (p *Port) Active() bool { return p.State.OK && p.State.Value.IsActive() }

// isSMBit is PortInfo's CapabilityMask bit "IsSM".
const isSMBit = 1 << 1

// RunsSubnetManager reports whether a subnet manager, master or standby, runs on this port.
func (p *Port) RunsSubnetManager() bool { return p.CapabilityMask.Value&isSMBit != 0 }

// Netdev is a network interface. Name is empty when the port has none.
type Netdev struct {
	Name string
	Up   Reading[bool]
	// Addresses counts its IP addresses, link-local IPv6 aside.
	Addresses Reading[uint64]
	// Packets is the sum of those received and sent.
	Packets       Reading[uint64]
	MTU           Reading[uint64]
	CarrierLosses Reading[uint64]
	// Members is empty unless the interface is a bond.
	Members []BondMember
	// Statistics are the driver's ethtool counters.
	Statistics []Counter
}

// BondMember is one interface of a bond.
type BondMember struct {
	Name string
	Up   bool
	// PCIAddress is that of the interface's function, if it has one.
	PCIAddress string
}
