package node

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// VerbsObstacle says why applications cannot use verbs on a port, or is empty.
// Only a missing verbs device is a problem: in all else the exporter's view may differ from a job's.
func VerbsObstacle(h *host.Host, device *host.Device, port *host.Port) string {
	switch {
	case device.LacksVerbs && h.VerbsLoaded:
		return "it has no verbs device"
	case device.LacksVerbs:
		return "it has no verbs device: load the ib_uverbs module"
	case device.VerbsObstacle == "" && !port.Active():
		return "the port is not active"
	}
	return device.VerbsObstacle
}

// RDMACMObstacle says why rdma_cm, which finds peers by IP address, cannot work
// on a port, or is empty. It is never a problem: many clusters run without it.
func RDMACMObstacle(h *host.Host, device *host.Device, port *host.Port) string {
	netdev := &port.Netdev
	switch {
	case device.NodeType == host.Unspecified:
		return "this kind of device has no connection manager"
	case !port.Active():
		return "the port is not active"
	case netdev.Name == "" && countersHidden(device, port):
		return "no interface of it is in this network namespace"
	case netdev.Name == "" && port.Layer == link.InfiniBand:
		return "it has no IPoIB interface: load the ib_ipoib module and give the interface an address"
	case netdev.Name == "":
		return "it has no network interface"
	case netdev.Up.OK && !netdev.Up.Value:
		return fmt.Sprintf("its interface %s is down", netdev.Name)
	case netdev.Addresses.OK && netdev.Addresses.Value == 0:
		return fmt.Sprintf("its interface %s has no IP address", netdev.Name)
	case !h.RDMACM:
		return "the rdma_ucm module is not loaded"
	}
	return ""
}

// countersHidden holds when a port's driver has counters and sysfs shows none.
// The kernel leaves them out in any network namespace but the device's own (core/sysfs.c).
func countersHidden(device *host.Device, port *host.Port) bool {
	return !port.HasCounters && !port.HasHardwareCounters && host.AlwaysHasCounters(device.Driver)
}

// CountersHidden reports whether the port's counters exist, but cannot be seen from this network namespace.
func (v *PortVerdict) CountersHidden() bool {
	return v.Port != nil && v.Role.Wired() && countersHidden(v.Device, v.Port)
}
