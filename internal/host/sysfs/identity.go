package sysfs

import (
	"path"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// BridgeMark is in the VPD of a card that leads to NVLink switches, not to a cable.
const BridgeMark = "SMDL=SW_MNG"

func (r *deviceReader) readIdentity() {
	r.identity = host.Identity{}
	function := r.findFunction()
	r.publishOutline()
	if function != "" {
		r.readFunction(function)
	}
	attribute := func(name string) string { return r.dir.once(r.dir.path + "/" + name) }
	r.identity.NodeGUID, _ = link.ParseGUID(attribute("node_guid"))
	r.identity.SystemGUID, _ = link.ParseGUID(attribute("sys_image_guid"))
	r.identity.NodeType = parseEnum[host.NodeType]([]byte(attribute("node_type"))).Value
	r.identity.BoardID = attribute("board_id")
	r.identity.HCAType = attribute("hca_type")
	r.identity.Firmware = attribute("fw_ver")
	r.identity.Description = attribute("node_desc")
	r.publishOutline()
}

// findFunction returns the directory of the device's PCI function, or else of
// its parent, if any. It only follows links, so it cannot hang.
func (r *deviceReader) findFunction() string {
	parent := r.dir.resolve(r.dir.path + "/device")
	if parent == "" {
		return ""
	}
	r.identity.Driver = r.dir.linkName(parent, "driver")
	function := parent
	for function != "." && !isFunction(function) { // A sub-function's parent is an auxiliary device.
		function = path.Dir(function)
	}
	if function == "." {
		function = parent
	} else {
		r.identity.PCIAddress = path.Base(function)
	}
	if r.dir.exists(parent + "/sfnum") {
		r.identity.VirtualFunction = true
		r.identity.Parent = r.identity.PCIAddress
	}
	if physical := r.dir.linkName(function, "physfn"); physical != "" || r.dir.exists(function+"/physfn") {
		r.identity.VirtualFunction = true
		r.identity.Parent = physical
	}
	return function
}

func (r *deviceReader) readFunction(function string) {
	r.identity.PCIPlace = r.dir.place(function)
	r.identity.LocalCPUs = r.dir.once(function + "/local_cpulist")
	r.identity.Model = r.dir.model(function)
	if !r.identity.VirtualFunction && isInfiniBand(r.dir.once(function+"/class")) {
		data, _ := tree.ReadText(r.dir.tree, function+"/vpd")
		r.identity.ManagesSwitches = strings.Contains(data, BridgeMark)
	}
	if r.dir.linkName(function, "physfn") != "" {
		function = r.dir.resolve(function + "/physfn")
	}
	r.hops = r.dir.hopsFrom(function)
	if !r.identity.VirtualFunction {
		r.aer = newAERReader(r.dir.source, function)
		r.identity.Seat = r.dir.seat(function)
	}
}
