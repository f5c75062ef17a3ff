package host

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Port is one port of a device.
type Port struct {
	ID            PortID
	Layer         link.Layer
	GUID          link.GUID
	State         Reading[link.State]
	PhysicalState Reading[link.PhysicalState]
	// Fault is the driver's error for a read of the state, such as "input/output error".
	Fault string
	// Rate is what the link runs at: on Ethernet by its interface, if that tells.
	// It is the zero Rate while the link is down or its rate is unreadable.
	Rate link.Rate
	// Misreported is the rate file's figure where that is not Rate.
	Misreported link.Rate
	LID, SMLID  Reading[uint32]
	// LMC is how many low bits of the LID also lead to this port.
	LMC            Reading[uint32]
	CapabilityMask Reading[uint32]
	// SMDisabled is the mask's bit "IsSMDisabled": the port has no QP0. That is so
	// of a virtual function's port, and of one whose planes are another device's ports.
	SMDisabled Reading[bool]
	// Partitions are an active InfiniBand port's P_Keys, sorted.
	Partitions []PKey
	// GIDIndex is that of the RoCE v2 GID that jobs would pick: the first IPv4 one, or else the first routable one.
	GIDIndex Reading[uint32]
	// Routable is false when all of an active RoCE port's GIDs are link-local. It is absent when the port has no GID,
	// as on the member of a bond that stands by.
	Routable Reading[bool]
	// Netdev is the port's network interface: IPoIB's, or RoCE's own.
	Netdev Netdev
	// Counters are the files of counters/, with those of counters_ext/ in
	// place of their 32-bit twins. Data counters are in units of 4 bytes.
	Counters []Counter
	// HasCounters is true when either directory exists, even if no read worked.
	HasCounters bool
	// CountersRefused is true when every read of them has given EINVAL.
	CountersRefused bool
	// HardwareCounters are the files of hw_counters/.
	HardwareCounters    []Counter
	HasHardwareCounters bool
	// CountersFault is the driver's error if the last reads of them all failed, on a driver with a StallCounter.
	CountersFault string
}

// ReportedRate is the rate file's figure.
func (p *Port) ReportedRate() link.Rate { return cmp.Or(p.Misreported, p.Rate) }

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

// PKey is a partition's number, with the top bit set for a full member.
type PKey uint16

const fullMember PKey = 0x8000

// Partition is the number alone. It is 0 for an unused entry of the table.
func (k PKey) Partition() uint16 { return uint16(k &^ fullMember) }

// Membership is "full" or "limited".
func (k PKey) Membership() string {
	if k&fullMember != 0 {
		return "full"
	}
	return "limited"
}

// String is the key as sysfs shows it.
func (k PKey) String() string { return fmt.Sprintf("0x%04x", uint16(k)) }
