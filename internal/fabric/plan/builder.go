package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// end is one end of a cable as a file gives it. With neither a port nor a marking, it stands for any port.
type end struct {
	cabling.PlannedNode
	port    int
	marking cabling.Marking
}

func (e end) namesPort() bool { return e.port != 0 || e.marking != cabling.Marking{} }

// String reads like "leaf-1 port 17".
func (e end) String() string {
	port := strconv.Itoa(e.port)
	if e.marking != (cabling.Marking{}) {
		port = e.marking.String()
	}
	return cmp.Or(e.Name, e.GUID.String()) + " port " + port
}

// builder collects cables, each once, and refuses those that contradict each other.
type builder struct {
	plan *cabling.Plan
	// nodes are keyed by their GUID, or else by their name's key.
	nodes map[cabling.PlannedNode]int
	taken map[cabling.PlannedEnd]portUse
}

// portUse is the far end of the cable in a port, with the number of the line or entry that listed it.
type portUse struct {
	far   cabling.PlannedEnd
	where int
}

func newBuilder() *builder {
	return &builder{
		plan: &cabling.Plan{}, nodes: map[cabling.PlannedNode]int{}, taken: map[cabling.PlannedEnd]portUse{},
	}
}

// add takes a cable from the line or the entry of this number. The same cable may come again, from either end.
func (b *builder) add(from, to end, unit string, where int) error {
	if err := b.addCable([2]end{from, to}, unit, where); err != nil {
		return fmt.Errorf("%s %d: %w", unit, where, err)
	}
	return nil
}

func (b *builder) addCable(ends [2]end, unit string, where int) error {
	if graph.IsAggregationNode(ends[0].Name) || graph.IsAggregationNode(ends[1].Name) {
		return nil
	}
	var cable cabling.PlannedCable
	for i, e := range ends {
		switch {
		case e.Name == "" && e.GUID == 0:
			return errors.New("an end of the cable has no name")
		case len(e.Name) > maxName:
			return fmt.Errorf("a name is longer than the limit of %d bytes", maxName)
		case e.port < 0 || e.port > 255:
			return fmt.Errorf("%d is not a port number", e.port)
		}
		cable[i] = cabling.PlannedEnd{Node: b.node(e.PlannedNode), Port: e.port, Marking: e.marking}
	}
	switch {
	case !ends[0].namesPort() && !ends[1].namesPort():
		return errors.New("neither end has a port number")
	case cable[0] == cable[1]:
		return errors.New("both ends are the same port")
	}
	for i, near := range cable {
		used, taken := b.taken[near]
		if !taken {
			continue
		}
		if used.far == cable[1-i] {
			return nil
		}
		port := text.Printable(ends[i].String())
		return fmt.Errorf("%s already has another cable, from %s %d", port, unit, used.where)
	}
	if len(b.plan.Cables) == maxCables {
		return fmt.Errorf("there are more than the limit of %d cables", maxCables)
	}
	for i, near := range cable {
		if ends[i].namesPort() {
			b.taken[near] = portUse{cable[1-i], where}
		}
	}
	b.plan.Cables = append(b.plan.Cables, cable)
	return nil
}

func (b *builder) node(node cabling.PlannedNode) int {
	key := cabling.PlannedNode{GUID: node.GUID}
	if node.GUID == 0 {
		key.Name = graph.NameKey(node.Name)
	}
	index, known := b.nodes[key]
	if !known {
		// The clone keeps a name from holding the whole file in memory.
		node.Name = strings.Clone(text.Printable(strings.Join(strings.Fields(node.Name), " ")))
		index = len(b.plan.Nodes)
		b.plan.Nodes = append(b.plan.Nodes, node)
		b.nodes[key] = index
	}
	return index
}
