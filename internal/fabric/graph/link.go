package graph

import (
	"cmp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Link is one cable that a sweep saw or remembers.
type Link struct {
	Ends [2]End
	// Ports holds what the sweep read of each end, or nil.
	Ports [2]*Port
	// State is that of the end that is less far along, or NoState when the sweep reached neither.
	State link.State
	Rate  link.Rate
}

// Cable names the link by its first end.
func (l *Link) Cable() link.EndID { return l.Ends[0].EndID }

// Up reports whether the link is known to have trained.
func (l *Link) Up() bool { return l.State > link.Down }

// StateName is the state, or "unknown".
func (l *Link) StateName() string {
	if l.State == link.NoState {
		return "unknown"
	}
	return l.State.String()
}

// MTU is the smaller of what the two ends may send, or 0 unless both were read.
func (l *Link) MTU() int {
	if l.Ports[0] == nil || l.Ports[1] == nil {
		return 0
	}
	return int(min(l.Ports[0].MTU, l.Ports[1].MTU))
}

// Live holds for a cable that is known to join its two ends now.
func (l *Link) Live() bool { return l.Up() && l.Ends[1].GUID != 0 }

// Across returns the link's other end.
func (l *Link) Across(from link.EndID) End {
	if l.Ends[0].EndID == from {
		return l.Ends[1]
	}
	return l.Ends[0]
}

// LinkType says what a cable joins.
type LinkType string

// The link types. The type is unknown while the far end of a switch's port has never answered.
const (
	SwitchLink  LinkType = "switch"
	HostLink    LinkType = "host"
	UnknownLink LinkType = "unknown"
)

// Type counts a router as a switch, since neither is ever just off.
func (l *Link) Type() LinkType {
	switch {
	case l.Ends[0].Role == RoleHost || l.Ends[1].Role == RoleHost:
		return HostLink
	case l.Ends[1].GUID == 0:
		return UnknownLink
	default:
		return SwitchLink
	}
}

// Counters are those of end 0 or 1, if they were read.
func (l *Link) Counters(end int) []host.Counter {
	if l.Ports[end] == nil {
		return nil
	}
	return l.Ports[end].Counters
}

// Unanswered reports whether end 0 or 1 has a link and heard nothing across it.
func (l *Link) Unanswered(end int) bool {
	port := l.Ports[end]
	return l.Up() && port != nil && port.Up() && (port.Far == nil || !port.Far.Read)
}

// End is one end of a cable. It is zero when that end has never answered.
type End struct {
	link.EndID
	Name string   `json:"name,omitempty"`
	Role NodeRole `json:"type"`
	// Namesake and Faceplate are as in Node and link.Neighbor.
	Namesake  bool           `json:"namesake,omitempty"`
	Faceplate link.Faceplate `json:"faceplate,omitzero"`
}

// End is the port as the end of a cable.
func (p *Port) End() End {
	return End{p.ID(), p.Node.Name, p.Node.Role, p.Node.Namesake, p.Node.Panel().Faceplate(p.Number)}
}

// NodeName is the node's name in labels. It is empty for an end that has never answered.
func (e End) NodeName() string {
	if e.Namesake || link.IsDefaultName(e.Name) {
		return link.WithID(e.Name, e.GUID.String())
	}
	return e.Name
}

// Brief is the node's name in sentences and tables.
func (e End) Brief() string { return link.Brief(e.NodeName()) }

// PortName reads like "17", or like "9/1 (IB port 17)".
func (e End) PortName() string { return e.Faceplate.PortName(e.Port) }

// String reads like "leaf-03 port 17". Port 0 stands for the whole node.
func (e End) String() string {
	if e.Port == 0 && e.Faceplate.Cage == 0 {
		return e.Brief()
	}
	return e.Brief() + " port " + e.PortName()
}

// Order puts the same end of a cable first whoever looks at it: a switch's
// before a host's, and otherwise the lower.
func (e End) Order(other End) int {
	return cmp.Or(switchFirst(e.Role, other.Role), e.Compare(other.EndID))
}
