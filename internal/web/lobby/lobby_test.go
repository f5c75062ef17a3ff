package lobby

import (
	"net"
	"net/http"
	"testing"
)

type fakeConn struct {
	net.Conn
	ip     net.IP
	closed bool
}

func (c *fakeConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: c.ip} }

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestAFullLobbyClosesTheOldestOfItsBusiestAddress(t *testing.T) {
	l := Lobby{Size: 3}
	var conns []*fakeConn
	for i, host := range []byte{2, 1, 2, 2, 2, 2} {
		conns = append(conns, &fakeConn{ip: net.IPv4(192, 0, 2, host)})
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

func TestALocalUserGainsNothingByTheManyLoopbackAddresses(t *testing.T) {
	l := Lobby{Size: 3}
	scraper := &fakeConn{ip: net.IPv4(192, 0, 2, 1)}
	l.Track(scraper, http.StateNew)
	for host := range byte(10) {
		l.Track(&fakeConn{ip: net.IPv4(127, 0, 1, host)}, http.StateNew)
	}
	if scraper.closed {
		t.Error("the scraper's connection was closed")
	}
}
