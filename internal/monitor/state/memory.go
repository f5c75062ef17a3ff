package state

import (
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Memory is everything that is remembered. Its JSON is the state file's.
type Memory struct {
	node.History
	Fabric fabric.Memory `json:"fabric,omitzero"`
}
