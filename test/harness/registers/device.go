// Package registers plays the firmware of an NVIDIA adapter or switch, for tests.
// It answers register reads in band and through fwctl.
package registers

import (
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
)

// Device is safe for concurrent use, if it is edited through Change.
type Device struct {
	// Ports are by the chip's number. Numbers gives their InfiniBand numbers; nil refuses that question.
	Ports   map[uint8]Port
	Numbers map[uint8]uint8
	// Chassis holds a switch's own registers. It may be nil.
	Chassis Chassis
	// Others answers the registers that no Port holds. It reports false to refuse.
	Others func(id uint16, register []byte) bool
	// Spoil may edit a reply, cut it short, or refuse it with nil.
	Spoil func(Page, []byte) []byte
	// BoardID and Firmware are what GeneralInfo tells.
	BoardID  string
	Firmware [3]uint32
	// Silent drops every datagram.
	Silent bool

	mutex   sync.Mutex
	queries int
}

// Adapter has one port.
func Adapter(port Port) *Device { return &Device{Ports: map[uint8]Port{1: port}} }

// Change edits the device while it may be answering.
func (d *Device) Change(edit func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	edit()
}

// Queries counts all that has arrived.
func (d *Device) Queries() (count int) {
	d.Change(func() { count = d.queries })
	return count
}

// read returns nil for a refusal.
func (d *Device) read(id uint16, request []byte) []byte {
	register, page := make([]byte, 512), Page{Register: id}
	copy(register, request)
	switch id {
	case Errors.Register:
		page.Number = register[3] & 0x3f
	case FanSpeed(0).Register, FanLimits(0).Register:
		page.Number = register[0]
	case Module.Register:
		page.Number, page.Microwatts = register[7], register[7] == Module.Number && register[4]&0x20 != 0
	}
	const portNumbers, byInfiniBandNumber = 0x500a, 0x40
	chipPort := register[1]
	if register[2]&byInfiniBandNumber != 0 {
		chipPort = 0
		for chip, number := range d.Numbers {
			if number == register[1] {
				chipPort = chip
			}
		}
	}
	switch stored := d.Ports[chipPort][page]; {
	case d.Chassis[page] != nil:
		copy(register, d.Chassis[page])
	case id == portNumbers && d.Numbers[chipPort] != 0:
		register[3] = d.Numbers[chipPort]
	case stored != nil && (id == Errors.Register || id == Module.Register):
		copy(register[8:], stored[8:])
	case stored != nil:
		copy(register, stored)
		register[1] = request[1]
	case d.Others == nil || !d.Others(id, register):
		return nil
	}
	if d.Spoil != nil {
		return d.Spoil(page, register)
	}
	return register
}

// Datagram answers a request of the vendor class: nil is silence, and fewer than 256 bytes a reply cut short.
func (d *Device) Datagram(request []byte) []byte {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.queries++; d.Silent {
		return nil
	}
	const generalInfo, accessRegister, wrappedRegister, blockSize = 0x17, 0x51, 0xff52, 220
	reply, register := slices.Clone(request), []byte(nil)
	reply[3] = 0x81
	switch binary.BigEndian.Uint16(request[16:]) {
	case generalInfo:
		reply[161] = 0x10
		copy(reply[80:96], d.BoardID)
		_, _ = binary.Encode(reply[100:], binary.BigEndian, d.Firmware) // It fits.
		return reply
	case accessRegister:
		if register = d.read(binary.BigEndian.Uint16(request[22:]), request[36:]); register != nil {
			return reply[:36+copy(reply[36:], register[blockSize*int(request[33]):])]
		}
	case wrappedRegister: // Only NVIDIA's tools send this.
		if register = d.read(binary.BigEndian.Uint16(request[36:]), request[52:]); register != nil {
			reply[38] |= 0x80
			copy(reply[52:], register)
			return reply
		}
	}
	reply[5] = 0x14
	return reply
}

// Command answers what fwctl passes to the firmware.
func (d *Device) Command(in []byte) []byte {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.queries++
	const header, badParameter = 16, 3
	register := d.read(binary.BigEndian.Uint16(in[10:]), in[header:])
	if register == nil {
		return append([]byte{badParameter}, make([]byte, len(in)-1)...)
	}
	return append(make([]byte, header), register[:min(len(register), len(in)-header)]...)
}

// Ioctl is a fwctl.Device.
func (d *Device) Ioctl(rpc *fwctl.RPC) error {
	out := d.Command(unsafe.Slice(rpc.In, rpc.InLength))
	rpc.OutLength = uint32(copy(unsafe.Slice(rpc.Out, rpc.OutLength), out))
	return nil
}
