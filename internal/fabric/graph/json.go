package graph

import (
	"encoding/json"
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// savedSubnet is a Subnet's JSON, in which ports are named rather than pointed to.
type savedSubnet struct {
	*plainSubnet
	Cables       [][2]link.EndID `json:"cables"`
	ManagerPorts []link.EndID    `json:"manager_ports,omitempty"`
}

type plainSubnet Subnet

// MarshalJSON is for snapshots.
func (s *Subnet) MarshalJSON() ([]byte, error) {
	saved := savedSubnet{plainSubnet: (*plainSubnet)(s)}
	EachPort([]*Subnet{s}, func(port *Port) {
		if port.Far != nil && port.ID().Compare(port.Far.ID()) <= 0 {
			saved.Cables = append(saved.Cables, [2]link.EndID{port.ID(), port.Far.ID()})
		}
	})
	for _, manager := range s.Managers {
		saved.ManagerPorts = append(saved.ManagerPorts, manager.Port.ID())
	}
	return json.Marshal(saved)
}

var errNoSuchPort = errors.New("a subnet names a node or a port that it does not have")

// UnmarshalJSON refuses a subnet that no sweep could have seen.
func (s *Subnet) UnmarshalJSON(data []byte) error {
	saved := savedSubnet{plainSubnet: (*plainSubnet)(s)}
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	ports := map[link.EndID]*Port{}
	for _, node := range s.Nodes {
		if node == nil || len(node.Ports) == 0 {
			return errNoSuchPort
		}
		for number := range node.Ports {
			port := &node.Ports[number]
			port.Node = node
			port.Number = number
			ports[port.ID()] = port
		}
	}
	for _, cable := range saved.Cables {
		near := ports[cable[0]]
		far := ports[cable[1]]
		if near == nil || far == nil {
			return errNoSuchPort
		}
		near.Far, far.Far = far, near
	}
	if len(s.Nodes) == 0 || len(saved.ManagerPorts) != len(s.Managers) {
		return errNoSuchPort
	}
	for i, id := range saved.ManagerPorts {
		s.Managers[i].Port = ports[id]
		if ports[id] == nil {
			return errNoSuchPort
		}
	}
	return nil
}
