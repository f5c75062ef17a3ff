package sweep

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
	badNumber := hasNumber && (err != nil || port == 0)
	if device == "" || badNumber {
		return host.PortID{}, fmt.Errorf("%q is not DEVICE or DEVICE:PORT, such as mlx5_0:1", text)
	}
	return host.PortID{Device: device, Number: int(port)}, nil
}

// origin is a local port to sweep from.
type origin struct {
	sendPorts
	node link.GUID
}

// originsOf lists the chosen ports that a sweep can start from, in the order of
// choice, and says why a choice gave none. Choosing none chooses all.
func originsOf(h *host.Host, chosen []host.PortID) (origins []origin, failures []error) {
	if len(chosen) == 0 {
		chosen = []host.PortID{{}}
	}
	for _, choice := range chosen {
		fit, err := fitPorts(h, choice)
		if err != nil {
			failures = append(failures, err)
		}
		for _, next := range fit {
			if !slices.ContainsFunc(origins, func(o origin) bool { return o.port == next.port }) {
				origins = append(origins, next)
			}
		}
	}
	return origins, failures
}

func fitPorts(h *host.Host, choice host.PortID) (fit []origin, err error) {
	var reasons []error
	for device, port := range h.Ports() {
		if !chooses(choice, port) {
			continue
		}
		if err := unfit(device, port); err != nil {
			reasons = append(reasons, fmt.Errorf("%s: %w", port.ID, err))
		} else {
			fit = append(fit, origin{sendPorts: sendPortsOf(h, device, port), node: device.NodeGUID})
		}
	}
	for _, device := range h.Devices { // Its ports may not be known yet.
		chosen := choice.Device == "" || choice.Device == device.Name
		if chosen && !device.Responsive && len(device.Ports) == 0 {
			reasons = append(reasons, fmt.Errorf("%s: %w", device.Name, unfit(&device, nil)))
		}
	}
	switch {
	case len(fit) > 0:
		return fit, nil
	case len(reasons) > 0:
		return nil, errors.Join(reasons...)
	case choice.Device == "":
		return nil, errors.New("this host has no InfiniBand port")
	default:
		return nil, fmt.Errorf("%s: no such InfiniBand port, or none that is a cable", choice)
	}
}

func chooses(choice host.PortID, port *host.Port) bool {
	return port.Layer == link.InfiniBand &&
		(choice.Device == "" || choice.Device == port.ID.Device) &&
		(choice.Number == 0 || choice.Number == port.ID.Number)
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
