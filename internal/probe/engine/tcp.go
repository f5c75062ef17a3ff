package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Over TCP a request is its operation's code and a big-endian 32-bit size. A
// write is followed by its payload and answered with one byte; a read is
// answered with its payload.
const (
	tcpHeader             = 5
	tcpEnd      operation = 'E'
	tcpMaxPosts           = 256
	// tcpMaxMessage is large enough for system calls not to matter.
	tcpMaxMessage = 256 << 10
	// tcpSegment is less than any common path's segment size.
	tcpSegment = 1200
)

// Conn is a TCP connection to a peer.
type Conn interface {
	io.ReadWriter
	SetDeadline(time.Time) error
}

// tcpPipe gives a connection the operations of a queue pair, so that both
// transports are measured by the same code.
type tcpPipe struct {
	ctx    context.Context
	conn   Conn
	buffer []byte
	op     operation
	// sizes are those of the operations in flight, oldest first.
	sizes   []int
	packets uint64
}

// MeasureTCP measures a connection whose other end is in ServeTCP. Write is
// sending and read is receiving; latency has write only.
func MeasureTCP(ctx context.Context, conn Conn, spec Spec) (result probe.Result, err error) {
	spec.MessageSize = min(spec.MessageSize, tcpMaxMessage)
	p := &tcpPipe{ctx: ctx, conn: conn, buffer: tcpBuffer(spec)}
	if spec.Kind == probe.Latency {
		result.Write, err = latency(write, func() error { return once(p, write, smallMessage) })
	} else {
		result, err = measureBandwidth(p, spec)
	}
	if err == nil && spec.BurstSize > 0 {
		if result.Burst, err = burst(p, spec.BurstSize); probe.ReasonOf(err) == probe.Unreachable {
			// A burst must never page.
			err = probe.Errorf(probe.Overlapped, "the burst stalled, and the connection with it")
		}
	}
	if err == nil {
		_, err = p.post(tcpEnd, 0)
	}
	result.Packets = p.packets
	return result, err
}

func tcpBuffer(spec Spec) []byte {
	if spec.Kind == probe.Latency {
		return make([]byte, tcpHeader+max(smallMessage, spec.BurstSize))
	}
	return make([]byte, tcpHeader+min(spec.MessageSize, tcpMaxMessage))
}

func (p *tcpPipe) post(op operation, size int) (bool, error) {
	if len(p.sizes) == tcpMaxPosts {
		return false, nil
	}
	request := p.buffer[:tcpHeader]
	request[0] = byte(op)
	binary.BigEndian.PutUint32(request[1:], uint32(size))
	if op == write {
		request = p.buffer[:tcpHeader+size]
	}
	_ = p.conn.SetDeadline(time.Now().Add(StallTimeout)) // a closed connection fails the write
	if _, err := p.conn.Write(request); err != nil {
		return false, tcpError(err)
	}
	p.op = op
	p.sizes = append(p.sizes, size)
	// Each segment may be acknowledged.
	p.packets += 2 * uint64(size/tcpSegment+2)
	return true, nil
}

func (p *tcpPipe) reap() (bytes int, err error) {
	if p.ctx.Err() != nil {
		return 0, context.Cause(p.ctx)
	}
	_ = p.conn.SetDeadline(time.Now().Add(StallTimeout)) // a closed connection fails the read
	finished := 1
	if p.op == write {
		finished, err = io.ReadAtLeast(p.conn, p.buffer[:len(p.sizes)], 1)
	} else {
		_, err = io.ReadFull(p.conn, p.buffer[:p.sizes[0]])
	}
	if err != nil {
		return 0, tcpError(err)
	}
	for _, size := range p.sizes[:finished] {
		bytes += size
	}
	p.sizes = slices.Delete(p.sizes, 0, finished)
	return bytes, nil
}

func tcpError(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return probe.Errorf(probe.Unreachable, "the connection carried nothing for %s", StallTimeout)
	}
	return probe.Errorf(probe.PeerDown, "the connection broke: %w", err)
}

// ServeTCP answers MeasureTCP until it has finished.
func ServeTCP(conn io.ReadWriter, spec Spec) error {
	buffer := tcpBuffer(spec)
	header := buffer[:tcpHeader]
	scratch := buffer[tcpHeader:]
	for {
		if _, err := io.ReadFull(conn, header); err != nil {
			return tcpError(err)
		}
		size := binary.BigEndian.Uint32(header[1:])
		if size > uint32(len(scratch)) {
			return probe.Errorf(probe.Protocol, "a message of %d bytes exceeds the agreed %d", size, len(scratch))
		}
		var err error
		switch operation(header[0]) {
		case tcpEnd:
			return nil
		case read:
			_, err = conn.Write(scratch[:size])
		case write:
			if _, err = io.ReadFull(conn, scratch[:size]); err == nil {
				_, err = conn.Write(header[:1])
			}
		default:
			return probe.Errorf(probe.Protocol, "unknown operation %q", header[0])
		}
		if err != nil {
			return tcpError(err)
		}
	}
}

// Carrier returns the port whose network interface has the given address, or
// the zero Port.
func Carrier(ports []Port, local netip.Addr) Port {
	local = local.Unmap().WithZone("")
	for _, port := range ports {
		if port.Netdev != "" && hasAddress(port.Netdev, local) {
			return port
		}
	}
	return Port{}
}

func hasAddress(netdev string, address netip.Addr) bool {
	device, err := net.InterfaceByName(netdev)
	if err != nil {
		return false
	}
	networks, _ := device.Addrs() // an interface that has just gone has no address
	return slices.ContainsFunc(networks, func(network net.Addr) bool {
		prefix, err := netip.ParsePrefix(network.String())
		return err == nil && prefix.Addr() == address
	})
}
