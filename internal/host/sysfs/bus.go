package sysfs

import (
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const busPath = "bus/pci/devices"

// busReader finds the network functions that show no RDMA device, the GPUs and the Data Direct functions.
type busReader struct {
	*source
	// functions remembers what each address is.
	functions map[string]busFunction
}

type busFunction struct {
	// dir is empty unless it is a physical network function.
	dir        string
	infiniBand bool
	model      string
	place      host.PCIPlace
	seat       host.Seat
	// gpu is the bus id of a GPU.
	gpu        string
	dataDirect bool
}

// survey adds them to a reading that has its devices.
func (r *busReader) survey(h *host.Host) {
	attached := make(map[string]bool, len(h.Devices))
	for i := range h.Devices {
		attached[h.Devices[i].PCIAddress] = true
	}
	addresses := r.list(busPath)
	if len(r.functions) > len(addresses) || r.functions == nil {
		r.functions = make(map[string]busFunction, len(addresses))
	}
	for _, address := range addresses {
		if attached[address] { // Only the goroutine of the function's device may read these files.
			continue
		}
		function, known := r.functions[address]
		if !known {
			function = r.classify(address)
			r.functions[address] = function
		}
		if function.gpu != "" {
			h.GPUs = append(h.GPUs, host.GPU{BusID: function.gpu, PCIPlace: function.place})
		}
		if function.dataDirect {
			h.DataDirect = append(h.DataDirect, function.place)
		}
		if function.dir == "" {
			continue
		}
		// The kernel removes this directory with its last device, and hides the
		// devices of other network namespaces, but not their verbs devices.
		names, err := r.tree.List(function.dir + "/infiniband")
		if len(names) == 0 {
			h.Unattached = append(h.Unattached, r.describe(address, function, err == nil))
		}
	}
	h.Unattached = slices.Clip(h.Unattached)
}

func (r *busReader) describe(address string, function busFunction, hasDevices bool) host.Function {
	described := host.Function{
		Address:      text.Printable(address),
		Driver:       r.linkName(function.dir, "driver"),
		InfiniBand:   function.infiniBand,
		Model:        function.model,
		HasInterface: r.exists(function.dir + "/net"),
		PCIPlace:     function.place,
		Seat:         function.seat,
	}
	if !hasDevices {
		return described
	}
	if verbs := r.list(function.dir + "/infiniband_verbs"); len(verbs) > 0 {
		described.InOtherNamespace = true
		described.DeviceName = r.once(function.dir + "/infiniband_verbs/" + verbs[0] + "/ibdev")
	}
	return described
}

func isInfiniBand(class string) bool {
	const network, serialBus = "0x0207", "0x0c06"
	return strings.HasPrefix(class, network) || strings.HasPrefix(class, serialBus)
}

// model is empty unless both ids can be read.
func (s *source) model(function string) string {
	vendor := s.once(function + "/vendor")
	device := s.once(function + "/device")
	if vendor == "" || device == "" {
		return ""
	}
	return vendor + ":" + device
}

func (r *busReader) classify(address string) busFunction {
	const network = "0x02"
	class := r.once(busPath + "/" + address + "/class")
	isNetwork := strings.HasPrefix(class, network) || isInfiniBand(class)
	mayBeDataDirect := strings.HasPrefix(class, systemClass) && r.once(busPath+"/"+address+"/vendor") == mellanox
	if !isNetwork && !mayBeGPU(class) && !mayBeDataDirect {
		return busFunction{}
	}
	dir := r.resolve(busPath + "/" + address)
	if r.linkName(dir, "physfn") != "" {
		return busFunction{}
	}
	switch model := r.model(dir); {
	case model == dataDirectModel:
		return busFunction{dataDirect: true, place: r.place(dir)}
	case isNetwork:
		return busFunction{
			dir: dir, infiniBand: isInfiniBand(class), model: model, place: r.place(dir), seat: r.seat(dir),
		}
	case isGPU(class, model) && isFunction(address):
		return busFunction{gpu: host.BusID(address), place: r.place(dir)}
	default:
		return busFunction{}
	}
}
