package lldp

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/mdlayher/packet"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	// framePause bounds the work that a flood of frames can cause. A switch sends one every 30 s.
	framePause   = 50 * time.Millisecond
	longestFrame = 9216
)

// socket receives the LLDP frames of one interface.
type socket struct {
	*packet.Conn
	// own is the interface's address. An adapter's firmware may announce itself from that.
	own net.HardwareAddr
	// ended is set once it receives no more.
	ended atomic.Bool
}

// receivedLLDP has the kernel drop every frame but the LLDP that the interface receives.
var receivedLLDP = []bpf.Instruction{
	bpf.LoadAbsolute{Off: ethernetHeader - 2, Size: 2},
	bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: etherType, SkipTrue: 3},
	bpf.LoadExtension{Num: bpf.ExtType},
	bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.PACKET_OUTGOING, SkipTrue: 1},
	bpf.RetConstant{Val: longestFrame},
	bpf.RetConstant{Val: 0},
}

// listen binds to all protocols, because Open vSwitch takes a port's frames before the kernel hands them to the sockets
// of any one protocol (net/core/dev.c).
func listen(name string) (*socket, error) {
	device, err := net.InterfaceByName(name)
	if err != nil {
		return nil, err
	}
	filter, err := bpf.Assemble(receivedLLDP)
	if err != nil {
		return nil, err
	}
	conn, err := packet.Listen(device, packet.Raw, unix.ETH_P_ALL, &packet.Config{Filter: filter})
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("it needs CAP_NET_RAW: %w", err)
	} else if err != nil {
		return nil, err
	}
	s := &socket{Conn: conn, own: device.HardwareAddr}
	// This spares the kernel a copy of each frame that the host sends. Linux has it since 4.20.
	_ = s.control(func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_IGNORE_OUTGOING, 1) })
	if err := s.join(device.Index); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return s, nil
}

func (s *socket) control(use func(fd int) error) (err error) {
	raw, err := s.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = use(int(fd)) })
	return errors.Join(controlErr, err)
}

// join has the adapter pass frames for the nearest bridge, until the socket is closed.
func (s *socket) join(index int) error {
	group := unix.PacketMreq{Ifindex: int32(index), Type: unix.PACKET_MR_MULTICAST, Alen: uint16(len(nearestBridge))}
	copy(group.Address[:], nearestBridge)
	return s.control(func(fd int) error {
		return unix.SetsockoptPacketMreq(fd, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &group)
	})
}

// hears reports whether the socket still receives from the interface that has this name now. The kernel unbinds it
// for good when its interface is removed or leaves the namespace, even if that returns with the same index.
func (s *socket) hears(name string) (hears bool) {
	err := s.control(func(fd int) error {
		named, err := unix.NewIfreq(name)
		if err != nil {
			return err
		}
		if err := unix.IoctlIfreq(fd, unix.SIOCGIFINDEX, named); err != nil {
			return err
		}
		address, err := unix.Getsockname(fd)
		bound, isBound := address.(*unix.SockaddrLinklayer)
		hears = isBound && bound.Ifindex == int(named.Uint32())
		return err
	})
	return hears && err == nil && !s.ended.Load()
}

// receive calls heard with each announcement, until the socket is closed or fails.
func (s *socket) receive(heard func(announcement)) {
	defer s.ended.Store(true)
	for frame := make([]byte, longestFrame); ; time.Sleep(framePause) {
		length, _, err := s.ReadFrom(frame)
		if errors.Is(err, unix.ENETDOWN) { // It is told once, and hears again when the interface is up.
			continue
		} else if err != nil {
			return
		}
		if said, err := parse(frame[:length]); err == nil && said.ttl > 0 && !bytes.Equal(frame[6:12], s.own) {
			heard(said)
		}
	}
}
