package sysfs

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

const platformPath = "devices/platform"

// platform remembers what the machine's own drivers do to its adapters. It matters only once one has gone, so it is
// read again only when their number changes.
type platform struct {
	devices host.Reading[int]
	unplugs bool
}

// unplugsAdapters reports whether a driver takes an adapter off the bus when its last cable is pulled, as a DGX
// Spark's does. Before NVIDIA's Linux 6.17 its directory is cx7_dbg, and it is always on (NV-Kernels 220 and 271).
func (p *platform) unplugsAdapters(files *source, devices int) bool {
	if p.devices != host.Read(devices) {
		p.devices = host.Read(devices)
		p.unplugs = slices.ContainsFunc(files.list(platformPath), func(name string) bool {
			device := platformPath + "/" + name
			return files.once(device+"/pcie_hotplug/hotplug_enabled") == "1" || files.exists(device+"/cx7_dbg")
		})
	}
	return p.unplugs
}
