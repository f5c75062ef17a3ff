// Package engine makes one measurement between two ports, over RDMA or TCP.
package engine

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Port is a local port that may be probed: active, and neither ignored nor
// switched off in the config.
type Port struct {
	ID            host.PortID
	Rail, Network string
	Layer         link.Layer
	Rate          link.Rate
	// Ceiling is the lesser of the port's payload rate and 80% of its PCIe
	// path's, in bytes per second; 0 when unknown.
	Ceiling float64
	Caveats probe.Caveats
	Netdev  string
	// Device holds the node type, NUMA node and nearby CPUs.
	Device host.Identity
	Switch link.SwitchIDs
	// Subnet is the same on ports of one subnet; empty when unknown.
	Subnet string
	// LatencyOnly is true when the config forbids bandwidth probes.
	LatencyOnly bool
	Limits      probe.Limits
}
