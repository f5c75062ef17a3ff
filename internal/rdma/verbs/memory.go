package verbs

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AnyNode asks NewBuffer for no particular NUMA node.
const AnyNode = -1

// NewBuffer maps memory outside the Go heap, preferably on the given NUMA node.
func NewBuffer(size, node int) ([]byte, error) {
	buffer, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("mmap: %w", err)
	}
	const preferred = 1 // MPOL_PREFERRED, from <linux/mempolicy.h>
	var nodes [16]uint64
	if bits := 64 * len(nodes); node >= 0 && node < bits-1 {
		nodes[node/64] = 1 << (node % 64)
		// Container runtimes often forbid mbind. Pages then come from the node
		// of the thread that first touches them, which is pinned near the adapter.
		_, _, _ = unix.Syscall6(unix.SYS_MBIND, uintptr(unsafe.Pointer(&buffer[0])), uintptr(size),
			preferred, uintptr(unsafe.Pointer(&nodes)), uintptr(bits), 0)
	}
	return buffer, nil
}

// FreeBuffer unmaps what NewBuffer returned.
func FreeBuffer(buffer []byte) error { return unix.Munmap(buffer) }
