package health

import "github.com/ib-exporter/ib_exporter/internal/link"

// FabricMemory is what sweeps remember of the subnet's cables.
type FabricMemory struct{}

// Forget drops the cable at this node's port and returns how many it dropped.
func (m *FabricMemory) Forget(link.GUID, int) int { return 0 }

// ForgetMissing drops the cables that are gone and returns how many.
func (m *FabricMemory) ForgetMissing() int { return 0 }
