package engine

import (
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

// maxUsers bounds the threads that a device with hung firmware can hold.
const maxUsers = 16

// adapter opens one device for its probes. Each probe closes it again, since an open device keeps its driver from
// being unloaded.
type adapter struct {
	name string
	// users has an element for each probe that has or awaits the device.
	users chan struct{}

	mutex  sync.Mutex
	listed *verbs.Adapter
}

func (a *adapter) open() (*verbs.Device, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.listed != nil && a.listed.Gone() {
		a.forget()
	}
	if a.listed == nil {
		listed, err := find(a.name)
		if err != nil {
			return nil, err
		}
		a.listed = listed
	}
	device, err := a.listed.Open()
	if err != nil {
		a.forget()
		return nil, openError(a.name, err)
	}
	return device, nil
}

func (a *adapter) forget() {
	a.listed.Free()
	a.listed = nil
}

func find(name string) (*verbs.Adapter, error) {
	library, err := loadLibrary()
	if err != nil {
		return nil, err
	}
	listed, err := library.Find(name)
	if err != nil {
		return nil, openError(name, err)
	}
	return listed, nil
}
