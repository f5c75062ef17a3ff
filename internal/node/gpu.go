package node

import (
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// namedGPUs is how many GPUs a message spells out.
const namedGPUs = 4

// GPUReach knows how near each of a host's GPUs is to its nearest adapter.
type GPUReach struct {
	host *host.Host
	// nearest holds, for each GPU, the host.Closeness of its nearest adapter. It is at least 1.
	nearest []int
}

// ReachOf finds how near each GPU is to its nearest adapter. Adapters that do not lead out of the
// host, such as an NVLink bridge, do not count.
func ReachOf(h *host.Host) GPUReach {
	reach := GPUReach{h, slices.Repeat([]int{1}, len(h.GPUs))}
	if len(h.GPUs) == 0 {
		return reach
	}
	for i := range h.Devices {
		if device := &h.Devices[i]; bridgeSign(h, device) == "" {
			for g := range h.GPUs {
				reach.nearest[g] = max(reach.nearest[g], h.Closeness(device.PCIPlace, h.GPUs[g].PCIPlace))
			}
		}
	}
	return reach
}

// Affected lists the GPUs that have no nearer adapter than the one at this
// place. So a storage adapter affects none, where each GPU has its own.
func (r GPUReach) Affected(place host.PCIPlace) (ids []string) {
	for g, gpu := range r.host.GPUs {
		if r.host.Closeness(place, gpu.PCIPlace) >= r.nearest[g] {
			ids = append(ids, gpu.BusID)
		}
	}
	return ids
}

// WithGPUs ends a message with the GPUs that it affects.
func WithGPUs(message string, ids []string) string {
	switch len(ids) {
	case 0:
		return message
	case 1:
		return strings.TrimSuffix(message, ".") + "; this affects GPU " + ids[0]
	default:
		return strings.TrimSuffix(message, ".") + "; this affects GPUs " + text.List(ids, namedGPUs)
	}
}

// observeGPUs stores the GPUs that the port affects, so that they can still be named if its card drops off the bus.
func (p *PortHistory) observeGPUs(ids []string) (changed bool) {
	changed = !slices.Equal(p.GPUs, ids)
	p.GPUs = ids
	return changed
}

// nameGPUs adds the affected GPUs to the message of each problem that was seen now. A held or reported
// problem names them already.
func (j *judge) nameGPUs(missing []*PortHistory) {
	if len(j.Problems) == 0 {
		return
	}
	reach := ReachOf(j.Host)
	for i := range j.Problems {
		if raised := &j.Problems[i]; raised.Basis == problem.Seen && raised.Port.Device != "" {
			raised.Message = WithGPUs(raised.Message, j.gpusOf(raised.Port.Device, reach, missing))
		}
	}
}

// gpusOf returns the GPUs that a device affects. name is the device's name, or its PCI address if it has no name.
func (j *judge) gpusOf(name string, reach GPUReach, missing []*PortHistory) []string {
	if i := slices.IndexFunc(j.Host.Devices, func(d host.Device) bool { return d.Name == name }); i >= 0 {
		return reach.Affected(j.Host.Devices[i].PCIPlace)
	}
	if i := slices.IndexFunc(missing, func(r *PortHistory) bool {
		return r.Device == name || r.PCIAddress == name
	}); i >= 0 {
		return missing[i].GPUs
	}
	return reach.Affected(j.function(name).PCIPlace)
}

// CarriesJobs reports whether the port leads out of the host. It is false for a virtual function whose
// parent the host also shows.
func (v *PortVerdict) CarriesJobs() bool {
	return v.Device != nil && v.Role.Wired() && (v.Role != host.RoleShared || !v.Device.VirtualFunction)
}
