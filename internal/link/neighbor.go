package link

import (
	"cmp"
	"fmt"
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
	// Faceplate is how Port is marked on a switch whose cages have several.
	Faceplate Faceplate `json:"faceplate,omitzero"`
}

// ID tells the neighbor from others, as its name may not.
func (n Neighbor) ID() string { return cmp.Or(n.Chassis, n.GUID.String()) }

// PortLabel is its port's name or number.
func (n Neighbor) PortLabel() string { return cmp.Or(n.PortName, strconv.Itoa(n.Port)) }

// NodeName is its name, with its ID if others may have that name too.
func (n Neighbor) NodeName() string { return NodeName(n.Name, n.ID()) }

// String reads like "leaf-03 port 17", or like "leaf-03 port 9/1 (IB port 17)".
func (n Neighbor) String() string {
	return Brief(n.NodeName()) + " port " + cmp.Or(n.PortName, n.Faceplate.PortName(n.Port))
}

// ModuleWarning goes before any advice to reseat or swap the cable. It is empty unless the neighbor's cage can serve
// another cable too. sharers names the far ends of those cables, if they are known.
func (n Neighbor) ModuleWarning(sharers string) string {
	if n.Faceplate.Cage == 0 {
		return ""
	}
	pulling := fmt.Sprintf("Careful: pulling the module in cage %d of %s also takes down",
		n.Faceplate.Cage, Brief(n.NodeName()))
	if sharers != "" {
		return fmt.Sprintf("%s the link to %s. Drain that node first.", pulling, sharers)
	}
	return pulling + " any other link of that cage. Find its node with `ib_exporter fabric links`, and drain it first."
}
