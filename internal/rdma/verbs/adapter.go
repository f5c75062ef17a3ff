package verbs

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrNoProvider means that the library does not list a device. It lists only
// those for which it has a provider and a device node.
var ErrNoProvider = errors.New("libibverbs does not list it")

// Adapter is a device as the library has listed it. Listing asks the kernel about every device, so an Adapter is
// worth keeping; it holds nothing of the driver's. It is not safe for concurrent use.
type Adapter struct {
	// Node is the path of its device node.
	Node string

	library      *Library
	list, device uintptr
	// path is its directory below /sys/class/infiniband.
	path string
	// directories are its entries in sysfs as they were when it was listed.
	directories map[string]os.FileInfo
	// attr is nil until the first Open.
	attr *cDeviceAttr
}

// Find looks up the named device, without opening it.
func (l *Library) Find(name string) (*Adapter, error) {
	var count int32
	list, err := l.create(l.getDeviceList, uintptr(unsafe.Pointer(&count)))
	if err != nil {
		return nil, fmt.Errorf("the kernel offers no verbs devices (is ib_uverbs loaded?): %w", err)
	}
	a := &Adapter{library: l, list: list, directories: map[string]os.FileInfo{}}
	for _, device := range unsafe.Slice(at[uintptr](list), count) {
		if unix.ByteSliceToString(at[cDevice](device).name[:]) == name {
			a.describe(device)
			return a, nil
		}
	}
	a.Free()
	return nil, ErrNoProvider
}

func (a *Adapter) describe(device uintptr) {
	listed := at[cDevice](device)
	a.device = device
	a.Node = "/dev/infiniband/" + unix.ByteSliceToString(listed.node[:])
	a.path = unix.ByteSliceToString(listed.path[:])
	for _, path := range []string{a.path, unix.ByteSliceToString(listed.verbsPath[:])} {
		if info, err := os.Stat(path); err == nil {
			a.directories[path] = info
		}
	}
}

// Free ends the use of the Adapter. Devices that were opened from it stay valid.
func (a *Adapter) Free() {
	_, _ = a.library.call(a.library.freeDeviceList, a.list) // returns void
}

// Gone reports whether the device was removed, replaced or renamed since it was listed. Its node may then belong
// to another device.
func (a *Adapter) Gone() bool {
	for path, then := range a.directories {
		if now, err := os.Stat(path); err != nil || !os.SameFile(then, now) {
			return true
		}
	}
	return false
}

// Open opens the device. Its driver cannot be unloaded until the result is closed.
func (a *Adapter) Open() (*Device, error) {
	l := a.library
	context, err := l.create(l.openDevice, a.device)
	if err != nil {
		return nil, err
	}
	d := &Device{library: l, context: context, path: a.path}
	if a.attr == nil {
		attr := new(cDeviceAttr)
		if err := l.do(l.queryDevice, context, uintptr(unsafe.Pointer(attr))); err != nil {
			return nil, errors.Join(err, d.Close())
		}
		a.attr = attr
	}
	d.attr = a.attr
	return d, nil
}
