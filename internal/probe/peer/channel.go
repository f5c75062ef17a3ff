package peer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// channel is a session's connection. It is also the path that a TCP probe measures.
type channel struct {
	net.Conn
	reader *bufio.Reader
}

func (c *channel) Read(p []byte) (int, error) { return c.reader.Read(p) }

// allow sets the time that is left for reads and writes.
func (c *channel) allow(timeout time.Duration) {
	_ = c.SetDeadline(time.Now().Add(timeout)) // on a closed connection, they fail anyway
}

func (c *channel) send(f frame) error { return c.sendAfter("", f) }

// sendAfter makes one write of a prefix and a frame, which wakes the peer once.
func (c *channel) sendAfter(prefix string, f frame) error {
	data := bytes.NewBufferString(prefix)
	if err := json.NewEncoder(data).Encode(f); err != nil {
		return lost(err)
	}
	if _, err := data.WriteTo(c.Conn); err != nil {
		return lost(err)
	}
	return nil
}

func (c *channel) receive() (f frame, err error) {
	var line []byte
	for len(line) <= maxMessage {
		part, err := c.reader.ReadSlice('\n')
		line = append(line, part...)
		if err == nil {
			break
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return f, lost(err)
		}
	}
	err = decode(line, &f)
	return f, err
}

func lost(err error) error {
	return probe.Errorf(probe.PeerDown, "lost the peer's exporter in mid-session: %w", err)
}

// control reads a channel while an RDMA probe runs, so that the probe stops as
// soon as the peer has finished, failed or died.
type control struct {
	channel *channel
	// ctx ends with the lease, or with the first frame that is not a handshake.
	ctx        context.Context
	handshakes chan engine.Handshake

	stopped chan struct{}
	last    frame
	err     error
}

var errPeerStopped = errors.New("the peer ended the session")

// watch starts reading frames in a goroutine, which ends at the latest when the channel is closed.
func (c *channel) watch(ctx context.Context) *control {
	const mostHandshakes = 2
	ctx, cancel := context.WithCancelCause(ctx)
	w := &control{
		channel: c, ctx: ctx, handshakes: make(chan engine.Handshake, mostHandshakes), stopped: make(chan struct{}),
	}
	go func() {
		defer close(w.stopped)
		defer cancel(&probe.Error{Reason: probe.Canceled, Err: errPeerStopped})
		for count := 0; ; count++ {
			w.last, w.err = c.receive()
			if w.err != nil || w.last.Handshake == nil || count == mostHandshakes {
				return
			}
			w.handshakes <- *w.last.Handshake
		}
	}()
	return w
}

func (w *control) Send(handshake engine.Handshake) error {
	return w.channel.send(frame{Handshake: &handshake})
}

func (w *control) Receive() (engine.Handshake, error) {
	select {
	case handshake := <-w.handshakes:
		return handshake, nil
	case <-w.ctx.Done():
		if errors.Is(w.ctx.Err(), context.DeadlineExceeded) {
			return engine.Handshake{}, probe.Errorf(probe.PeerDown,
				"the peer's exporter did not finish setting up the probe")
		}
		return engine.Handshake{}, context.Cause(w.ctx)
	}
}

// next returns the frame that follows the handshakes.
func (w *control) next() (frame, error) {
	<-w.stopped
	return w.last, w.err
}
