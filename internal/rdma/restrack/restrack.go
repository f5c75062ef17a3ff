// Package restrack asks the kernel's resource tracker, over RDMA netlink, who has an RDMA device open.
package restrack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// From rdma/rdma_netlink.h.
const (
	clientNLDev = 5

	commandGetDevices = 1
	attributeDevice   = 1
	attributePID      = 28
)

// Kind is a kind of resource, by the netlink command that lists it.
type Kind uint8

// Queue pairs are not among these, because the kernel queries the firmware for each one that it lists. Their
// protection domains lead to the same processes.
const (
	// ProtectionDomain is listed since Linux 4.17.
	ProtectionDomain Kind = 14
	// Context is an open device. It is listed since Linux 5.13.
	Context Kind = 22
)

// layouts has the attribute that holds a kind's entries, and the one that numbers an entry.
var layouts = map[Kind]struct{ table, number uint16 }{
	ProtectionDomain: {table: 46, number: 60},
	Context:          {table: 86, number: 64},
}

// MaxHandles bounds a listing, which takes the kernel a time that grows with the square of its length.
const MaxHandles = 16_384

// messageSize is the most that the kernel puts into one message of a listing.
const messageSize = 32 << 10

// ErrUnsupported means that the kernel has no RDMA netlink.
var ErrUnsupported = errors.New("the kernel has no RDMA netlink")

var errTooMany = fmt.Errorf("more than the limit of %d open devices and protection domains", MaxHandles)

// Handle is one resource on one device.
type Handle struct {
	Device uint32
	Kind   Kind
	// Number is not soon used again for that device and kind. It is always 0 before Linux 5.1.
	Number uint32
	// PID is the thread that made the resource.
	PID uint32
}

// List returns the handles whose thread is known, and with an error those that it had found by then. It needs no
// privilege. Call it only while ib_core is loaded, since the kernel would load that module for it.
func List() ([]Handle, error) {
	// The socket is not kept, because ib_core cannot be unloaded while one is open.
	conn, err := netlink.Dial(unix.NETLINK_RDMA, &netlink.Config{MessageBufferSize: messageSize})
	if errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil, ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	l := listing{conn: conn}
	err = l.addAll()
	return slices.DeleteFunc(l.handles, lacksPID), err
}

// lacksPID is true of the kernel's own resources, and where the thread has ended or is outside our PID namespace.
func lacksPID(h Handle) bool { return h.PID == 0 }

type listing struct {
	conn    *netlink.Conn
	handles []Handle
}

func (l *listing) addAll() error {
	devices, err := l.devices()
	if err != nil {
		return err
	}
	// A context outlives the thread that opened it. Its process may then still be found by a protection domain.
	var unexplained []uint32
	for _, device := range devices {
		first := len(l.handles)
		err := l.add(device, Context)
		if err != nil && !isRefusal(err) {
			return err
		}
		if isRefusal(err) || slices.ContainsFunc(l.handles[first:], lacksPID) {
			unexplained = append(unexplained, device)
		}
	}
	for _, device := range unexplained {
		if err := l.add(device, ProtectionDomain); err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

// isRefusal is true of the kernel's answer to a command that it lacks, which is the same for a device that has gone.
func isRefusal(err error) bool { return errors.Is(err, unix.EINVAL) }

func dumpRequest(command uint8, attributes []byte) netlink.Message {
	return netlink.Message{Data: attributes, Header: netlink.Header{
		Type: netlink.HeaderType(clientNLDev<<10 | uint16(command)), Flags: netlink.Request | netlink.Dump,
	}}
}

func (l *listing) devices() (devices []uint32, err error) {
	replies, err := l.conn.Execute(dumpRequest(commandGetDevices, nil))
	if err != nil {
		return nil, err
	}
	for _, reply := range replies {
		attributes, err := netlink.NewAttributeDecoder(reply.Data)
		if err != nil {
			return nil, err
		}
		for attributes.Next() {
			if attributes.Type() == attributeDevice {
				devices = append(devices, attributes.Uint32())
			}
		}
		if err := attributes.Err(); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

func (l *listing) add(device uint32, kind Kind) error {
	encoder := netlink.NewAttributeEncoder()
	encoder.Uint32(attributeDevice, device)
	attributes, _ := encoder.Encode() // A number always fits.
	if _, err := l.conn.Send(dumpRequest(uint8(kind), attributes)); err != nil {
		return err
	}
	for reply, err := range l.conn.ReceiveIter() {
		if err == nil {
			err = l.decode(reply.Data, Handle{Device: device, Kind: kind})
		}
		if err != nil {
			return err
		}
		if len(l.handles) > MaxHandles {
			l.conn.Close() // The iterator would otherwise read the listing to its end.
			return errTooMany
		}
	}
	return nil
}

// decode adds a copy of blank for each entry of one message.
func (l *listing) decode(message []byte, blank Handle) error {
	layout := layouts[blank.Kind]
	entry := func(fields *netlink.AttributeDecoder) error {
		handle := blank
		for fields.Next() {
			switch fields.Type() {
			case attributePID:
				handle.PID = fields.Uint32()
			case layout.number:
				handle.Number = fields.Uint32()
			}
		}
		l.handles = append(l.handles, handle)
		return fields.Err()
	}
	table := func(entries *netlink.AttributeDecoder) error {
		for entries.Next() {
			entries.Nested(entry)
		}
		return nil
	}
	attributes, err := netlink.NewAttributeDecoder(message)
	if err != nil {
		return err
	}
	for attributes.Next() {
		if attributes.Type() == layout.table {
			attributes.Nested(table)
		}
	}
	return attributes.Err()
}
