package host

import "github.com/ib-exporter/ib_exporter/internal/link"

// IsPlaneOf reports whether the device is the management sub-device of a multi-plane adapter. Such a device has
// the QP0 that its parent lacks, and no verbs device (drivers/infiniband/hw/mlx5/main.c).
func (d *Device) IsPlaneOf(parent *Device) bool {
	if d == parent || d.VirtualFunction || parent.VirtualFunction || d.SMDisabled().Value {
		return false
	}
	parentLacksQP0 := parent.SMDisabled()
	if d.PCIAddress == "" || parent.PCIAddress == "" {
		// umad_get_smi_gsi_pairs pairs the two by their ports' GUID.
		return parentLacksQP0.Value && d.firstPortGUID() != 0 && d.firstPortGUID() == parent.firstPortGUID()
	}
	if d.PCIAddress != parent.PCIAddress {
		return false
	}
	if parentLacksQP0.OK {
		return parentLacksQP0.Value
	}
	return d.LacksVerbs && !parent.LacksVerbs
}

// ParentOfPlane returns the device of which this one is a plane, or nil.
func (h *Host) ParentOfPlane(device *Device) *Device {
	if device.VirtualFunction { // A host can have thousands, and none is a plane.
		return nil
	}
	for i := range h.Devices {
		if device.IsPlaneOf(&h.Devices[i]) {
			return &h.Devices[i]
		}
	}
	return nil
}

// IsPlane reports whether the device is a plane of another on the host.
func (h *Host) IsPlane(device *Device) bool { return h.ParentOfPlane(device) != nil }

// SMDisabled is that of the device's first port.
func (d *Device) SMDisabled() Reading[bool] {
	if len(d.Ports) == 0 {
		return Reading[bool]{}
	}
	return d.Ports[0].SMDisabled
}

func (d *Device) firstPortGUID() link.GUID {
	if len(d.Ports) == 0 {
		return 0
	}
	return d.Ports[0].GUID
}
