package verbs

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// work is the memory that the data path shares with the provider. It is pinned
// and reused, so that posting and polling allocate nothing.
type work struct {
	send        cSendWR
	segment     cSGE
	receive     cRecvWR
	completions [32]Completion
	// out receives results that are not needed.
	out  [2]uintptr
	args [3]uintptr
}

// invoke calls the data path. A variadic call would put its arguments on the heap.
func (w *work) invoke(function, a, b, c uintptr) int32 {
	w.args = [3]uintptr{a, b, c}
	result, _, _ := purego.SyscallN(function, w.args[:]...)
	return int32(result)
}

// Request is one operation between the start of the local buffer and the start of Remote.
type Request struct {
	Queue  int
	Opcode Opcode
	Size   int
	Remote Window
	// Last marks the final WriteAndNotify for the peer.
	Last bool
}

// Post starts an operation. Each one completes.
func (c *Connection) Post(request Request) error {
	w := c.work
	w.segment.length = uint32(request.Size)
	w.send.id = uint64(request.Queue)<<32 | uint64(request.Size)
	w.send.opcode = request.Opcode
	w.send.segmentCount = int32(min(request.Size, 1))
	w.send.remoteAddress = request.Remote.Address
	w.send.remoteKey = request.Remote.Key
	w.send.flags, w.send.immediate = 0, 0
	if request.Opcode != Read && request.Size > 0 && request.Size <= c.maxInline {
		w.send.flags = sendInline
	}
	if request.Last {
		w.send.immediate = ^uint32(0) // the same in either byte order
	}
	status := w.invoke(c.ops.postSend, c.qps[request.Queue], uintptr(unsafe.Pointer(&w.send)),
		uintptr(unsafe.Pointer(&w.out)))
	return statusError("ibv_post_send", status)
}

// Expect makes room on the first queue pair for one WriteAndNotify from the peer.
func (c *Connection) Expect() error {
	w := c.work
	status := w.invoke(c.ops.postRecv, c.qps[0], uintptr(unsafe.Pointer(&w.receive)), uintptr(unsafe.Pointer(&w.out)))
	return statusError("ibv_post_recv", status)
}

// Poll returns the completions that are ready. They are valid until the next call.
func (c *Connection) Poll() ([]Completion, error) {
	w := c.work
	count := w.invoke(c.ops.pollCQ, c.cq, uintptr(len(w.completions)), uintptr(unsafe.Pointer(&w.completions)))
	if count < 0 {
		return nil, fmt.Errorf("ibv_poll_cq: status %d", count)
	}
	return w.completions[:count], nil
}

// Wait is Poll, but sleeps for up to timeout when nothing is ready. It may
// return early with nothing.
func (c *Connection) Wait(timeout time.Duration) ([]Completion, error) {
	w := c.work
	if err := statusError("ibv_req_notify_cq", w.invoke(c.ops.notifyCQ, c.cq, 0, 0)); err != nil {
		return nil, err
	}
	// What completed before the request raises no event.
	if ready, err := c.Poll(); len(ready) > 0 || err != nil {
		return ready, err
	}
	channel := [...]unix.PollFd{{Fd: at[cChannel](c.channel).fd, Events: unix.POLLIN}}
	events, err := unix.Poll(channel[:], int(timeout.Milliseconds()))
	if err != nil && !errors.Is(err, unix.EINTR) {
		return nil, fmt.Errorf("waiting for a completion: %w", err)
	}
	if events > 0 {
		if w.invoke(c.library.getCQEvent.address, c.channel, uintptr(unsafe.Pointer(&w.out[0])),
			uintptr(unsafe.Pointer(&w.out[1]))) != 0 {
			return nil, errors.New("ibv_get_cq_event failed: the device may have been removed")
		}
		w.invoke(c.library.ackCQEvents.address, c.cq, 1, 0)
	}
	return c.Poll()
}

func statusError(function string, status int32) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", function, unix.Errno(max(status, -status)))
}

// Notified reports whether this is a WriteAndNotify that arrived, rather than a
// local request that finished.
func (c *Completion) Notified() bool { return c.opcode&completedReceive != 0 }

// Last reports whether the peer marked its notification as the final one.
func (c *Completion) Last() bool { return c.immediate != 0 }

// Request returns the queue and the size of the local request that finished.
func (c *Completion) Request() (queue, size int) { return int(c.id >> 32), int(uint32(c.id)) }

var (
	// ErrNoAnswer means that the adapter used up its retries.
	ErrNoAnswer = errors.New("the adapter gave up waiting for an acknowledgement")
	// ErrFlushed is what all other requests of a queue pair get when one has failed.
	ErrFlushed = errors.New("the queue pair is in the error state")
)

// Err is nil for a request that succeeded. Nothing else about a failed one is valid.
func (c *Completion) Err() error {
	var meaning string
	switch c.status {
	case 0:
		return nil
	case statusRetriesExceeded:
		return ErrNoAnswer
	case statusFlushed:
		return ErrFlushed
	case statusLocalProtection:
		meaning = "the adapter could not access the buffer"
	case statusRemoteAccess, statusRemoteInvalid:
		meaning = "the remote adapter refused the request"
	default:
		meaning = "a work request failed"
	}
	return fmt.Errorf("%s (completion status %d, vendor error %#x)", meaning, c.status, c.vendor)
}
