package state

import (
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Memory is everything that is remembered. Its JSON is the state file's.
type Memory struct {
	node.History
	Fabric fabric.Memory `json:"fabric,omitzero"`
	// Obeyed names the orders that have been carried out and may still be in the inbox. It is stored in one write with
	// their effect, so each is carried out once, whenever the exporter is killed.
	Obeyed []string `json:"obeyed,omitempty" anonymize:"keep"`
	// Sweeping is true once this process has judged a sweep. Nobody else knows the fabric better then.
	Sweeping bool `json:"-"`
}

// merge adds what another memory of this host knows and this one does not. It forgets nothing.
func (m *Memory) merge(other *Memory) {
	m.Learn(&other.History)
	if len(other.Fabric.Cables) > 0 {
		m.takeFabric(&other.Fabric)
	}
}

func (m *Memory) takeFabric(swept *fabric.Memory) {
	if !m.Sweeping {
		m.Fabric = *swept
	}
}
