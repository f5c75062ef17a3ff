package mad

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// NodeInfo says what a node is.
type NodeInfo struct {
	Type  host.NodeType
	Ports int
	GUID  link.GUID
	// ArrivalPort is the port by which the query came in.
	ArrivalPort int
	DeviceID    uint16
	VendorID    uint32
}

// NodeInfo decodes AttrNodeInfo.
func (p *Payload) NodeInfo() NodeInfo {
	return NodeInfo{
		Type:        host.NodeType(p[2]),
		Ports:       int(p[3]),
		GUID:        link.GUID(binary.BigEndian.Uint64(p[12:])),
		DeviceID:    binary.BigEndian.Uint16(p[30:]),
		ArrivalPort: int(p[36]),
		VendorID:    binary.BigEndian.Uint32(p[36:]) & 0xffffff,
	}
}

// HasMellanoxPort reports whether the node may be asked for AttrMellanoxPort,
// whose id may mean something else to other vendors. The devices are those
// that libibnetdisc asks.
func (n NodeInfo) HasMellanoxPort() bool {
	const bull = 0x00119f
	switch id := n.DeviceID; {
	case n.VendorID == bull:
		return id>>8 == 0x1b
	case id >= 0x1003 && id <= 0x101b, id >= 0xc738 && id <= 0xc73b: // ConnectX-3 to -6, SwitchX.
		return true
	default: // BlueField, Switch-IB, Switch-IB 2, Quantum and their relatives.
		return slices.Contains([]uint16{0xa2d2, 0xc839, 0xcb20, 0xcf08, 0xcf09, 0xd2f0}, id)
	}
}

// NodeDescription decodes AttrNodeDescription as printable text.
func (p *Payload) NodeDescription() string {
	description, _, _ := bytes.Cut(p[:64], []byte{0})
	return text.Printable(strings.TrimSpace(string(description)))
}

// SMState is the state of a subnet manager.
type SMState uint8

// The states, as SMInfo numbers them.
const (
	SMInactive SMState = iota
	SMDiscovering
	SMStandby
	SMMaster
)

// SMInfo describes a subnet manager. The reply may also hold its SM_Key, which must never be kept or logged.
type SMInfo struct {
	// GUID is that of the port that the manager runs on.
	GUID     link.GUID
	Priority int
	State    SMState
}

// SMInfo decodes AttrSMInfo.
func (p *Payload) SMInfo() SMInfo {
	return SMInfo{
		GUID:     link.GUID(binary.BigEndian.Uint64(p[:])),
		Priority: int(p[20] >> 4),
		State:    SMState(p[20] & 0x0f),
	}
}
