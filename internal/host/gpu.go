package host

import "strings"

// PCIPlace is where a function is on the PCIe tree. It is zero for a software device.
type PCIPlace struct {
	// PCIPath leads from the host bridge to the function, like "pci0000:18/0000:18:01.0/0000:19:00.0".
	PCIPath  string
	NUMANode Reading[int]
}

// GPU is a PCI function that computes.
type GPU struct {
	// BusID is its PCI address as nvidia-smi and DCGM write it, like "00000000:1B:00.0".
	BusID string
	PCIPlace
}

// Closeness says how near two places are on the PCIe tree. It is 0 for unrelated places, 1 for places
// on the same NUMA node, and 1 more for each bridge that is above both. In a virtual machine the root
// bus is not real, so only a bridge below it counts.
func (h *Host) Closeness(a, b PCIPlace) int {
	if a.PCIPath == "" || b.PCIPath == "" {
		return 0
	}
	same := 0
	for same < min(len(a.PCIPath), len(b.PCIPath)) && a.PCIPath[same] == b.PCIPath[same] {
		same++
	}
	bridges := strings.Count(a.PCIPath[:same], "/")
	if h.Virtual && bridges < 2 || bridges == 0 && a.NUMANode != b.NUMANode {
		return 0
	}
	return 1 + bridges
}

// NearestGPUs returns the bus ids of the GPUs that are nearest to a place.
func (h *Host) NearestGPUs(place PCIPlace) (ids []string) {
	best := 1
	for i := range h.GPUs {
		switch closeness := h.Closeness(place, h.GPUs[i].PCIPlace); {
		case closeness > best:
			best = closeness
			ids = append(ids[:0], h.GPUs[i].BusID)
		case closeness == best:
			ids = append(ids, h.GPUs[i].BusID)
		}
	}
	return ids
}

// BusID writes a PCI address as NVML does, by NVML_DEVICE_PCI_BUS_ID_FMT in nvml.h. DCGM
// exporter's label pci_bus_id has that form, and PromQL cannot change the case of a label.
func BusID(address string) string {
	const domainDigits = 8
	return strings.Repeat("0", max(0, domainDigits-strings.Index(address, ":"))) + strings.ToUpper(address)
}
