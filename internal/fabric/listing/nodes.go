package listing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

type node struct {
	GUID link.GUID `json:"guid"`
	Name string    `json:"name"`
	// Answered is false for a node that is only remembered. It is listed for its problems alone.
	Answered bool   `json:"answered"`
	Ports    int    `json:"ports,omitempty"`
	LinksUp  int    `json:"links_up"`
	LID      uint16 `json:"lid,omitempty"`
	VendorID string `json:"vendor_id,omitempty"`
	DeviceID string `json:"device_id,omitempty"`
	BoardID  string `json:"board_id,omitempty"`
	Firmware string `json:"firmware_version,omitempty"`
	// Hardware is a switch's, and HardwareGap says why it has no readings. Both need --collector.phy.
	Hardware    *hardware `json:"hardware,omitempty"`
	HardwareGap cable.Gap `json:"hardware_missing,omitempty"`
	// Neighbors are given for hosts only.
	Neighbors []graph.End     `json:"neighbors,omitempty"`
	Problems  []listedProblem `json:"problems"`

	// nodeName has the GUID where Name is not the node's own.
	nodeName string
}

func nodesOf(
	verdict *fabric.Verdict, cables []listedCable, problems []listedProblem, role graph.NodeRole, onlyWrong bool,
) []*node {
	nodes := map[link.GUID]*node{}
	for _, s := range verdict.Subnets {
		for _, n := range s.Nodes {
			if n.Role == role {
				nodes[n.GUID] = &node{
					GUID: n.GUID, Name: n.Name, Answered: true, Ports: len(n.Ports) - 1, Problems: []listedProblem{},
					VendorID: fmt.Sprintf("0x%06x", n.VendorID), DeviceID: fmt.Sprintf("0x%04x", n.DeviceID),
					BoardID: n.Firmware.BoardID, Firmware: n.Firmware.Version,
					Hardware: hardwareOf(n.Hardware), HardwareGap: n.HardwareGap,
					nodeName: link.Brief(n.NodeName()),
				}
			}
		}
	}
	for _, c := range cables {
		for side, e := range c.Ends {
			if e.Role != role {
				continue
			}
			if nodes[e.GUID] == nil {
				nodes[e.GUID] = &node{GUID: e.GUID, Name: e.Name, nodeName: e.Brief()}
			}
			nodes[e.GUID].attach(c, side)
		}
	}
	for _, p := range problems {
		if n := nodes[p.node]; n != nil {
			n.Problems = append(n.Problems, p)
		}
	}
	maps.DeleteFunc(nodes, func(_ link.GUID, n *node) bool {
		if onlyWrong {
			return len(n.Problems) == 0
		}
		return !n.Answered
	})
	listed := slices.AppendSeq([]*node{}, maps.Values(nodes))
	slices.SortFunc(listed, func(a, b *node) int {
		return cmp.Or(text.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID))
	})
	return listed
}

func (n *node) attach(c listedCable, side int) {
	n.LID = cmp.Or(n.LID, c.Ends[side].LID)
	n.Problems = append(n.Problems, c.Problems...)
	if c.up {
		n.LinksUp++
	}
	if c.Ends[side].Role == graph.RoleHost && len(c.Ends) == 2 {
		n.Neighbors = append(n.Neighbors, c.Ends[1-side].End)
	}
}

func nodeTable(nodes []*node) *render.Table {
	t := render.NewTable("GUID", "NAME", "DEVICE", "BOARD", "FIRMWARE", "LID", "PORTS", "UP", "PROBLEMS",
		"CABLED TO").AlignRight("LID", "PORTS", "UP")
	for _, n := range nodes {
		var neighbors []string
		for _, neighbor := range n.Neighbors {
			neighbors = append(neighbors, neighbor.String())
		}
		row := []string{
			n.GUID.String(), n.Name, n.DeviceID, n.BoardID, n.Firmware, numberCell(int(n.LID)), numberCell(n.Ports),
			strconv.Itoa(n.LinksUp),
			strings.Join(kinds(n.Problems), ", "), strings.Join(neighbors, ", "),
		}
		t.AddAt(levelOf(n.Problems), row...)
	}
	return t
}

// numberCell is for numbers that are 0 only when unknown.
func numberCell(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}
