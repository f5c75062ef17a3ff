package health

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// board groups the ports that should be alike.
type board struct {
	id    string
	layer link.Layer
}

// siblingRates finds, for each board, the rate at which a strict majority of
// its ports, and at least two, are active. Virtual functions have no vote.
func siblingRates(h *host.Host) map[board]link.Rate {
	type ballot struct {
		board
		gbps float64
	}
	totals, votes := map[board]int{}, map[ballot]int{}
	for device, port := range h.Ports() {
		if device.BoardID == "" || device.VirtualFunction {
			continue
		}
		group := board{device.BoardID, port.Layer}
		totals[group]++
		if port.Active() && port.Rate.Known() {
			votes[ballot{group, port.Rate.Gbps}]++
		}
	}
	rates := map[board]link.Rate{}
	for device, port := range h.Ports() {
		group := board{device.BoardID, port.Layer}
		if count := votes[ballot{group, port.Rate.Gbps}]; count >= 2 && 2*count > totals[group] {
			rates[group] = port.Rate
		}
	}
	return rates
}
