package sysfs

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/pci"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

const (
	mellanox        = "0x15b3"
	dataDirectModel = mellanox + ":0x2100"
	// systemClass is that of system peripherals, such as Data Direct's DMA controller.
	systemClass = "0x08"
)

var computeDrivers = []string{"nvidia", "amdgpu", "habanalabs", "i915", "xe"}

// peerClients are where NCCL looks for one. They are in sysfs, since a driver container leaves no module on the disk.
var peerClients = []string{
	"module/nvidia_peermem", "kernel/mm/memory_peers/nv_mem", "kernel/mm/memory_peers/nv_mem_nc",
}

// pathsReader reads host.GPUPaths. One goroutine at a time uses it.
type pathsReader struct {
	*source
	// configs are by PCI address. Reading one asks the hardware 1,024 times.
	configs map[string]keptConfig
}

type keptConfig struct {
	pci.Config
	read time.Time
}

// soundConfigLifetime is how long a configuration that redirects nothing is trusted. A reset may turn ACS back on.
const soundConfigLifetime = time.Hour

// read returns nil if the exporter ran out of descriptors or memory.
func (r *pathsReader) read(h *host.Host) *host.GPUPaths {
	paths := &host.GPUPaths{NVIDIA: r.nvidiaDriver()}
	for _, gpu := range h.GPUs {
		endpoint := r.endpoint(gpu.PCIPlace)
		if slices.Contains(computeDrivers, endpoint.Driver) {
			paths.GPUs = append(paths.GPUs, endpoint)
		}
		paths.Isolates = paths.Isolates || host.Function{Driver: endpoint.Driver}.HandedOver()
	}
	for _, place := range h.DataDirect {
		paths.DataDirect = append(paths.DataDirect, r.endpoint(place))
	}
	if len(paths.GPUs) > 0 {
		r.readPlatform(h, paths)
	}
	if paths.BareMetal && !paths.Isolates {
		r.readFunctions(h, paths)
	}
	if r.takeShortage() != "" {
		clear(r.configs)
		return nil
	}
	return paths
}

func (r *pathsReader) nvidiaDriver() host.NVIDIADriver {
	const parameter = "module/nvidia/parameters/NVreg_GrdmaPciTopoCheckOverride"
	return host.NVIDIADriver{
		Closed:        strings.Contains(r.once("module/nvidia/taint"), "P"),
		HasPeerClient: slices.ContainsFunc(peerClients, r.exists),
		// Only a build that makes its parameters readable has them in sysfs.
		SkipsTopologyCheck: r.number(tree.TopologyOverrideFile).Value > 0 || r.number(parameter).Value > 0,
	}
}

func (r *pathsReader) dirOf(address string) string { return r.resolve(busPath + "/" + address) }

func (r *pathsReader) endpoint(place host.PCIPlace) host.Endpoint {
	return host.Endpoint{PCIPlace: place, Driver: r.linkName(r.dirOf(place.Address()), "driver")}
}

func (r *pathsReader) readPlatform(h *host.Host, paths *host.GPUPaths) {
	// It reads like "cpu:type:x86,ven0000fam0006mod008F:feature:,0000,0001". 009F is X86_FEATURE_HYPERVISOR.
	processor, _ := tree.ReadText(r.tree, "devices/system/cpu/modalias")
	isGuest := h.Virtual || strings.HasPrefix(processor, "cpu:type:x86") && strings.Contains(processor, ",009F")
	paths.BareMetal = !isGuest && r.once("class/dmi/id/sys_vendor") != ""
	if !paths.BareMetal {
		return
	}
	paths.Isolates = paths.Isolates || r.givesFunctionsAway(h)
	switch {
	case slices.ContainsFunc(paths.GPUs, r.isUnderGrace):
		paths.Processor = host.Grace
	case processor == "" || strings.HasPrefix(processor, "cpu:type:x86"):
		paths.Processor = host.X86
	}
}

