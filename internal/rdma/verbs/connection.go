package verbs

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"unsafe"
)

const (
	// ackTimeout is 4.096 us << 16 = 268 ms. With its retries, an adapter gives
	// up on a dead path after about 2 s.
	ackTimeout = 16
	retries    = 7
	// rnrTimer is 0.64 ms.
	rnrTimer = 12
	hopLimit = 255
	// wantInline is enough for a latency message.
	wantInline = 16
	psnLimit   = 1 << 24
)

// Config describes a Connection.
type Config struct {
	Port, PKeyIndex int
	// Buffer is the only memory that is registered. It must not be on the Go heap.
	Buffer []byte
	Access Access
	// Queues is the number of queue pairs. Each holds so many Sends and Receives.
	Queues, Sends, Receives int
}

// Queue is what the peer must know of one queue pair.
type Queue struct {
	Number uint32 `json:"qpn"`
	// PSN is the sequence number of the first packet that it sends.
	PSN uint32 `json:"psn"`
}

// Window is a buffer as the peer addresses it.
type Window struct {
	Address uint64 `json:"address,string"`
	Key     uint32 `json:"rkey"`
}

// Path leads to a remote port.
type Path struct {
	// MTU is in bytes.
	MTU int
	LID uint16
	// GID is the remote address. It is the zero Addr when the LID is enough.
	GID                        netip.Addr
	SourceGIDIndex             int
	ServiceLevel, TrafficClass uint8
	// Reads is how many reads may be outstanding on each queue pair.
	Reads int
}

// Connection is some queue pairs with their buffer and completion queue, in a
// protection domain of their own: no other connection's peer can reach the
// buffer. It is not safe for concurrent use.
type Connection struct {
	library *Library
	ops     *cContext
	port    int

	channel, cq uintptr
	qps         []uintptr
	queues      []Queue
	window      Window
	maxInline   int
	// owned are the library's objects in the order of their creation.
	owned []object

	work   *work
	pinner runtime.Pinner
}

type object struct {
	handle  uintptr
	destroy function
}

// NewConnection allocates a connection that is not yet connected.
func (d *Device) NewConnection(config Config) (*Connection, error) {
	c := &Connection{library: d.library, ops: at[cContext](d.context), port: config.Port, work: new(work)}
	c.pinner.Pin(c.work)
	if err := c.allocate(d.context, config); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Connection) allocate(context uintptr, config Config) error {
	l := c.library
	pd, err := c.own(l.allocPD, l.deallocPD, context)
	if err != nil {
		return err
	}
	if err := c.register(pd, config.Buffer, config.Access|localWrite); err != nil {
		return err
	}
	if c.channel, err = c.own(l.createChannel, l.destroyChannel, context); err != nil {
		return err
	}
	if c.cq, err = c.own(l.createCQ, l.destroyCQ, context, uintptr(config.Queues*(config.Sends+config.Receives)), 0,
		c.channel, 0); err != nil {
		return err
	}
	for range config.Queues {
		if err := c.addQueue(pd, config); err != nil {
			return err
		}
	}
	return nil
}

// own creates an object that Close will destroy.
//
//go:uintptrescapes
func (c *Connection) own(create, destroy function, args ...uintptr) (uintptr, error) {
	handle, err := c.library.create(create, args...)
	if err == nil {
		c.owned = append(c.owned, object{handle, destroy})
	}
	return handle, err
}

func (c *Connection) register(pd uintptr, buffer []byte, access Access) (err error) {
	l := c.library
	address := uintptr(unsafe.Pointer(&buffer[0]))
	length := uintptr(len(buffer))
	var mr uintptr
	if l.regMRWithOptions.address != 0 {
		mr, err = c.own(l.regMRWithOptions, l.deregMR, pd, address, length, address, uintptr(access))
	} else {
		mr, err = c.own(l.regMR, l.deregMR, pd, address, length, uintptr(access&^RelaxedOrdering))
	}
	if err != nil {
		return err
	}
	c.window = Window{Address: uint64(address), Key: at[cMR](mr).remoteKey}
	c.work.segment = cSGE{address: uint64(address), localKey: at[cMR](mr).localKey}
	c.work.send = cSendWR{segments: uintptr(unsafe.Pointer(&c.work.segment))}
	return nil
}

func (c *Connection) addQueue(pd uintptr, config Config) error {
	l := c.library
	attr := cQPInitAttr{
		sendCQ: c.cq, recvCQ: c.cq, kind: reliableConnection, signalAll: 1,
		maxSends: uint32(config.Sends), maxRecvs: uint32(config.Receives),
		maxSendSGE: 1, maxRecvSGE: 1, maxInline: wantInline,
	}
	qp, err := c.own(l.createQP, l.destroyQP, pd, uintptr(unsafe.Pointer(&attr)))
	if err != nil {
		return err
	}
	c.maxInline = min(int(attr.maxInline), wantInline) // the provider says what it granted
	c.qps = append(c.qps, qp)
	c.queues = append(c.queues, Queue{Number: at[cQP](qp).number, PSN: rand.Uint32N(psnLimit)})
	return c.modify(qp, setState|setPKeyIndex|setPort|setAccess, cQPAttr{
		state: stateInit, pkeyIndex: uint16(config.PKeyIndex), port: uint8(config.Port),
		access: uint32(config.Access & (RemoteWrite | RemoteRead)),
	})
}

func (c *Connection) modify(qp, mask uintptr, attr cQPAttr) error {
	return c.library.do(c.library.modifyQP, qp, uintptr(unsafe.Pointer(&attr)), mask)
}

// Queues describes the queue pairs to the peer.
func (c *Connection) Queues() []Queue { return c.queues }

// Window describes the buffer to the peer.
func (c *Connection) Window() Window { return c.window }

// Connect joins the first queue pairs to the remote ones, which must be no more in number.
func (c *Connection) Connect(path Path, remote []Queue) error {
	const (
		receiving = setState | setAddress | setMTU | setRemoteQP | setReceivePSN | setResponderReads | setRNRTimer
		sending   = setState | setTimeout | setRetries | setRNRRetries | setSendPSN | setInitiatorReads
	)
	for i, queue := range remote {
		if err := c.modify(c.qps[i], receiving, c.receiveAttr(path, queue)); err != nil {
			return err
		}
		err := c.modify(c.qps[i], sending, cQPAttr{
			state: stateReadyToSend, sendPSN: c.queues[i].PSN, initiatorReads: uint8(path.Reads),
			timeout: ackTimeout, retries: retries, rnrRetries: retries,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Connection) receiveAttr(path Path, remote Queue) cQPAttr {
	attr := cQPAttr{
		state: stateReadyToReceive, mtu: uint32(bits.Len(uint(path.MTU/mtuUnit)) - 1),
		remoteQP: remote.Number, receivePSN: remote.PSN,
		responderReads: uint8(path.Reads), rnrTimer: rnrTimer,
		remoteLID: path.LID, serviceLevel: path.ServiceLevel, pathPort: uint8(c.port),
	}
	if path.GID.IsValid() {
		attr.global, attr.remoteGID, attr.gidIndex = 1, path.GID.As16(), uint8(path.SourceGIDIndex)
		attr.hopLimit = hopLimit
		attr.trafficClass = path.TrafficClass
	}
	return attr
}

// Close destroys the queue pairs and revokes all access to the buffer. After an
// error the buffer may still be registered, and must not be used again.
func (c *Connection) Close() (err error) {
	for _, owned := range slices.Backward(c.owned) {
		err = errors.Join(err, c.library.do(owned.destroy, owned.handle))
	}
	c.owned = nil
	c.pinner.Unpin()
	return err
}
