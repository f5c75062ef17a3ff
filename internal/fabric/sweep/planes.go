package sweep

import (
	"cmp"
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

var errNoPlanes = errors.New("if it is a multi-plane port, add its management device: " +
	"rdma dev add smi0 type SMI parent DEVICE")

// sendPorts are the local ports from which management packets leave for one cable. A multi-plane port sends
// the packets that travel by LID, and its planes send those with a directed route.
type sendPorts struct {
	// port is the port that the cable belongs to. For a plane, that is its parent.
	port host.PortID
	// planes are those that have a link. There are none on an ordinary port.
	planes []host.PortID
	// wantsPlanes is true when the port looks like a multi-plane one and has no plane.
	wantsPlanes bool
}

func sendPortsOf(h *host.Host, device *host.Device, port *host.Port) sendPorts {
	if parent := h.ParentOfPlane(device); parent != nil && len(parent.Ports) > 0 {
		device = parent
		port = &parent.Ports[0]
	}
	e := sendPorts{port: port.ID}
	for planeDevice, plane := range h.Ports() {
		if planeDevice.IsPlaneOf(device) && planeDevice.Responsive && !plane.Down() {
			e.planes = append(e.planes, plane.ID)
		}
	}
	e.wantsPlanes = len(e.planes) == 0 && port.SMDisabled.Value
	return e
}

// directed lists the ports from which to send directed-route packets.
func (e sendPorts) directed() []host.PortID {
	if len(e.planes) == 0 {
		return []host.PortID{e.port}
	}
	return e.planes
}

// onePlane returns the port that was asked about if that is a plane, and
// otherwise the first port that can send directed-route packets.
func (e sendPorts) onePlane(asked host.PortID) host.PortID {
	if asked != e.port {
		return asked
	}
	return cmp.Or(e.directed()...)
}
