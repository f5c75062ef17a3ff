// Package graph describes what a sweep saw as plain values: subnets, nodes, ports and the links between them.
package graph

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// NodeRole is what a node of the fabric is.
type NodeRole string

// The roles. A host is one channel adapter, so a server may be several.
const (
	RoleSwitch NodeRole = "switch"
	RoleHost   NodeRole = "host"
	RoleRouter NodeRole = "router"
)

// Subnet is what one sweep saw from one local port.
type Subnet struct {
	From host.PortID `json:"from"`
	// Nodes begin with the local one.
	Nodes    []*Node         `json:"nodes"`
	Managers []SubnetManager `json:"managers,omitempty"`
	// SMLID is where the local port was last told that the master is, or 0.
	SMLID uint16 `json:"sm_lid"`
	// Complete is false when a query about the topology went unanswered.
	Complete bool `json:"complete"`
}

// Node is a node that answered.
type Node struct {
	GUID link.GUID `json:"guid"`
	Role NodeRole  `json:"type"`
	// Name is empty when the node gave none.
	Name string `json:"name"`
	// Namesake is true if someone has given another node of the sweep the same name.
	Namesake bool     `json:"namesake,omitempty"`
	VendorID uint32   `json:"vendor_id"`
	DeviceID uint32   `json:"device_id"`
	Firmware Firmware `json:"firmware,omitzero"`
	// PHYGap says why a switch's physical layer was not read, if it was asked.
	PHYGap cable.Gap `json:"phy_gap,omitempty" anonymize:"keep"`
	// Hardware is the latest reading of a switch's supplies, fans and temperature, or nil. HardwareGap says why
	// there is no current one, if it was wanted.
	Hardware    *phy.Hardware `json:"hardware,omitempty"`
	HardwareGap cable.Gap     `json:"hardware_gap,omitempty" anonymize:"keep"`
	// Ports are indexed by number. Port 0 is a switch's own management port.
	Ports []Port `json:"ports"`
}

// Firmware is what an NVIDIA node reports that it runs. It is zero for a node that has not answered.
type Firmware struct {
	// BoardID is the PSID, as in sysfs. Firmware is built for one, so it stands for the model.
	BoardID string `json:"board_id" anonymize:"keep"`
	Version string `json:"version" anonymize:"keep"`
}

// Port is one port of a node.
type Port struct {
	Node   *Node `json:"-"`
	Number int   `json:"-"`
	// Far is the other end of the cable, if a query crossed it.
	Far *Port `json:"-"`
	// Read is false when the port did not answer or was not asked, like an
	// adapter's port on another subnet. The fields below are then zero.
	Read          bool               `json:"read,omitempty"`
	State         link.State         `json:"state,omitempty"`
	PhysicalState link.PhysicalState `json:"physical_state,omitempty"`
	LID           uint16             `json:"lid,omitempty"`
	Rate          link.Rate          `json:"rate,omitzero"`
	Abilities     link.Abilities     `json:"abilities,omitzero"`
	// MTU is the most bytes of payload that the port may send in a packet, or 0.
	MTU uint16 `json:"mtu,omitempty"`
	// Plane is true when the link is as wide as the planes that the sweep started from.
	Plane bool `json:"plane,omitempty"`
	// Counters are named as in sysfs. Only switch ports with a link have them.
	Counters []host.Counter `json:"counters,omitempty"`
	// PHY is the latest reading of a switch port's physical layer, or nil.
	PHY *phy.Reading `json:"phy,omitempty"`
}

// ID names the port.
func (p *Port) ID() link.EndID { return link.EndID{GUID: p.Node.GUID, Port: p.Number} }

// Up reports whether the link is known to have trained.
func (p *Port) Up() bool { return p.Read && link.IsUp(p.State, p.PhysicalState) }

// Down reports whether the link is known not to have trained.
func (p *Port) Down() bool { return p.Read && !p.Up() }

// Cable is the evidence of both ends. It reports false unless both were read
// and agree on the rate, which they may not if the link retrained in between.
func (p *Port) Cable() (link.Cable, bool) {
	if p.Far == nil {
		return link.Cable{}, false
	}
	far := p.Far.End()
	cable := link.Cable{
		Neighbor: link.Neighbor{Name: far.Name, GUID: far.GUID, Port: far.Port, Faceplate: far.Faceplate}, Active: p.Rate,
	}
	if !p.Rate.Known() || p.Rate.Gbps != p.Far.Rate.Gbps {
		return cable, false
	}
	cable.Local = p.Abilities
	cable.Remote = p.Far.Abilities
	cable.Planar = p.Plane || p.Far.Plane || p.Rate == link.NewRate(1, link.XDR)
	return cable, true
}

// ManagerState is what a subnet manager says that it is doing.
type ManagerState string

// The states. A silent manager has claimed its port, and does not answer.
const (
	ManagerInactive    ManagerState = "inactive"
	ManagerDiscovering ManagerState = "discovering"
	ManagerStandby     ManagerState = "standby"
	ManagerMaster      ManagerState = "master"
	ManagerSilent      ManagerState = "silent"
)

// SubnetManager is a port that runs one.
type SubnetManager struct {
	Port     *Port        `json:"-"`
	State    ManagerState `json:"state"`
	Priority int          `json:"priority"`
	// GUID is what the manager calls itself, or 0 if it has not said.
	GUID link.GUID `json:"guid,omitzero"`
}

// ID is the subnet's lowest switch GUID, or its lowest GUID when it has no
// switch. Subnet prefixes will not do, since most sites leave all at the default.
func (s *Subnet) ID() link.GUID {
	lowest := s.Nodes[0]
	for _, node := range s.Nodes {
		if cmp.Or(switchFirst(node.Role, lowest.Role), cmp.Compare(node.GUID, lowest.GUID)) < 0 {
			lowest = node
		}
	}
	return lowest.GUID
}

// Count is the number of nodes in a role.
func (s *Subnet) Count(role NodeRole) (count int) {
	for _, node := range s.Nodes {
		if node.Role == role {
			count++
		}
	}
	return count
}

func switchFirst(a, b NodeRole) int {
	switch {
	case (a == RoleSwitch) == (b == RoleSwitch):
		return 0
	case a == RoleSwitch:
		return -1
	default:
		return 1
	}
}

// Masters counts the master subnet managers. The count is unknown if a partial sweep found none, unless the
// sweep reached the port at SMLID. A new master would have changed SMLID to its own LID.
func (s *Subnet) Masters() host.Reading[int] {
	count := len(s.MasterManagers())
	if count > 0 || s.Complete || s.reached(s.SMLID) {
		return host.Read(count)
	}
	return host.Reading[int]{}
}

// MasterManagers lists each master once, in the order of their ports. One that answers on several ports, as on the
// planes of a multi-plane port, is listed with the first.
func (s *Subnet) MasterManagers() (masters []SubnetManager) {
	byPort := func(a, b SubnetManager) int { return a.Port.ID().Compare(b.Port.ID()) }
	listed := map[link.GUID]bool{}
	for _, manager := range slices.SortedFunc(slices.Values(s.Managers), byPort) {
		id := cmp.Or(manager.GUID, manager.Port.Node.GUID)
		if manager.State == ManagerMaster && !listed[id] {
			listed[id] = true
			masters = append(masters, manager)
		}
	}
	return masters
}

func (s *Subnet) reached(lid uint16) bool {
	for _, node := range s.Nodes {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Read && port.LID == lid {
				return true
			}
		}
	}
	return false
}
