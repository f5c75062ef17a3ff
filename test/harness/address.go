package harness

import (
	"net"
	"testing"
)

// ReserveAddress returns a loopback address to listen on. Its port is left in
// TIME_WAIT, so for a minute the kernel gives it to nobody else, while a
// listener that asks for it by number, with Go's SO_REUSEADDR, gets it.
func ReserveAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), server.Close()
}

// FreeAddress is ReserveAddress for a test.
func FreeAddress(t testing.TB) string {
	t.Helper()
	address, err := ReserveAddress()
	Must(t, err)
	return address
}
