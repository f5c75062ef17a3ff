package verbs

import (
	"encoding/binary"
	"unsafe"
)

// Device is an open adapter. It is safe for concurrent use.
type Device struct {
	library *Library
	context uintptr
	attr    *cDeviceAttr
	// path is its directory below /sys/class/infiniband.
	path string
}

// Close closes the device. Its connections must be closed first.
func (d *Device) Close() error { return d.library.do(d.library.closeDevice, d.context) }

// MaxReads is how many reads a queue pair can have outstanding, in either role.
func (d *Device) MaxReads() int { return int(min(d.attr.initiatorReads, d.attr.responderReads)) }

// Port is a port's attributes.
type Port struct {
	Number           int
	Active, Ethernet bool
	// RequiresGRH is true when even local packets need a global route header.
	RequiresGRH bool
	LID         uint16
	// MTU is the active one, in bytes.
	MTU int
	// PKeys and GIDs are the lengths of those tables.
	PKeys, GIDs int
}

// Port queries a port.
func (d *Device) Port(number int) (Port, error) {
	var attr cPortAttr
	if err := d.library.do(d.library.queryPort, d.context, uintptr(number),
		uintptr(unsafe.Pointer(&attr))); err != nil {
		return Port{}, err
	}
	return Port{
		Number:      number,
		Active:      attr.state >= portActive,
		Ethernet:    attr.linkLayer == layerEthernet,
		RequiresGRH: attr.flags&portRequiresGRH != 0,
		LID:         attr.lid,
		MTU:         mtuUnit << attr.activeMTU,
		PKeys:       int(attr.pkeys),
		GIDs:        int(attr.gids),
	}, nil
}

// mtuUnit shifted left by an enum ibv_mtu gives bytes.
const mtuUnit = 128

// PKey reads one entry of a port's partition table.
func (d *Device) PKey(port Port, index int) (uint16, error) {
	var pkey [2]byte
	err := d.library.do(d.library.queryPKey, d.context, uintptr(port.Number), uintptr(index),
		uintptr(unsafe.Pointer(&pkey)))
	return binary.BigEndian.Uint16(pkey[:]), err
}
