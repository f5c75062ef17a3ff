package engine

import (
	"github.com/ib-exporter/ib_exporter/internal/link"
)

const (
	// A multi-plane RoCE adapter spreads one queue pair over its planes, while
	// sysfs and the interface give the rate of one. Nothing says how many there
	// are, so any Ethernet port that is fast enough to be a plane may have the most.
	maxPlanes        = 8
	slowestPlaneGbps = 100
)

// Wire is the most that the port can carry in bytes per second, or 0 when
// unknown. A result above it is thrown away, so it errs on the high side.
func (p Port) Wire() float64 {
	wire := p.Rate.Payload(p.Layer)
	if p.Layer == link.Ethernet && p.Rate.Gbps >= slowestPlaneGbps {
		return maxPlanes * wire
	}
	return wire
}
