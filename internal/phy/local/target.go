package local

import (
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// target is one end of a cable, during one spell of its link staying as it is.
// A reading holds for the spell in which it was taken, and no other.
type target struct {
	end
	layer link.Layer
	// function is its PCI address.
	function, netdev string
	// registers is true on an NVIDIA adapter, whose registers speak of one port for each function.
	registers  bool
	up, active bool
	rate       link.Rate
	losses     uint64
}

// ownsCable leaves out the ports that only borrow another's physical layer, or have none.
func ownsCable(h *host.Host, device *host.Device, port *host.Port) bool {
	return !device.VirtualFunction && !fabric.IsPlane(h, device, port) && (port.Layer == link.InfiniBand || port.Netdev.Name != "" || len(device.Ports) == 1)
}

func targetsOf(h *host.Host) (targets []target) {
	for device, port := range h.Ports() {
		if !device.Responsive || !ownsCable(h, device, port) {
			continue
		}
		t := target{
			end: end{port: port.ID}, layer: port.Layer, function: device.PCIAddress, netdev: port.Netdev.Name,
			registers: strings.HasPrefix(device.Driver, "mlx5") && port.ID.Number == 1,
			up:        port.Up(), active: port.Active(), rate: port.Rate,
			losses: host.Find(port.Counters, "link_downed").Value + port.Netdev.CarrierLosses.Value,
		}
		if len(port.Netdev.Members) == 0 {
			targets = append(targets, t)
		}
		for _, member := range port.Netdev.Members {
			t.member, t.netdev, t.function, t.up = member.Name, member.Name, member.PCIAddress, member.Up
			targets = append(targets, t)
		}
	}
	return targets
}
