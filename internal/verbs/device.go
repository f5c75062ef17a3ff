package verbs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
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
	if err := d.library.do(d.library.queryPort, d.context, uintptr(number), uintptr(unsafe.Pointer(&attr))); err != nil {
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
	err := d.library.do(d.library.queryPKey, d.context, uintptr(port.Number), uintptr(index), uintptr(unsafe.Pointer(&pkey)))
	return binary.BigEndian.Uint16(pkey[:]), err
}

// GID is one entry of a port's address table. An IPv4 address is IPv4-mapped.
type GID struct {
	Address netip.Addr
	Index   int
	RoCEv2  bool
}

// GID reads one address of an InfiniBand port.
func (d *Device) GID(port Port, index int) (GID, error) {
	var entry cGIDEntry
	err := d.library.do(d.library.queryGID, d.context, uintptr(port.Number), uintptr(index), uintptr(unsafe.Pointer(&entry)))
	return GID{Address: netip.AddrFrom16(entry.gid), Index: index}, err
}

// GIDs lists the addresses of an Ethernet port.
func (d *Device) GIDs(port Port) ([]GID, error) {
	query := d.library.queryGIDTable
	if query.address == 0 {
		return nil, fmt.Errorf("%s lacks %s: RoCE needs rdma-core 32 or later", LibraryName, query.name)
	}
	// The call returns the valid entries of all ports, and fails unless they fit.
	entries := make([]cGIDEntry, max(port.GIDs*int(d.attr.ports), 1))
	result, _ := d.library.call(query, d.context, uintptr(unsafe.Pointer(&entries[0])), uintptr(len(entries)), 0, unsafe.Sizeof(entries[0]))
	if int(result) < 0 {
		return nil, fmt.Errorf("%s: %w", query.name, unix.Errno(-int(result)))
	}
	var gids []GID
	for _, entry := range entries[:result] {
		if int(entry.port) == port.Number {
			gids = append(gids, GID{Address: netip.AddrFrom16(entry.gid), Index: int(entry.index), RoCEv2: entry.kind == gidRoCEv2})
		}
	}
	return gids, nil
}
