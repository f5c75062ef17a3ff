package link

import (
	"cmp"
	"strconv"
)

// Neighbor is the port at the far end of a cable.
type Neighbor struct {
	// Name is the node description: text chosen by the other end.
	Name string `json:"name"`
	GUID GUID   `json:"guid"`
	Port int    `json:"port"`
	// Chassis and PortName take the places of GUID and Port where LLDP is the source.
	Chassis  string `json:"chassis,omitempty"`
	PortName string `json:"port_name,omitempty"`
}

// ID tells the neighbor from others, as its name may not.
func (n Neighbor) ID() string { return cmp.Or(n.Chassis, n.GUID.String()) }

// PortLabel is its port's name or number.
func (n Neighbor) PortLabel() string { return cmp.Or(n.PortName, strconv.Itoa(n.Port)) }

// String reads like "leaf-03 port 17".
func (n Neighbor) String() string { return cmp.Or(n.Name, n.ID()) + " port " + n.PortLabel() }
