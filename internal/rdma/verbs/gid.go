package verbs

import (
	"fmt"
	"math"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// GID is one entry of a port's address table. An IPv4 address is IPv4-mapped.
type GID struct {
	Address netip.Addr
	Index   int
	RoCEv2  bool
}

// GID reads one address of an InfiniBand port.
func (d *Device) GID(port Port, index int) (GID, error) {
	var entry cGIDEntry
	err := d.library.do(d.library.queryGID, d.context, uintptr(port.Number), uintptr(index),
		uintptr(unsafe.Pointer(&entry)))
	return GID{Address: netip.AddrFrom16(entry.gid), Index: index}, err
}

// maxGIDEntries fit in one attribute of an ioctl, whose length has 16 bits.
// libibverbs answers EINVAL to a larger buffer (cmd_ioctl.h).
const maxGIDEntries = math.MaxUint16 / int(unsafe.Sizeof(cGIDEntry{}))

// GIDs lists the addresses of an Ethernet port that this process may use.
func (d *Device) GIDs(port Port) ([]GID, error) {
	query := d.library.queryGIDTable
	if query.address == 0 {
		return nil, fmt.Errorf("%s lacks %s: RoCE needs rdma-core 32 or later", LibraryName, query.name)
	}
	// The call returns the valid entries of all ports, and fails unless they fit.
	entries := make([]cGIDEntry, min(max(port.GIDs*int(d.attr.ports), 1), maxGIDEntries))
	result, _ := d.library.call(query, d.context, uintptr(unsafe.Pointer(&entries[0])), uintptr(len(entries)), 0,
		unsafe.Sizeof(entries[0]))
	if int(result) < 0 {
		return nil, fmt.Errorf("%s, with room for %d addresses: %w", query.name, len(entries), unix.Errno(-int(result)))
	}
	var gids []GID
	for _, entry := range entries[:result] {
		if int(entry.port) == port.Number && !d.hidesGID(port.Number, int(entry.index)) {
			gids = append(gids, GID{
				Address: netip.AddrFrom16(entry.gid), Index: int(entry.index), RoCEv2: entry.kind == gidRoCEv2,
			})
		}
	}
	return gids, nil
}

// hidesGID reports whether an entry belongs to another network namespace.
// MLNX_OFED lists those too, refuses to read their attributes, and fails a
// connection that uses one. A file that does not open says nothing.
func (d *Device) hidesGID(port, index int) bool {
	for _, attribute := range [...]string{"types", "ndevs"} {
		// os.ReadFile would make three times as many system calls, for each address of each probe.
		path := fmt.Sprintf("%s/ports/%d/gid_attrs/%s/%d", d.path, port, attribute, index)
		file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		_, err = unix.Read(file, make([]byte, 1))
		unix.Close(file)
		if err != nil {
			return true
		}
	}
	return false
}
