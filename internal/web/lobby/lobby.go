// Package lobby limits the connections of an HTTP server, so that no client can use up the process's descriptors or
// memory, or keep others out.
package lobby

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// Lobby holds the connections that have not been hijacked. When it is full, a new one takes the place of the oldest
// from the address that has the most.
type Lobby struct {
	// Size is how many connections may be open.
	Size int

	mutex  sync.Mutex
	guests []guest
}

type guest struct {
	conn    net.Conn
	address string
}

// Track is an http.Server's ConnState.
func (l *Lobby) Track(conn net.Conn, state http.ConnState) {
	conn = withoutTLS(conn) // Closing this one never blocks.
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch state {
	case http.StateNew:
		if len(l.guests) == l.Size {
			l.makeRoom()
		}
		l.guests = append(l.guests, guest{conn, Client(conn.RemoteAddr())})
	case http.StateHijacked, http.StateClosed:
		l.guests = slices.DeleteFunc(l.guests, func(other guest) bool { return other.conn == conn })
	}
}

// Client names whoever is at an address, for a limit to count by. It takes all loopback addresses for one, since any
// local user can connect from millions of them.
func Client(remote net.Addr) string {
	address, _, _ := net.SplitHostPort(remote.String())
	if net.ParseIP(address).IsLoopback() {
		return "loopback"
	}
	return address
}

func (l *Lobby) makeRoom() {
	counts := map[string]int{}
	most := 0
	for _, g := range l.guests {
		counts[g.address]++
		most = max(most, counts[g.address])
	}
	oldest := slices.IndexFunc(l.guests, func(g guest) bool { return counts[g.address] == most })
	l.guests[oldest].conn.Close()
	l.guests = slices.Delete(l.guests, oldest, oldest+1)
}

// withoutTLS takes off every layer of TLS.
func withoutTLS(conn net.Conn) net.Conn {
	if secure, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return withoutTLS(secure.NetConn())
	}
	return conn
}
