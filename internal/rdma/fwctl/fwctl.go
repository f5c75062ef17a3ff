// Package fwctl reads an NVIDIA adapter's registers through /dev/fwctl (Linux
// 6.15), which needs no link, no LID and no capability. The kernel would pass on
// a write as well, so this package can send nothing but a phy.Request.
package fwctl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// ErrRefused means that the kernel or the firmware turned a request down.
var ErrRefused = errors.New("register refused")

// RPC is struct fwctl_rpc of the kernel's fwctl.h. Its pointers are 64 bits wide, as on every supported system.
type RPC struct {
	Size, Scope         uint32
	InLength, OutLength uint32
	In, Out             *byte
}

const (
	ioctlRPC = 0x9a01
	// scopeDebugRead is the lowest scope that may read a register. Higher ones taint the kernel.
	scopeDebugRead = 1

	opcodeAccessRegister = 0x0805
	// modifierRead must be set: 0 is a write.
	modifierRead = 1
	headerSize   = 16
)

// Device makes the ioctl on one adapter.
type Device func(*RPC) error

// Find returns the device node of the PCI function at an address, or "".
func Find(sysfs, address string) string {
	entries, _ := os.ReadDir(filepath.Join(sysfs, "class/fwctl")) // Most kernels have none.
	for _, entry := range entries {
		function, err := filepath.EvalSymlinks(filepath.Join(sysfs, "class/fwctl", entry.Name(), "device"))
		if err == nil && filepath.Base(function) == address {
			return "/dev/fwctl/" + entry.Name()
		}
	}
	return ""
}

// Use opens a device node, calls work with it, and closes it.
func Use(node string, work func(Device)) error {
	file, err := os.OpenFile(node, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	work(func(rpc *RPC) error {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), ioctlRPC, uintptr(unsafe.Pointer(rpc))); errno != 0 {
			return errno
		}
		return nil
	})
	return nil
}

// Read returns as much of a register as the firmware gave.
func (call Device) Read(request phy.Request) ([]byte, error) {
	in := make([]byte, headerSize+request.Size())
	out := make([]byte, headerSize+request.Size())
	index := request.Index()
	binary.BigEndian.PutUint16(in[0:], opcodeAccessRegister)
	binary.BigEndian.PutUint16(in[6:], modifierRead)
	binary.BigEndian.PutUint16(in[10:], request.Register())
	copy(in[headerSize:], index[:])
	rpc := &RPC{
		Size:      uint32(unsafe.Sizeof(RPC{})),
		Scope:     scopeDebugRead,
		InLength:  uint32(len(in)),
		OutLength: uint32(len(out)),
		In:        &in[0],
		Out:       &out[0],
	}
	if err := call(rpc); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if status := out[0]; status != 0 || rpc.OutLength < headerSize { // The ioctl succeeds when the firmware refuses.
		return nil, fmt.Errorf("%w with status %#02x", ErrRefused, status)
	}
	return out[headerSize:min(int(rpc.OutLength), len(out))], nil
}

// Ask sends all requests of a round. The error is the last refusal, if there was one.
func (call Device) Ask(round *phy.Round) (refusal error) {
	for request, more := round.Next(); more; request, more = round.Next() {
		reply, err := call.Read(request)
		round.Answered(reply)
		if err != nil {
			refusal = err
		}
	}
	return refusal
}
