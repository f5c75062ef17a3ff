package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Learn adds what only another history of this host knows: its other ports, and its better rates. All that this
// history is watching, such as losses, errors and incidents, stays as it is.
func (h *History) Learn(other *History) {
	if len(other.DataDirect) > len(h.DataDirect) {
		h.DataDirect = other.DataDirect
	}
	for _, theirs := range other.Ports {
		at := slices.IndexFunc(h.Ports, func(ours *PortHistory) bool { return ours.mayBe(theirs.PortIdentity) })
		if at < 0 {
			h.Ports = append(h.Ports, theirs)
			continue
		}
		ours := h.Ports[at]
		isSamePort := ours.PortIdentity == theirs.PortIdentity
		if isSamePort && theirs.WasActive && link.Slower(ours.Best, theirs.Best) {
			ours.BestRates = theirs.BestRates
			ours.WasActive = true
			ours.lacksHistory = false
		}
	}
}

// mayBe is true if two records may be of one port. A record too many would be a missing device.
func (p PortIdentity) mayBe(other PortIdentity) bool {
	return slices.ContainsFunc(sameness(nil), func(same func(record, port PortIdentity) bool) bool {
		return same(p, other)
	})
}
