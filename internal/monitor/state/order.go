package state

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Order is a change that a command wants made to a memory. A command cannot rewrite the memory of a running exporter,
// which knows more than its file does. So it leaves an order, and whoever has the memory carries that out.
type Order struct {
	// Node is the host whose memory is meant, since hosts may share a file. It is empty for a memory of no host yet.
	Node string `json:"node,omitempty"`
	// One of these is set.
	Forget *Forgetting `json:"forget,omitempty"`
	Hold   *Holding    `json:"hold,omitempty"`
	// Swept is the memory of the fabric as the fabric command has left it.
	Swept *fabric.Memory `json:"swept,omitempty"`

	// file is the order's name in the inbox.
	file string
}

// Forgetting says what forget drops.
type Forgetting struct {
	// Names are as Named takes them.
	Names []string `json:"names,omitempty"`
	// Missing adds the cables that the last sweep did not find up, and MissingPorts.
	Missing      bool                `json:"missing,omitempty"`
	MissingPorts []node.PortIdentity `json:"missing_ports,omitempty"`
	// Losses drops only the record of losses and errors. It applies to every port and cable, unless some are picked.
	Losses bool `json:"losses,omitempty"`
	// Cabling only accepts cabling problems: all of them, unless something is named.
	Cabling bool `json:"cabling,omitempty"`
}

// Apply drops from a memory what the order picks, and returns that.
func (f *Forgetting) Apply(memory *Memory) Forgotten {
	var choices []Choice
	for _, name := range f.Names {
		choices = append(choices, Named(name))
	}
	if f.Missing {
		choices = append(choices, Missing(f.MissingPorts))
	}
	if choices == nil {
		choices = append(choices, Everything())
	}
	switch {
	case f.Losses:
		return memory.ForgetLosses(choices...)
	case f.Cabling:
		return memory.AcceptCabling(choices...)
	case f.Missing:
		memory.AcceptMissing(time.Now())
	}
	return memory.Forget(choices...)
}

// obey carries out the orders that are meant for this memory and new to it, and returns those.
func (m *Memory) obey(orders []Order) (obeyed []Order) {
	for _, order := range orders {
		isForAnother := order.Node != "" && m.Node != "" && order.Node != m.Node
		if isForAnother || slices.Contains(m.Obeyed, order.file) {
			continue
		}
		switch {
		case order.Forget != nil:
			order.Forget.Apply(m)
		case order.Hold != nil:
			order.Hold.Apply(m)
		case order.Swept != nil:
			m.takeFabric(order.Swept)
		}
		m.Obeyed = append(m.Obeyed, order.file)
		obeyed = append(obeyed, order)
	}
	// An order that has left the inbox cannot come again.
	m.Obeyed = slices.DeleteFunc(m.Obeyed, func(file string) bool {
		return !slices.ContainsFunc(orders, func(order Order) bool { return order.file == file })
	})
	return obeyed
}
