package gpudirect

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// ACSState says what the PCIe switch between an adapter and its GPUs does with their traffic. It is empty where that
// is not judged.
type ACSState string

// The states.
const (
	Direct     ACSState = "direct"
	Redirected ACSState = "redirected"
	// Translated is a redirect that ATS makes right.
	Translated ACSState = "ats"
	Unknown    ACSState = "unknown"
)

const acsAdvice = "Turn ACS off for those ports in the BIOS, or boot with `pci=disable_acs_redir=` and their " +
	"addresses. Until the next boot, `setpci -s ADDRESS ECAP_ACS+6.w=0` does it for one. " +
	"Linux turns ACS on whenever the IOMMU is on, even with iommu=pt."

var (
	acsUnread = note{
		"ACS could not be read on the PCIe switch ports between the GPUs and their adapters",
		", so a redirect that slows GPUDirect would pass. Reading it takes CAP_SYS_ADMIN: " +
			"run `sudo ib_exporter check` on the host.",
	}
	atsOff = note{
		"ACS redirects GPUDirect traffic to the processor for",
		", where ATS is offered but off. That suits a host for virtual machines; on any other, turn ATS on or ACS off.",
	}
	translating = note{
		"The IOMMU translates the addresses of",
		", which can slow GPUDirect or make it fail. If it does, boot with `iommu=pt`.",
	}
)

// acs looks only at the switch where the two paths part: at any other port, the traffic is going up anyway.
func (j *judge) acs() {
	for i := range j.Adapters {
		adapter := &j.Adapters[i]
		if len(adapter.switched) == 0 {
			continue
		}
		ports, gpus, unread := j.redirects(adapter)
		own := j.paths.Adapters[adapter.PCIAddress].Config
		switch {
		case len(ports) == 0 && unread:
			adapter.ACS = Unknown
			j.noteOn(adapter, acsUnread)
		case len(ports) == 0:
			adapter.ACS = Direct
		case own.UsesATS, !own.Whole && slices.ContainsFunc(ports, j.passesTranslated):
			adapter.ACS = Translated
		case own.HasATS:
			adapter.ACS = Redirected
			j.noteOn(adapter, atsOff)
		default:
			adapter.ACS = Redirected
			adapter.blame(fmt.Sprintf("ACS redirect is on at %s (%s), so traffic with %s detours through the processor",
				text.Counted(len(ports), "PCIe bridge"), text.List(ports, named), gpuNames(gpus...)), acsAdvice)
		}
	}
}

// redirects lists the ports that redirect between an adapter and its GPUs, and the GPUs that they cut off.
func (j *judge) redirects(adapter *Adapter) (ports []string, gpus []*host.Endpoint, unread bool) {
	for _, gpu := range adapter.switched {
		before := len(ports)
		for _, port := range host.ForkOf(adapter.PCIPlace, gpu.PCIPlace).Ports {
			config := j.paths.SwitchPorts[port]
			unread = unread || !config.Whole
			if config.ACS.Redirects() {
				ports = append(ports, port)
			}
		}
		if len(ports) > before {
			gpus = append(gpus, gpu)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), gpus, unread
}

func (j *judge) passesTranslated(port string) bool {
	return j.paths.SwitchPorts[port].ACS.PassesTranslated()
}

// iommu is only a note: distributions translate by default, and many hosts work so.
func (j *judge) iommu() {
	for i := range j.Adapters {
		adapter := &j.Adapters[i]
		own := j.paths.Adapters[adapter.PCIAddress]
		if adapter.ServesGPUs && own.Group.Translates {
			j.noteOn(adapter, translating)
		}
	}
}

// readRequests notes the adapters whose MaxReadRequest is below that of another of their model.
func (j *judge) readRequests() {
	for i := range j.Adapters {
		adapter := &j.Adapters[i]
		size := j.paths.Adapters[adapter.PCIAddress].Config.MaxReadRequest
		if size == 0 || !adapter.ServesGPUs {
			continue
		}
		largest := size
		for k := range j.Adapters {
			if other := &j.Adapters[k]; other.Model == adapter.Model && other.BoardID == adapter.BoardID {
				largest = max(largest, j.paths.Adapters[other.PCIAddress].Config.MaxReadRequest)
			}
		}
		if size < largest {
			j.noteOn(adapter, note{
				fmt.Sprintf("PCIe's MaxReadRequest is %d bytes on", size),
				fmt.Sprintf(", and %d on other adapters of that model.", largest),
			})
		}
	}
}
