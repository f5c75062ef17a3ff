package verbs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrNoProvider means that the library does not list a device. It lists only
// those for which it has a provider and a device node.
var ErrNoProvider = errors.New("libibverbs does not list it")

// Device is an open adapter. It is safe for concurrent use.
type Device struct {
	library *Library
	context uintptr
	attr    cDeviceAttr
	// directories are the device's entries in sysfs as they were when it was opened.
	directories map[string]os.FileInfo
	// path is its directory below /sys/class/infiniband.
	path string
}

// Find returns the path of the named device's node, without opening it.
func (l *Library) Find(name string) (node string, err error) {
	err = l.withDevice(name, func(device uintptr) error {
		node = "/dev/infiniband/" + unix.ByteSliceToString(at[cDevice](device).node[:])
		return nil
	})
	return node, err
}

// Open opens the named device.
func (l *Library) Open(name string) (*Device, error) {
	d := &Device{library: l, directories: map[string]os.FileInfo{}}
	err := l.withDevice(name, func(device uintptr) (err error) {
		for _, path := range [][]byte{at[cDevice](device).path[:], at[cDevice](device).verbsPath[:]} {
			if info, err := os.Stat(unix.ByteSliceToString(path)); err == nil {
				d.directories[unix.ByteSliceToString(path)] = info
			}
		}
		d.path = unix.ByteSliceToString(at[cDevice](device).path[:])
		d.context, err = l.create(l.openDevice, device)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := l.do(l.queryDevice, d.context, uintptr(unsafe.Pointer(&d.attr))); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (l *Library) withDevice(name string, use func(device uintptr) error) error {
	var count int32
	list, err := l.create(l.getDeviceList, uintptr(unsafe.Pointer(&count)))
	if err != nil {
		return fmt.Errorf("the kernel offers no verbs devices (is ib_uverbs loaded?): %w", err)
	}
	defer l.call(l.freeDeviceList, list) //nolint:errcheck // returns void
	for _, device := range unsafe.Slice(at[uintptr](list), count) {
		if unix.ByteSliceToString(at[cDevice](device).name[:]) == name {
			return use(device)
		}
	}
	return ErrNoProvider
}

// Close closes the device. Its connections must be closed first.
func (d *Device) Close() error { return d.library.do(d.library.closeDevice, d.context) }

// Gone reports whether the device was removed, replaced or renamed since it was
// opened. With some drivers a removal does not finish until it is closed.
func (d *Device) Gone() bool {
	for path, then := range d.directories {
		if now, err := os.Stat(path); err != nil || !os.SameFile(then, now) {
			return true
		}
	}
	return false
}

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
