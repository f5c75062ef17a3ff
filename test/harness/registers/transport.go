package registers

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// Wire is a fabric.Ports whose every datagram goes to one function. Its reply is as for Device.Datagram.
type Wire func(request []byte) []byte

// Use lends the wire as any port.
func (w Wire) Use(_ context.Context, _ host.PortID, work func(mad.Transport) error) error {
	return work(&transport{answer: w})
}

type transport struct {
	answer  Wire
	replies [][]byte
}

func (t *transport) Send(request *mad.Packet, _ uint16, _ time.Duration) error {
	if reply := t.answer(request[:]); reply != nil {
		t.replies = append(t.replies, reply)
	}
	return nil
}

func (t *transport) Receive(into *mad.Packet, wait time.Duration) (mad.Arrival, error) {
	if len(t.replies) == 0 {
		time.Sleep(wait)
		return mad.Nothing, nil
	}
	*into = mad.Packet{}
	length := copy(into[:], t.replies[0])
	if t.replies = t.replies[1:]; length < len(into) {
		return mad.Truncated, nil
	}
	return mad.Reply, nil
}
