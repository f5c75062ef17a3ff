package collector

import "github.com/ib-exporter/ib_exporter/internal/monitor"

var gpuDirectACS = pcieTable.gauge("ib_gpudirect_acs_info",
	"What the PCIe switch between the adapter and its GPUs does with their traffic: direct, redirected, ats, "+
		"or unknown without CAP_SYS_ADMIN. Only on x86 bare metal that gives no function away.", "device", "state")

func collectGPUDirect(status *monitor.Status, out *Samples) {
	for i := range status.Verdict.GPUDirect.Adapters {
		if adapter := &status.Verdict.GPUDirect.Adapters[i]; adapter.ACS != "" {
			out.add(gpuDirectACS, 1, adapter.Name, string(adapter.ACS))
		}
	}
}
