// Package mad reads InfiniBand management attributes through libibumad. It can
// only build Get requests, and it never decodes a key.
//
// Offsets are those of libibmad's field table, which the fabric suite checks
// them against.
package mad

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// Packet is one management datagram.
type Packet [256]byte

// Payload is the attribute that a reply carries. Subnet management uses its first 64 bytes.
type Payload [192]byte

const (
	classDirectedRoute = 0x81
	classPerformance   = 0x04

	methodGet   = 0x01
	methodReply = 0x81

	// permissiveLID stands for both ends of a route that is directed all the way.
	permissiveLID = 0xffff

	statusBusy = 0x0001
	// statusDirection marks a directed-route packet on its way back.
	statusDirection = 0x8000

	payloadOffset = 64
	routeOffset   = 129
)

// Attribute identifies what a Get asks for, within its class.
type Attribute uint16

// Subnet management attributes, for Directed.
const (
	AttrNodeDescription Attribute = 0x0010
	AttrNodeInfo        Attribute = 0x0011
	AttrPortInfo        Attribute = 0x0015
	AttrSMInfo          Attribute = 0x0020
	AttrMellanoxPort    Attribute = 0xff90
)

// Performance management attributes, for Performance.
const (
	AttrClassPortInfo    Attribute = 0x0001
	AttrCounters         Attribute = 0x0012
	AttrExtendedCounters Attribute = 0x001d
)

// Route holds the port by which a packet leaves each node, a byte per hop. The
// empty route leads to the local port.
type Route string

// maxHops is what fits in a packet's path field.
const maxHops = 63

// Then is the route one hop further. It reports false when that would not fit in a packet.
func (r Route) Then(port int) (Route, bool) {
	return r + Route([]byte{byte(port)}), len(r) < maxHops
}

// Follows reports whether r begins with the hops of other.
func (r Route) Follows(other Route) bool { return strings.HasPrefix(string(r), string(other)) }

// Query is one Get.
type Query struct {
	class     byte
	attribute Attribute
	port      byte
	route     Route
	lid       uint16
	register  phy.Request
}

// Directed asks the node at the end of a route. It needs no subnet manager.
// port is 0 for an attribute of the whole node.
func Directed(route Route, attribute Attribute, port int) Query {
	return Query{class: classDirectedRoute, attribute: attribute, port: byte(port), route: route, lid: permissiveLID}
}

// Performance asks a node's performance agent about a port. It travels by the
// forwarding tables, which a subnet manager must have filled.
func Performance(lid uint16, attribute Attribute, port int) Query {
	return Query{class: classPerformance, attribute: attribute, port: byte(port), lid: lid}
}

func (q Query) encode(packet *Packet, transaction uint32) {
	*packet = Packet{0: 1, 1: q.class, 2: 1, 3: methodGet}
	binary.BigEndian.PutUint32(packet[12:], transaction)
	binary.BigEndian.PutUint16(packet[16:], uint16(q.attribute))
	if q.class == classVendor {
		q.encodeVendor(packet)
		return
	}
	if q.class == classPerformance {
		packet[payloadOffset+1] = q.port // PortSelect
		return
	}
	packet[7] = byte(len(q.route))
	packet[23] = q.port // The attribute modifier.
	binary.BigEndian.PutUint16(packet[32:], permissiveLID)
	binary.BigEndian.PutUint16(packet[34:], permissiveLID)
	copy(packet[routeOffset:], q.route)
}

// transaction is the lower half of the id: the kernel overwrites the upper.
func (p *Packet) transaction() uint32 { return binary.BigEndian.Uint32(p[12:]) }

// Why a query has no answer.
var (
	// ErrSilent is worth another try. A node that wants an M_Key is silent too.
	ErrSilent = errors.New("no answer")
	// ErrRefused means that the node answered, but not with the attribute.
	ErrRefused = errors.New("query refused")
)

// decode returns the attribute that reply carries in answer to q.
func (q Query) decode(reply *Packet) (*Payload, error) {
	status := binary.BigEndian.Uint16(reply[4:]) &^ statusDirection
	attribute := Attribute(binary.BigEndian.Uint16(reply[16:]))
	switch {
	case reply[1] != q.class || reply[3] != methodReply || attribute != q.attribute:
		return nil, fmt.Errorf("%w: the reply is to another question", ErrRefused)
	case status&statusBusy != 0:
		return nil, ErrSilent
	case status != 0:
		return nil, fmt.Errorf("%w with status %#04x", ErrRefused, status)
	}
	return (*Payload)(reply[payloadOffset:]), nil
}
