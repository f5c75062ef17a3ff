package physical

import (
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// end is where one cable plugs in: a port, or one member of its bond.
type end struct {
	port   host.PortID
	member string
}

// target is one end of a cable with the state of its link. A reading is valid only while that state stays the same.
type target struct {
	end
	layer link.Layer
	// function is its PCI address.
	function, netdev string
	// registers is true on an NVIDIA adapter, where each PCI function's registers describe one port.
	registers  bool
	up, active bool
	rate       link.Rate
	losses     uint64
}

// Askable always holds, since a port that is down can still tell why, and what is plugged into it.
func (target) Askable() bool { return true }

// ownsCable is false for a port that shares another port's physical layer, or has none.
func ownsCable(h *host.Host, device *host.Device, port *host.Port) bool {
	representor := port.Layer != link.InfiniBand && port.Netdev.Name == "" && len(device.Ports) > 1
	return !device.VirtualFunction && !representor && !h.IsPlane(device)
}

func targetsOf(h *host.Host) (targets []target) {
	for device, port := range h.Ports() {
		if !device.Responsive || !ownsCable(h, device, port) {
			continue
		}
		t := target{
			end:       end{port: port.ID},
			layer:     port.Layer,
			function:  device.PCIAddress,
			netdev:    port.Netdev.Name,
			registers: strings.HasPrefix(device.Driver, "mlx5") && port.ID.Number == 1,
			up:        port.Up(),
			active:    port.Active(),
			rate:      port.Rate,
			losses:    host.Find(port.Counters, "link_downed").Value + port.Netdev.CarrierLosses.Value,
		}
		if len(port.Netdev.Members) == 0 {
			targets = append(targets, t)
		}
		for _, member := range port.Netdev.Members {
			t.member = member.Name
			t.netdev = member.Name
			t.function = member.PCIAddress
			t.up = member.Up
			targets = append(targets, t)
		}
	}
	return targets
}
