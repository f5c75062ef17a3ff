package fabric

import (
	"context"
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/mad"
)

// Gap says why a port's link cannot be judged by its neighbor.
type Gap string

// The gaps.
const (
	NoGap              Gap = ""
	GapPending         Gap = "pending"
	GapLinkDown        Gap = "link_down"
	GapVirtualFunction Gap = "virtual_function"
	GapNoLibrary       Gap = "no_library"
	GapNoAccess        Gap = "no_access"
	GapUnsupported     Gap = "unsupported"
	GapSilent          Gap = "silent"
	GapRateMismatch    Gap = "rate_mismatch"
	GapError           Gap = "error"
)

var (
	errNeighborSilent = errors.New("the other end of the cable does not answer (is an M_Key set?)")
	errRateMismatch   = errors.New("sysfs and the two ends of the cable do not agree on the rate")
)

func gapOf(err error) Gap {
	switch {
	case err == nil:
		return NoGap
	case errors.Is(err, mad.ErrNoLibrary):
		return GapNoLibrary
	case errors.Is(err, mad.ErrNoAccess):
		return GapNoAccess
	case errors.Is(err, mad.ErrNoManagement):
		return GapUnsupported
	case errors.Is(err, errLinkDown):
		return GapLinkDown
	case errors.Is(err, errLocalSilent), errors.Is(err, errNeighborSilent):
		return GapSilent
	case errors.Is(err, errRateMismatch):
		return GapRateMismatch
	default:
		return GapError
	}
}

// training identifies one spell of a link being up, as far as sysfs shows it.
// An answer holds for the training in which it was asked, and no other.
type training struct {
	// gap is set when there is no point in asking.
	gap    Gap
	guid   link.GUID
	rate   link.Rate
	losses uint64
}

func trainingOf(device *host.Device, port *host.Port) training {
	switch {
	case device.VirtualFunction:
		return training{gap: GapVirtualFunction}
	case !port.Up():
		return training{gap: GapLinkDown}
	default:
		return training{guid: port.GUID, rate: port.Rate, losses: host.Find(port.Counters, "link_downed").Value}
	}
}

// askNeighbor reads both ends of a port's cable. With errRateMismatch, which a
// kernel older than the link's speed causes too, the cable names the neighbor
// and holds nothing to judge by.
func (a Access) askNeighbor(ctx context.Context, id host.PortID, rate link.Rate) (health.Cable, error) {
	w, err := a.discover(ctx, id, neighborOnly)
	if err != nil {
		return health.Cable{}, err
	}
	if !w.subnet.Complete {
		return health.Cable{}, errNeighborSilent
	}
	cable, agreed := w.local.Cable()
	if !agreed || cable.Active.Gbps != rate.Gbps {
		return health.Cable{Neighbor: cable.Neighbor}, errRateMismatch
	}
	return cable, nil
}
