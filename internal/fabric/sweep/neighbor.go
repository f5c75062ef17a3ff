package sweep

import (
	"context"
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

var (
	errNeighborSilent = errors.New("the other end of the cable does not answer (is an M_Key set?)")
	errRateMismatch   = errors.New("sysfs and the two ends of the cable do not agree on the rate")
)

// GapOf turns the error of a query into the reason why evidence is missing.
func GapOf(err error) cable.Gap {
	switch {
	case err == nil:
		return cable.NoGap
	case errors.Is(err, mad.ErrNoLibrary):
		return cable.GapNoLibrary
	case errors.Is(err, mad.ErrNoAccess):
		return cable.GapNoAccess
	case errors.Is(err, mad.ErrNoManagement), errors.Is(err, ErrUnsupported):
		return cable.GapUnsupported
	case errors.Is(err, errLinkDown):
		return cable.GapLinkDown
	case errors.Is(err, errLocalSilent), errors.Is(err, errNeighborSilent), errors.Is(err, errDeviceSilent):
		return cable.GapSilent
	case errors.Is(err, errRateMismatch):
		return cable.GapRateMismatch
	default:
		return cable.GapError
	}
}

// training identifies one unbroken period in which a link is up, as far as sysfs shows it.
// An answer is valid only for the training in which it was asked for.
type training struct {
	port host.PortID
	// gap is set when there is no point in asking.
	gap    cable.Gap
	guid   link.GUID
	rate   link.Rate
	losses uint64
	// via is the port that sends the queries: the port itself, or a plane of it.
	via                 host.PortID
	planar, wantsPlanes bool
}

// Askable holds for a physical port that has a link.
func (t training) Askable() bool { return t.gap == cable.NoGap }

func trainingOf(h *host.Host, device *host.Device, port *host.Port) training {
	switch {
	case device.VirtualFunction:
		return training{gap: cable.GapVirtualFunction}
	case !port.Up():
		return training{gap: cable.GapLinkDown}
	default:
		from := sendPortsOf(h, device, port)
		return training{
			port:        port.ID,
			guid:        port.GUID,
			rate:        port.Rate,
			losses:      host.Find(port.Counters, "link_downed").Value,
			via:         from.onePlane(port.ID),
			planar:      len(from.planes) > 0,
			wantsPlanes: from.wantsPlanes,
		}
	}
}

// askNeighbor reads both ends of a port's cable. With errRateMismatch, the result names the neighbor and
// holds nothing else. A kernel that is older than the link's speed also causes that error.
func (a Access) askNeighbor(ctx context.Context, t training) (link.Cable, error) {
	from := sendPorts{port: t.via, wantsPlanes: t.wantsPlanes}
	if t.planar {
		from.planes = []host.PortID{t.via}
	}
	w, err := a.discover(ctx, from, neighborOnly)
	if err != nil {
		return link.Cable{}, err
	}
	if !w.subnet.Complete {
		return link.Cable{}, errNeighborSilent
	}
	cable, agreed := w.local.Cable()
	if t.planar && cable.Active.Speed == t.rate.Speed { // One plane speaks for the speed of all.
		cable.Active = t.rate
	}
	if !agreed || cable.Active.Gbps != t.rate.Gbps {
		return link.Cable{Neighbor: cable.Neighbor}, errRateMismatch
	}
	return cable, nil
}