func (r *pathsReader) isUnderGrace(gpu host.Endpoint) bool {
	_, below, _ := strings.Cut(gpu.PCIPath, "/")
	rootPort, _, hasRootPort := strings.Cut(below, "/")
	return hasRootPort && r.once(busPath+"/"+rootPort+"/vendor") == "0x10de"
}

// givesFunctionsAway also finds the virtual functions that guests have, which show no device here.
func (r *pathsReader) givesFunctionsAway(h *host.Host) bool {
	hasVirtualFunctions := func(address string) bool {
		return r.number(busPath+"/"+address+"/sriov_numvfs").Value > 0
	}
	return slices.ContainsFunc(r.list("bus/pci/drivers/vfio-pci"), isFunction) ||
		slices.ContainsFunc(h.Unattached, func(f host.Function) bool { return f.HandedOver() && !f.InOtherNamespace }) ||
		slices.ContainsFunc(h.GPUs, func(gpu host.GPU) bool { return hasVirtualFunctions(gpu.Address()) }) ||
		slices.ContainsFunc(h.Devices, func(d host.Device) bool {
			return d.VirtualFunction || isReadableAdapter(&d) && hasVirtualFunctions(d.PCIAddress)
		})
}

// isReadableAdapter leaves out a device that is stuck, since its function's files may hang too.
func isReadableAdapter(device *host.Device) bool { return device.Responsive && device.PCIPath != "" }

func (r *pathsReader) readFunctions(h *host.Host, paths *host.GPUPaths) {
	for _, endpoints := range [][]host.Endpoint{paths.GPUs, paths.DataDirect} {
		for i := range endpoints {
			dir := r.dirOf(endpoints[i].Address())
			endpoints[i].Model = r.model(dir)
			endpoints[i].Group = r.group(dir)
			endpoints[i].Links = r.links(dir)
		}
	}
	if paths.Processor != host.X86 {
		return
	}
	paths.Adapters = map[string]host.AdapterEndpoint{}
	paths.SwitchPorts = map[string]pci.Config{}
	now := time.Now()
	for i := range h.Devices {
		device := &h.Devices[i]
		if !isReadableAdapter(device) {
			continue
		}
		paths.Adapters[device.PCIAddress] = host.AdapterEndpoint{
			Group: r.group(r.dirOf(device.PCIAddress)), Config: r.config(device.PCIAddress, now),
		}
		for _, gpu := range paths.GPUs {
			if fork := host.ForkOf(device.PCIPlace, gpu.PCIPlace); fork.AtSwitch() {
				paths.SwitchPorts[fork.Ports[0]] = r.config(fork.Ports[0], now)
				paths.SwitchPorts[fork.Ports[1]] = r.config(fork.Ports[1], now)
			}
		}
	}
}

func (r *pathsReader) group(function string) host.IOMMUGroup {
	return host.IOMMUGroup{
		Name:       r.linkName(function, "iommu_group"),
		Translates: strings.HasPrefix(r.once(function+"/iommu_group/type"), "DMA"),
	}
}

// links leaves a sleeping function alone, since newer kernels wake it to read its link.
func (r *pathsReader) links(function string) (links []host.PCIeHop) {
	if r.once(function+"/power/runtime_status") == "suspended" {
		return nil
	}
	for _, reader := range r.hopsFrom(function) {
		// Speed and width are two files, and a GPU changes both as it wakes.
		hop := reader.read()
		if reader.read() != hop {
			hop.Current = link.PCIe{}
		}
		reader.dir.close()
		links = append(links, hop)
	}
	return links
}

// config reads a redirecting port each time, so that its repair soon shows.
func (r *pathsReader) config(address string, now time.Time) pci.Config {
	kept, known := r.configs[address]
	isCurrent := kept.read.Equal(now) || !kept.ACS.Redirects() && now.Sub(kept.read) < soundConfigLifetime
	if known && isCurrent {
		return kept.Config
	}
	kept = keptConfig{read: now}
	if file, err := r.tree.Open(path.Join(busPath, address, "config")); err == nil {
		data, _ := file.Read(r.buffer[:])
		kept.Config = pci.Parse(data)
		file.Close()
	}
	r.configs[address] = kept
	return kept.Config
}
