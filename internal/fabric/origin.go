package fabric

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// ParsePort reads DEVICE[:PORT]. Without a port, it stands for all of the device's.
func ParsePort(text string) (host.PortID, error) {
	device, number, hasNumber := strings.Cut(text, ":")
	port, err := strconv.ParseUint(number, 10, 8)
	if device == "" || hasNumber && (err != nil || port == 0) {
		return host.PortID{}, fmt.Errorf("%q is not DEVICE or DEVICE:PORT, such as mlx5_0:1", text)
	}
	return host.PortID{Device: device, Number: int(port)}, nil
}

// origin is a local port to sweep from.
type origin struct {
	id   host.PortID
	node link.GUID
}

// originsOf lists the chosen ports that a sweep can start from, in the order of
// choice. Choosing none chooses all. The error says why there are none.
func originsOf(h *host.Host, chosen []host.PortID) ([]origin, error) {
	if len(chosen) == 0 {
		chosen = []host.PortID{{}}
	}
	var origins []origin
	var reasons []error
	for _, choice := range chosen {
		matched := false
		for device, port := range h.Ports() {
			if !chooses(choice, port) {
				continue
			}
			matched = true
			next := origin{id: port.ID, node: device.NodeGUID}
			if err := unfit(device, port); err != nil {
				reasons = append(reasons, fmt.Errorf("%s: %w", port.ID, err))
			} else if !slices.Contains(origins, next) {
				origins = append(origins, next)
			}
		}
		if !matched && choice.Device == "" {
			reasons = append(reasons, errors.New("this host has no InfiniBand port"))
		} else if !matched {
			reasons = append(reasons, fmt.Errorf("%s: no such InfiniBand port", choice))
		}
	}
	if len(origins) == 0 {
		return nil, errors.Join(reasons...)
	}
	return origins, nil
}

func chooses(choice host.PortID, port *host.Port) bool {
	return port.Layer == link.InfiniBand &&
		(choice.Device == "" || choice.Device == port.ID.Device) && (choice.Number == 0 || choice.Number == port.ID.Number)
}

func unfit(device *host.Device, port *host.Port) error {
	switch {
	case !device.Responsive:
		return errors.New("the device does not respond")
	case device.VirtualFunction:
		return errors.New("a virtual function cannot see the subnet")
	case port.Down():
		return errLinkDown
	}
	return nil
}
