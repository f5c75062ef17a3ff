package sysfs

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// PCI classes, from include/linux/pci_ids.h.
const (
	displayClass     = "0x03"
	vgaClass         = "0x0300"
	acceleratorClass = "0x1200"
)

func mayBeGPU(class string) bool {
	return strings.HasPrefix(class, displayClass) || strings.HasPrefix(class, acceleratorClass)
}

// isGPU goes by the vendor too, since a server's console is a display and an FPGA an accelerator.
func isGPU(class, model string) bool {
	const nvidia, amd, habana, intel = "0x10de", "0x1002", "0x1da3", "0x8086"
	switch vendor, _, _ := strings.Cut(model, ":"); vendor {
	case nvidia, amd, habana:
		return mayBeGPU(class)
	case intel: // Its VGA controllers are part of a processor.
		return strings.HasPrefix(class, displayClass) && !strings.HasPrefix(class, vgaClass)
	default:
		return false
	}
}

var hostBridge = regexp.MustCompile(`\bpci[0-9a-f]{4,}:[0-9a-f]{2}/.*`)

// place reads where a function is on the PCIe tree, given its directory. The kernel answers from
// memory, without waking the card.
func (s *source) place(function string) host.PCIPlace {
	place := host.PCIPlace{PCIPath: hostBridge.FindString(function)}
	if node, err := strconv.Atoi(s.once(function + "/numa_node")); err == nil && node >= 0 {
		place.NUMANode = host.Read(node)
	}
	return place
}
