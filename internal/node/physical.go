package node

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// PHYAnswer is the physical layer of a port, or of one member of its bond, since its link last changed.
type PHYAnswer struct {
	Port   host.PortID `json:"at"`
	Member string      `json:"member,omitempty" anonymize:"keep"`
	// Reading may name the module even with a Gap.
	Reading *phy.Reading `json:"reading,omitempty"`
	Gap     cable.Gap    `json:"gap,omitempty"`
}

var phyGapWords = map[cable.Gap]string{
	cable.GapPending:   "its answer has not come yet",
	cable.GapNoLibrary: "libibumad is not installed",
	cable.GapNoAccess: "this user may not open its umad or fwctl device, " +
		"or lacks CAP_NET_ADMIN for an Ethernet module",
	cable.GapUnsupported: "the device does not offer it",
	cable.GapSilent:      "the device does not answer",
	cable.GapError:       "the query failed",
}

// Words is the gap as a clause. It is empty when there is none, or no link.
func (a PHYAnswer) Words() string { return phyGapWords[a.Gap] }

// WideCount takes the place of a port's narrow counter in sysfs.
type WideCount struct {
	Port  host.PortID `json:"at"`
	Value uint64      `json:"value"`
	// Current is false while there is no value to serve.
	Current bool `json:"current,omitempty"`
	// ReadAt is when the value was read, which is not on every scrape.
	ReadAt time.Time `json:"-"`
}

// Widened gives the best that is known of a port's counter. It reports false when that is nothing.
func (g *Gathered) Widened(port host.PortID, counter host.Counter) (host.Counter, bool) {
	if counter.Name == "port_xmit_wait" {
		for _, wide := range g.TransmitWait {
			if wide.Port == port {
				return host.Counter{Name: counter.Name, Value: wide.Value}, wide.Current
			}
		}
	}
	return counter, true
}

func (g *Gathered) endsAt(port host.PortID) (ends []cable.End) {
	for _, answer := range g.PHY {
		if answer.Port == port && answer.Reading != nil {
			name := port.String()
			if answer.Member != "" {
				name += " (" + answer.Member + ")"
			}
			ends = append(ends, cable.End{Name: name, Reading: answer.Reading})
		}
	}
	return ends
}
