package engine

import (
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

const (
	// An idle device is checked this often, since an open one can hold up its
	// driver's removal, and is closed when probes have stopped.
	idleCheck = time.Second
	idleLimit = 5 * time.Minute
	// maxUsers bounds the threads that a device with hung firmware can hold.
	maxUsers = 16
)

// adapter keeps one device open between probes, with its buffers.
type adapter struct {
	name string
	// users has an element for each probe that has or awaits the device.
	users chan struct{}

	mutex    sync.Mutex
	device   *verbs.Device
	holders  int
	spare    [][]byte
	lastUsed time.Time
	// suspect is set after a local failure, which a fresh context may cure.
	suspect bool
	timer   *time.Timer
}

// acquire returns the open device and a buffer of MaxMessage bytes that holds only zeros.
func (a *adapter) acquire(node int) (*verbs.Device, []byte, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.device != nil && a.holders == 0 && a.device.Gone() {
		a.close()
	}
	if a.device == nil {
		if err := a.open(); err != nil {
			return nil, nil, err
		}
	}
	if len(a.spare) == 0 {
		buffer, err := verbs.NewBuffer(MaxMessage, node)
		if err != nil {
			return nil, nil, err
		}
		a.spare = append(a.spare, buffer)
	}
	buffer := a.spare[len(a.spare)-1]
	a.spare = a.spare[:len(a.spare)-1]
	a.holders++
	return a.device, buffer, nil
}

func (a *adapter) open() error {
	library, err := loadLibrary()
	if err != nil {
		return err
	}
	if a.device, err = library.Open(a.name); err != nil {
		return openError(a.name, err)
	}
	a.timer = time.AfterFunc(idleCheck, a.check)
	return nil
}

// release takes back a buffer, cut to the length that was used. A buffer that may still be registered is
// unmapped instead of reused, so that the adapter alone keeps its pages.
func (a *adapter) release(used []byte, revoked, suspect bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if revoked {
		clear(used)
		a.spare = append(a.spare, used[:MaxMessage])
	} else {
		_ = verbs.FreeBuffer(used[:MaxMessage]) // fails only for memory that is not a buffer
	}
	a.holders--
	a.lastUsed = time.Now()
	a.suspect = a.suspect || suspect || !revoked
	if a.suspect && a.holders == 0 {
		a.close()
	}
}

func (a *adapter) check() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch {
	case a.device == nil:
	case a.holders == 0 && (time.Since(a.lastUsed) > idleLimit || a.device.Gone()):
		a.close()
	default:
		a.timer.Reset(idleCheck)
	}
}

// close ignores errors: they come from a device that is gone, with all it held.
func (a *adapter) close() {
	a.timer.Stop()
	_ = a.device.Close()
	for _, buffer := range a.spare {
		_ = verbs.FreeBuffer(buffer)
	}
	a.device = nil
	a.spare = nil
	a.suspect = false
}
