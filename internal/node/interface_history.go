package node

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// moveMargin is how long a link may take to come back once its interface has been moved.
const moveMargin = 2 * time.Minute

// InterfaceHistory tells what the host does to an Ethernet port's interface from
// what the cable does. Moving one to another namespace closes it, which drops the link.
type InterfaceHistory struct {
	// Seen is true once the port has had an interface, and Away while it has none.
	Seen bool `json:"seen,omitempty"`
	Away bool `json:"away,omitempty"`
	// Moved is when the interface left or returned. It is zero once the link has settled.
	Moved time.Time `json:"moved,omitzero"`
	// HadAddress is true once the port has had a routable address, until its interface leaves.
	HadAddress bool `json:"had_address,omitempty"`

	index, mtu host.Reading[uint64]
}

// observe reports whether any loss since the last reading may be the host's doing.
func (h *InterfaceHistory) observe(port *host.Port, now time.Time) (hostsDoing bool) {
	if port.Layer != link.Ethernet || !port.State.OK {
		return false
	}
	netdev := &port.Netdev
	visible := netdev.Up.OK
	remade := differ(h.index, netdev.Index) // The driver has made the interface anew. A move would keep the index.
	if remade {
		h.Moved = time.Time{}
	} else if h.Seen && h.Away == visible {
		h.Moved = clock.Storable(now)
	}
	hostsDoing = !h.Moved.IsZero() || remade || netdev.SetDown || differ(h.mtu, netdev.MTU)
	// Network plugins give an interface back closed, and leave it so until the next pod.
	if port.Up() || !netdev.SetDown && !clock.Within(moveMargin, h.Moved, now) {
		h.Moved = time.Time{}
	}
	h.Seen = h.Seen || visible
	h.Away = h.Seen && !visible
	h.HadAddress = visible && h.HadAddress || hasOwnAddress(port)
	h.index = cmp.Or(netdev.Index, h.index)
	h.mtu = netdev.MTU
	return hostsDoing
}

func differ(before, now host.Reading[uint64]) bool { return before.OK && now.OK && before != now }
