package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

var (
	pcieTable = &Table{Title: "PCIe"}

	pcieSpeed = pcieTable.gauge("ib_pcie_link_speed_transfers_per_second",
		"Speed of the adapter's own PCIe link.", "device")
	pcieWidth = pcieTable.gauge("ib_pcie_link_width_lanes", "Width of the adapter's own PCIe link.", "device")
	pcieRate  = pcieTable.gauge("ib_pcie_bandwidth_bytes_per_second",
		"Rate of the slowest PCIe link between the adapter and the root, after encoding.", "device")
	pcieExpected = pcieTable.gauge("ib_pcie_expected_bandwidth_bytes_per_second",
		"That rate if every link trained to the best that both of its ends support.", "device")
	pcieErrors = pcieTable.counter("ib_pcie_errors_total",
		"Errors on the adapter's own PCIe link, by severity (correctable, "+
			"nonfatal or fatal) and by the end that counted them (device or bridge).", "device", "severity", "end")
	deviceGPU = pcieTable.gauge("ib_device_gpu_info",
		"Each GPU that is nearest to the adapter on the PCIe tree. "+
			"gpu_pci_address is written as DCGM's pci_bus_id is.", "device", "gpu_pci_address")
)

func collectGPUs(status *monitor.Status, out *Samples) {
	var last *host.Device
	for i := range status.Verdict.Ports {
		if port := &status.Verdict.Ports[i]; port.CarriesJobs() && port.Device != last {
			last = port.Device
			for _, id := range status.Host.NearestGPUs(last.PCIPlace) {
				out.add(deviceGPU, 1, last.Name, id)
			}
		}
	}
}

func collectPCIe(status *monitor.Status, out *Samples) {
	collectGPUs(status, out)
	collectGPUDirect(status, out)
	for i := range status.Host.Devices {
		device := &status.Host.Devices[i]
		for _, total := range device.PCIeErrors {
			end := "device"
			if total.AtBridge {
				end = "bridge"
			}
			out.add(pcieErrors, float64(total.Count), device.Name, total.Severity, end)
		}
		path := node.JudgePCIe(status.Host, device)
		if path.Current == 0 {
			continue
		}
		if own := device.PCIe[0].Current; own.Known() {
			out.add(pcieSpeed, own.GTps*1e9, device.Name)
			out.add(pcieWidth, float64(own.Lanes), device.Name)
		}
		out.add(pcieRate, path.Current, device.Name)
		if path.Expected > 0 {
			out.add(pcieExpected, path.Expected, device.Name)
		}
	}
}
