package link

import (
	"cmp"
)

// SwitchSource says how a port's switch is known.
type SwitchSource string

// The sources. The first two are measured, and the others declared.
const (
	SwitchByNeighbor SwitchSource = "neighbor"
	SwitchByLLDP     SwitchSource = "lldp"
	SwitchByTopology SwitchSource = "topology"
	SwitchByConfig   SwitchSource = "config"
)

// Switch is the switch that a port is cabled to. The zero Switch is unknown.
type Switch struct {
	// ID tells it from others, as its name may not: a GUID, a chassis ID, or the declared name.
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	Source SwitchSource `json:"source" anonymize:"keep"`
}

// Switches are what is measured and what is declared of a port's switch.
type Switches struct {
	Measured Switch `json:"measured,omitzero"`
	Declared Switch `json:"declared,omitzero"`
}

// Switch is the one to believe: what is measured outranks what is declared.
func (s Switches) Switch() Switch { return cmp.Or(s.Measured, s.Declared) }

// IDs is the part that ports compare.
func (s Switches) IDs() SwitchIDs { return SwitchIDs{s.Measured.ID, s.Declared.ID} }

// SwitchIDs are a port's switch as measured and as declared. Each is empty if unknown.
type SwitchIDs struct {
	Measured string `json:"measured,omitempty"`
	Declared string `json:"declared,omitempty"`
}

// ID is the one to believe.
func (s SwitchIDs) ID() string { return cmp.Or(s.Measured, s.Declared) }

// Relation is whether two ports share a switch.
type Relation int

// The relations.
const (
	UnknownSwitch Relation = iota
	// SameSwitch ports are mates.
	SameSwitch
	OtherSwitch
)

// RelationTo never compares a declared name with a measured one.
func (s SwitchIDs) RelationTo(other SwitchIDs) Relation {
	ours := s.Measured
	theirs := other.Measured
	if ours == "" || theirs == "" {
		ours = s.Declared
		theirs = other.Declared
	}
	switch {
	case ours == "" || theirs == "":
		return UnknownSwitch
	case ours == theirs:
		return SameSwitch
	default:
		return OtherSwitch
	}
}
