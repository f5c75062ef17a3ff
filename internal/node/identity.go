package node

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// matching pairs the ports of a host with their records.
type matching struct {
	// present are the physical ports of the devices that answered.
	present []presentPort
	// stuck are the records of devices that did not answer, with those devices.
	stuck map[*host.Device][]*PortHistory
	// missing are the records that match no device. The records of excluded devices are left out.
	missing []*PortHistory
	records map[*host.Port]*PortHistory
}

// unknownPort stands for the record of a port that has none. Never modify it.
var unknownPort PortHistory

func (m *matching) recordOf(port *host.Port) *PortHistory {
	return cmp.Or(m.records[port], &unknownPort)
}

// absent are the records of the ports that could not be read.
func (m *matching) absent() []*PortHistory {
	absent := slices.Clip(m.missing)
	for _, records := range m.stuck {
		absent = append(absent, records...)
	}
	return absent
}

type presentPort struct {
	device *host.Device
	port   *host.Port
	// record is nil for a port that was never seen.
	record *PortHistory
}

// sameness lists the tests by which a record is matched to a port, strongest first. The PCI address
// comes before the GUID, so a replaced card inherits its slot's history.
func sameness(guids map[guidKey]bool) []func(record, port PortIdentity) bool {
	return []func(record, port PortIdentity) bool{
		// One function may have several devices; then the name tells them apart.
		func(r, p PortIdentity) bool {
			return r.PCIAddress != "" && r.PCIAddress == p.PCIAddress && r.PortID == p.PortID
		},
		func(r, p PortIdentity) bool {
			return r.PCIAddress != "" && r.PCIAddress == p.PCIAddress && r.Number == p.Number
		},
		// Several devices may also share one GUID: software devices take theirs from a MAC address, which VLANs share.
		func(r, p PortIdentity) bool { return r.key().known() && r.key() == p.key() && r.PortID == p.PortID },
		func(r, p PortIdentity) bool { return r.key().known() && r.key() == p.key() },
		// When buses are renumbered, each card may take the next one's address and so its record. The record
		// that is left over then goes to the port that is left over.
		func(r, p PortIdentity) bool { return guids[r.key()] && r.Number == p.Number && r.Layer == p.Layer },
		// Software devices get a new GUID when they are made again.
		func(r, p PortIdentity) bool { return r.PCIAddress == "" && r.PortID == p.PortID },
	}
}

// guidKey names a port by its device's GUID, or failing that by its own.
type guidKey struct {
	guid   uint64
	number int
}

func (k guidKey) known() bool { return k.guid != 0 }

func (p PortIdentity) key() guidKey {
	if p.NodeGUID != 0 {
		return guidKey{uint64(p.NodeGUID), p.Number}
	}
	return guidKey{uint64(p.PortGUID), p.Number}
}

func (h *History) match(e *Evidence) matching {
	matched := matching{stuck: map[*host.Device][]*PortHistory{}, records: map[*host.Port]*PortHistory{}}
	guids := map[guidKey]bool{}
	for device, port := range e.Host.Ports() {
		if device.Responsive && !device.VirtualFunction {
			matched.present = append(matched.present, presentPort{device: device, port: port})
			if key := identityOf(device, port).key(); key.known() {
				guids[key] = true
			}
		}
	}
	free := slices.DeleteFunc(slices.Clone(h.Ports), func(record *PortHistory) bool {
		device := stuckDeviceOf(e.Host, record)
		if device != nil {
			matched.stuck[device] = append(matched.stuck[device], record)
		}
		return device != nil
	})
	for _, same := range sameness(guids) {
		for i := range matched.present {
			present := &matched.present[i]
			if present.record != nil {
				continue
			}
			identity := identityOf(present.device, present.port)
			if at := slices.IndexFunc(free, func(r *PortHistory) bool {
				return same(r.PortIdentity, identity)
			}); at >= 0 {
				present.record = free[at]
				matched.records[present.port] = free[at]
				free = slices.Delete(free, at, at+1)
			}
		}
	}
	matched.missing = slices.DeleteFunc(free, func(record *PortHistory) bool { return !e.Allows(record.Name()) })
	return matched
}

// Name is the name that the kernel last gave the port's device, as far as known:
// Device gives way to the PCI address once another device has taken the name.
func (p *PortHistory) Name() string {
	if first, _, _ := strings.Cut(p.Rail, "/"); p.Device == p.PCIAddress && first != "" {
		return first
	}
	return p.Device
}

func stuckDeviceOf(h *host.Host, record *PortHistory) *host.Device {
	// One function may have several devices.
	if i := slices.IndexFunc(h.Devices, func(d host.Device) bool {
		return d.Name == record.Device && d.PCIAddress == record.PCIAddress
	}); i >= 0 {
		if h.Devices[i].Responsive || h.Devices[i].VirtualFunction {
			return nil
		}
		return &h.Devices[i]
	}
	for i := range h.Devices {
		device := &h.Devices[i]
		if device.Responsive || device.VirtualFunction {
			continue
		}
		sameFunction := device.PCIAddress != "" && device.PCIAddress == record.PCIAddress
		sameSoftwareDevice := device.PCIAddress == "" && device.Name == record.Device
		if sameFunction || sameSoftwareDevice {
			return device
		}
	}
	return nil
}
