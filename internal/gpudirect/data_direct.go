package gpudirect

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Only the VPD, which the service cannot read, tells whose a Data Direct function is. So its faults name the function
// and its GPU, and go to the adapter that speaks for that GPU.

const (
	groupAdvice = "Set ACS as `rdma_topo` of rdma-core prescribes for this machine, and reboot. " +
		"Here ACS must not simply be turned off."
	lostAdvice = "Check lspci and the kernel log, and whether the adapter's firmware settings still enable Data Direct. " +
		"If it was turned off on purpose, run `ib_exporter forget --missing`."
)

var (
	unbound    = note{"No driver has the Data Direct function at", ": it needs the mlx5_ib of Linux 6.12 or later."}
	overridden = note{
		"The GPU is in another IOMMU group than the Data Direct function at",
		". NVIDIA's driver allows that only because GrdmaPciTopoCheckOverride is set.",
	}
)

// Remember returns the PCI paths of the Data Direct functions that a host should have, given those that it should
// have had until now. It goes by their number, since buses may be numbered anew.
func Remember(known []string, h *host.Host) []string {
	if len(h.DataDirect) < len(known) {
		return known
	}
	var present []string
	for _, place := range h.DataDirect {
		present = append(present, place.PCIPath)
	}
	return present
}

// Lost returns those of the remembered functions that are gone.
func Lost(known []string, h *host.Host) []string {
	if len(h.DataDirect) >= len(known) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(known), func(path string) bool {
		return slices.ContainsFunc(h.DataDirect, func(place host.PCIPlace) bool { return place.PCIPath == path })
	})
}

// gpuBeside returns the nearest GPU under the function's root port, or nil.
func (j *judge) gpuBeside(function host.PCIPlace) (gpu *host.Endpoint) {
	most := 0
	for i := range j.paths.GPUs {
		if shared := host.ForkOf(function, j.paths.GPUs[i].PCIPlace).SharedBridges; shared > most {
			most = shared
			gpu = &j.paths.GPUs[i]
		}
	}
	return gpu
}

func (j *judge) describeDataDirect(function host.PCIPlace) (speaker *Adapter, name string) {
	name = "the Data Direct function " + function.Address()
	if gpu := j.gpuBeside(function); gpu != nil {
		return j.speakerFor(gpu.PCIPlace), name + " beside " + gpuNames(gpu)
	}
	return j.speakerFor(function), name
}

func (j *judge) lostDataDirect(paths []string) {
	for _, path := range paths {
		speaker, name := j.describeDataDirect(host.PCIPlace{PCIPath: path})
		speaker.blame(name+" is gone, so that GPU's traffic takes a slower way", lostAdvice)
	}
}

func (j *judge) dataDirectDriver() {
	for _, function := range j.paths.DataDirect {
		if function.Driver == "" {
			j.noteFor(j.speakerFor(function.PCIPlace), unbound, function.Address())
		}
	}
}

func (j *judge) dataDirectLinks() {
	for i := range j.paths.DataDirect {
		function := &j.paths.DataDirect[i]
		speaker, name := j.describeDataDirect(function.PCIPlace)
		j.judgeWidth(speaker, name, function, j.paths.DataDirect, false)
	}
}

// dataDirectGroups follows NVIDIA's driver, which on Grace maps a GPU's memory only within its IOMMU group (nv-pci.c).
func (j *judge) dataDirectGroups() {
	for _, function := range j.paths.DataDirect {
		gpu := j.gpuBeside(function.PCIPlace)
		if gpu == nil || function.Driver == "" {
			continue
		}
		own, theirs := function.Group.Name, gpu.Group.Name
		switch speaker := j.speakerFor(gpu.PCIPlace); {
		case own == theirs, own == "", theirs == "":
		case j.paths.NVIDIA.SkipsTopologyCheck:
			j.noteFor(speaker, overridden, function.Address())
		default:
			speaker.blame(fmt.Sprintf("the Data Direct function %s is in IOMMU group %s and %s in group %s, "+
				"so NVIDIA's driver refuses to map the GPU's memory for it", function.Address(), own, gpuNames(gpu), theirs),
				groupAdvice)
		}
	}
}
