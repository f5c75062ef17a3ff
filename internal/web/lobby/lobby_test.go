package lobby

import (
	"net"
	"net/http"
	"testing"
)

type fakeConn struct {
	net.Conn
	host   byte
	closed bool
}

func (c *fakeConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, c.host)} }

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestAFullLobbyClosesTheOldestOfItsBusiestAddress(t *testing.T) {
	l := Lobby{Size: 3}
	var conns []*fakeConn
	for i, host := range []byte{2, 1, 2, 2, 2, 2} {
		conns = append(conns, &fakeConn{host: host})
		l.Track(conns[i], http.StateNew)
		if i == 0 {
			l.Track(conns[i], http.StateHijacked)
		}
	}
	for i, conn := range conns {
		if conn.closed != (i == 2 || i == 3) {
			t.Errorf("connection %d: closed is %t", i, conn.closed)
		}
	}
}
