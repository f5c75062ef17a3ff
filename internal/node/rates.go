package node

import (
	"cmp"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// BestRates are the best rates at which a port has run. The rate file and the interface may disagree,
// so each is compared only with its own history.
type BestRates struct {
	// Best is the best rate that the rate file has shown.
	Best link.Rate `json:"best_rate,omitzero"`
	// BestOfInterface is the best rate that the interface has shown. It is unknown until the interface has
	// been read while the rate file showed Best.
	BestOfInterface link.Rate `json:"best_interface_rate,omitzero"`
	// Members is the largest number of members that the port's bond has had.
	Members int `json:"bond_members,omitempty"`
	// BondReachedBest is true once a bond has run at BestOfInterface, which is at first only the sum of its members.
	BondReachedBest bool `json:"bond_reached_best,omitempty"`
}

// fallbackRate is what mlx5 reports for a bond whose first member has no link.
var fallbackRate = link.NewRate(4, link.QDR)

func (b *BestRates) best() link.Rate { return cmp.Or(b.BestOfInterface, b.Best) }

func (b *BestRates) observe(port *host.Port, booting bool) {
	netdev := &port.Netdev
	bonded := len(netdev.Members) > 0
	if b.Members > 0 && !bonded && netdev.Up.OK && !booting {
		b.BestOfInterface = link.Rate{}
		b.Members = 0
	}
	b.Members = max(b.Members, len(netdev.Members))
	impaired := len(b.bondFaults(netdev)) > 0
	reported := port.ReportedRate()
	// Older versions stored the fallback rate as the best.
	doubtful := bonded && b.Best == fallbackRate && !b.BestOfInterface.Known()
	if reported.Known() && (link.Slower(b.Best, reported) || doubtful) && (!impaired || reported != fallbackRate) {
		b.Best = reported
	}
	settled := b.BestOfInterface.Known() || impaired || !link.Slower(reported, b.Best)
	if full := fullRate(port); netdev.Rate().Known() && settled && link.Slower(b.BestOfInterface, full) {
		b.BestOfInterface = full
		b.BondReachedBest = false
	}
	if bonded && !link.Slower(port.Rate, b.BestOfInterface) {
		b.BondReachedBest = true
	}
}

// bestIsSum reports whether the best rate is the sum of a bond's members, and was never seen.
func (b *BestRates) bestIsSum() bool {
	return b.Members > 1 && b.BestOfInterface.Known() && !b.BondReachedBest
}

// fullRate is a port's rate, or what its bond would carry with every member as good as its best.
func fullRate(port *host.Port) link.Rate {
	netdev := &port.Netdev
	gbps := netdev.FastestMember()
	if !netdev.OneAtATime {
		gbps *= float64(len(netdev.Members))
	}
	if port.Rate.Known() && gbps > port.Rate.Gbps {
		return link.Rate{Gbps: gbps}
	}
	return port.Rate
}

// compare returns a port's rate and its best rate, both from the rate file or both from the interface,
// so that they can be compared.
func (b *BestRates) compare(port *host.Port) (rate, best link.Rate) {
	bonded := len(port.Netdev.Members) > 0
	switch {
	case !port.Rate.Known():
		return port.Rate, b.best()
	case !port.Netdev.Rate().Known(): // A container may have its interface.
		if b.BestOfInterface.Known() && !link.Slower(port.Rate, b.Best) {
			return b.BestOfInterface, b.BestOfInterface
		}
	case b.BestOfInterface.Known() && bonded == (b.Members > 0):
		return port.Rate, b.BestOfInterface
	case bonded && port.ReportedRate().Known():
		return port.Rate, link.Rate{Gbps: b.Best.Gbps * port.Rate.Gbps / port.ReportedRate().Gbps}
	}
	return port.Rate, b.Best
}

// declared converts the config's rate to the port's true rate. A config may have been written from the
// rate file, so a declared rate counts as met while that file shows it. byRateFile is true if the two
// then differ.
func (b *BestRates) declared(
	gbps float64, port *host.Port, rate, best link.Rate,
) (declared link.Rate, byRateFile bool) {
	switch {
	case gbps == 0:
	case port.Down() && gbps == b.Best.Gbps:
		return link.Rate{Gbps: b.best().Gbps}, false
	case gbps == port.ReportedRate().Gbps, gbps == port.Netdev.FastestMember():
		truth := link.Rate{Gbps: max(rate.Gbps, fullRate(port).Gbps)}
		if !port.Netdev.Rate().Known() {
			truth.Gbps = rate.Gbps
		}
		return cmp.Or(truth, link.Rate{Gbps: gbps}), truth.Known() && truth.Gbps != gbps
	// The config declares the rate of one member.
	case gbps == b.Best.Gbps && len(port.Netdev.Members) > 0 && best.Gbps > gbps:
		return link.Rate{Gbps: best.Gbps}, true
	}
	return link.Rate{Gbps: gbps}, false
}

// flatRate is what the rate file of older kernels says of every speed above 40 Gb/s (ib_get_eth_speed).
const flatRate = 100

// hidesRate reports whether a port's true rate cannot be known: a container has its interface, its
// rate file may show flatRate for any speed, and no rate of the interface is remembered.
func (b *BestRates) hidesRate(device *host.Device, port *host.Port) bool {
	return port.Layer == link.Ethernet && port.Netdev.Name == "" && port.Rate.Gbps == flatRate &&
		!b.BestOfInterface.Known() && device.Driver != "" && !strings.HasPrefix(device.Driver, "mlx")
}
