package host

import (
	"regexp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Netdev is a network interface. Name is empty when the port has none.
type Netdev struct {
	Name string
	// Index is the kernel's ifindex.
	Index Reading[uint64]
	Up    Reading[bool]
	// SetDown is true while the host itself keeps the interface down.
	SetDown  bool
	PortName PortName
	// Gbps is an Ethernet interface's speed; 0 when it has none.
	Gbps float64
	// Addresses counts the interface's IP addresses, without link-local IPv6 ones. If it has none, it
	// counts those of an interface on top of it.
	Addresses Reading[uint64]
	// Packets is the sum of those received and sent.
	Packets       Reading[uint64]
	MTU           Reading[uint64]
	CarrierLosses Reading[uint64]
	// Members is empty unless the interface is a bond.
	Members []BondMember
	// OneAtATime is true for a bond whose members do not add up: active-backup or broadcast.
	OneAtATime bool
	// Statistics are the driver's ethtool counters.
	Statistics []Counter
	// WideSymbolErrors is IPoIB's 64-bit count. It costs firmware commands, so it is read only while
	// symbol_error is full.
	WideSymbolErrors Reading[uint64]
	// StatisticsLost is true when an earlier reading had statistics, and this one could not get them.
	StatisticsLost bool
	// Signal is read once a minute.
	Signal []Signal
}

// BondMember is one interface of a bond.
type BondMember struct {
	Name string
	Up   bool
	// Idle is true while the bond sends nothing through it: it stands by, or LACP has not aggregated it.
	Idle bool
	// Gbps is 0 when unknown.
	Gbps float64
	// PCIAddress is that of the interface's function, if it has one.
	PCIAddress string
}

// Rate is what the interface can carry now: for a bond, the sum of the members
// that are in use. It is the zero Rate when that cannot be told.
func (n *Netdev) Rate() link.Rate {
	var sum, fastest float64
	for _, member := range n.Members {
		if member.Up && !member.Idle {
			if member.Gbps == 0 {
				return link.Rate{Gbps: n.Gbps}
			}
			sum += member.Gbps
			fastest = max(fastest, member.Gbps)
		}
	}
	switch {
	case sum == 0:
		return link.Rate{Gbps: n.Gbps}
	case n.OneAtATime:
		return link.Rate{Gbps: fastest}
	}
	return link.Rate{Gbps: sum}
}

// FastestMember is in Gb/s, and 0 when no member's speed is known.
func (n *Netdev) FastestMember() (gbps float64) {
	for _, member := range n.Members {
		gbps = max(gbps, member.Gbps)
	}
	return gbps
}

// HasMemberOn reports whether the function at a PCI address is in the bond.
func (n *Netdev) HasMemberOn(address string) bool {
	return address != "" && slices.ContainsFunc(n.Members, func(m BondMember) bool { return m.PCIAddress == address })
}

// PortName is phys_port_name: what devlink calls an interface's port (net/devlink/port.c).
type PortName string

var (
	physicalName    = regexp.MustCompile(`^(l\d+)?p\d+(s\d+)?$`)
	representorName = regexp.MustCompile(`^(c\d+)?pf\d+([vs]f\d+)?$`)
)

// Physical holds for a name such as "p0" or "p1s2": a port on the card's faceplate.
func (n PortName) Physical() bool { return n != "" && physicalName.MatchString(string(n)) }

// Representor reports whether the name is like "pf0vf3", which names a function's port on the card's own switch.
func (n PortName) Representor() bool { return n != "" && representorName.MatchString(string(n)) }

// Interfaces counts interfaces by kind.
type Interfaces struct{ Representors, Others int }
