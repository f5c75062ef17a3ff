package gpudirect

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// ownClients are the adapters' drivers that reach GPU memory without nvidia_peermem.
var ownClients = []string{"efa", "hfi1"}

const peerMemoryAdvice = "Run `modprobe nvidia_peermem`, and have it loaded at boot, after the RDMA drivers. " +
	"Or use NVIDIA's open kernel module, which needs no such client."

var noPeerClient = note{
	"GPUDirect RDMA cannot work on",
	": NVIDIA's closed module needs nvidia_peermem, which is not loaded. " +
		"With no PCIe switch between adapter and GPU, jobs may not miss it.",
}

// peerMemory applies to NVIDIA's closed module alone. The open one has dma-buf, and amdgpu is its own client.
func (j *judge) peerMemory() {
	isNVIDIA := func(gpu *host.Endpoint) bool { return gpu.Driver == "nvidia" }
	hasNVIDIA := slices.ContainsFunc(j.paths.GPUs, func(gpu host.Endpoint) bool { return isNVIDIA(&gpu) })
	if !hasNVIDIA || !j.paths.NVIDIA.LacksPeerClient() {
		return
	}
	for i := range j.Adapters {
		switch adapter := &j.Adapters[i]; {
		case !adapter.ServesGPUs, slices.Contains(ownClients, adapter.Driver):
		case slices.ContainsFunc(adapter.switched, isNVIDIA):
			adapter.blame("NVIDIA's closed module is loaded without the peer-memory client nvidia_peermem, "+
				"so GPUDirect RDMA cannot work, and traffic with "+gpuNames(adapter.switched...)+
				" is copied through host memory", peerMemoryAdvice)
		default:
			j.noteOn(adapter, noPeerClient)
		}
	}
}
