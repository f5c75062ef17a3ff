package host

import (
	"path"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host/pci"
)

// GPUPaths is what decides whether adapters reach the GPUs' memory directly. It is read once a minute.
type GPUPaths struct {
	// BareMetal is true if DMI names a maker, and neither it nor the processor shows a hypervisor.
	BareMetal bool
	// Isolates is true if the host gives functions away, to guests or as virtual functions.
	Isolates bool
	// Processor is OtherProcessor unless it is BareMetal.
	Processor Processor
	NVIDIA    NVIDIADriver
	// GPUs are those that are bound to their vendor's compute driver.
	GPUs       []Endpoint
	DataDirect []Endpoint
	// Adapters and SwitchPorts are by PCI address. They are read only on bare metal that does not isolate, as are the
	// endpoints' groups and links. SwitchPorts are those at which an adapter's path and a GPU's part.
	Adapters    map[string]AdapterEndpoint
	SwitchPorts map[string]pci.Config
}

// Processor tells apart the platforms that want different settings.
type Processor int

// The processors. Grace stands for all of NVIDIA's.
const (
	OtherProcessor Processor = iota
	X86
	Grace
)

// NVIDIADriver is the state of NVIDIA's kernel modules.
type NVIDIADriver struct {
	// Closed is true for the proprietary module, which cannot share memory through dma-buf.
	Closed        bool
	HasPeerClient bool
	// SkipsTopologyCheck is its parameter GrdmaPciTopoCheckOverride.
	SkipsTopologyCheck bool
}

// LacksPeerClient reports whether adapters have no way to map the memory of NVIDIA's GPUs.
func (d NVIDIADriver) LacksPeerClient() bool { return d.Closed && !d.HasPeerClient }

// Endpoint is a GPU or a Data Direct function, by which a ConnectX-8 sits in a GPU's PCIe tree.
type Endpoint struct {
	PCIPlace
	Model, Driver string
	Group         IOMMUGroup
	// Links lead from it to the root. Their Current is unknown while it sleeps or its link is changing.
	Links []PCIeHop
}

// AdapterEndpoint is an adapter's function.
type AdapterEndpoint struct {
	Group  IOMMUGroup
	Config pci.Config
}

// IOMMUGroup is zero while the IOMMU is off.
type IOMMUGroup struct {
	Name       string
	Translates bool
}

// Address is the function's PCI address.
func (p PCIPlace) Address() string { return path.Base(p.PCIPath) }

// Fork is where the paths to two functions part.
type Fork struct {
	// SharedBridges counts those above both: a root port, and then a switch's upstream and downstream ports in turn.
	SharedBridges int
	// Ports are those of one switch that lead towards each function. They are empty unless the two share a switch.
	Ports [2]string
}

// ForkOf finds where the paths to two functions part.
func ForkOf(a, b PCIPlace) (fork Fork) {
	same := 0
	for same < min(len(a.PCIPath), len(b.PCIPath)) && a.PCIPath[same] == b.PCIPath[same] {
		same++
	}
	shared := a.PCIPath[:strings.LastIndexByte(a.PCIPath[:same], '/')+1]
	fork.SharedBridges = max(0, strings.Count(shared, "/")-1)
	toA, leadsOnToA := firstOf(a.PCIPath[len(shared):])
	toB, leadsOnToB := firstOf(b.PCIPath[len(shared):])
	// Two bridges under one downstream port are two switches' upstream ports.
	endsAtUpstreamPort := fork.SharedBridges > 0 && fork.SharedBridges%2 == 0
	if endsAtUpstreamPort && leadsOnToA && leadsOnToB {
		fork.Ports = [2]string{toA, toB}
	}
	return fork
}

func firstOf(pciPath string) (first string, more bool) {
	first, _, more = strings.Cut(pciPath, "/")
	return first, more
}

// AtSwitch reports whether the two functions share a switch.
func (f Fork) AtSwitch() bool { return f.Ports[0] != "" }
