package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

func collectCards(status *monitor.Status, out *Samples) {
	ports := status.Verdict.Ports
	for i := range ports {
		port := &ports[i]
		isFirstOfDevice := i == 0 || ports[i-1].ID.Device != port.ID.Device
		isGuestOfCard := port.Role == host.RoleShared && port.Device != nil && port.Device.VirtualFunction
		if card := &port.Card; isFirstOfDevice && !isGuestOfCard && card.PCIAddress != "" {
			out.add(cardInfo, 1, port.ID.Device, card.Place(), card.Model, card.BoardID, card.GUID.String())
		}
	}
}

func collectBondMembers(port *node.PortVerdict, out *Samples) {
	for _, member := range port.BondMembers() {
		out.addPort(bondMemberUp, oneIf(member.State.HasLink()), port.ID, member.Name, member.PCIAddress)
	}
}
