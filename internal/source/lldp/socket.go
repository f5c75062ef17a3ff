package lldp

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/mdlayher/packet"
	"golang.org/x/sys/unix"
)

// framePause bounds the work that a flood of frames can cause. A switch sends one every 30 s.
const framePause = 50 * time.Millisecond

// socket receives the LLDP frames of one interface.
type socket struct {
	*packet.Conn
	// own is the interface's address. An adapter's firmware may announce itself from that.
	own net.HardwareAddr
}

func listen(name string) (*socket, error) {
	device, err := net.InterfaceByName(name)
	if err != nil {
		return nil, err
	}
	conn, err := packet.Listen(device, packet.Raw, etherType, nil)
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("it needs CAP_NET_RAW: %w", err)
	} else if err != nil {
		return nil, err
	}
	if err := join(conn, device.Index); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &socket{conn, device.HardwareAddr}, nil
}

// join has the adapter pass frames for the nearest bridge, until the socket is closed.
func join(conn *packet.Conn, index int) (err error) {
	group := unix.PacketMreq{Ifindex: int32(index), Type: unix.PACKET_MR_MULTICAST, Alen: uint16(len(nearestBridge))}
	copy(group.Address[:], nearestBridge)
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptPacketMreq(int(fd), unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &group)
	})
	return errors.Join(controlErr, err)
}

// receive calls heard with each announcement, until the socket is closed.
func (s *socket) receive(heard func(announcement)) {
	for frame := make([]byte, 9216); ; time.Sleep(framePause) {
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
