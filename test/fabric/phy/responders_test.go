//go:build fabric

// Package phy compares the exporter's view of the physical layer with mstlink's
// and ethtool's, on the same bytes, and runs the real binary against those bytes.
package phy

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// responders is a directory of the sockets that testdata/redirect.c connects to.
type responders string

func newResponders(t *testing.T) responders {
	dir, err := os.MkdirTemp("", "phy") //nolint:usetesting // A socket's path must be short.
	harness.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return responders(dir)
}

// serve answers each message on a socket. A nil answer is silence.
func (r responders) serve(t *testing.T, name string, answer func([]byte) []byte) {
	listener, err := net.Listen("unixpacket", filepath.Join(string(r), name))
	harness.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go converse(conn, answer)
		}
	}()
}

func converse(conn net.Conn, answer func([]byte) []byte) {
	defer conn.Close()
	for request := make([]byte, 8192); ; {
		length, err := conn.Read(request)
		if err != nil {
			return
		}
		if reply := answer(request[:length]); reply != nil {
			_, _ = conn.Write(reply) // The next read fails too.
		}
	}
}

// redirect builds testdata/redirect.c, and returns its path.
func redirect(t *testing.T, name string, flags ...string) string {
	library := filepath.Join(t.TempDir(), name)
	args := append([]string{"-shared", "-fPIC", "-o", library, "testdata/redirect.c"}, flags...)
	if output, err := exec.Command(harness.Tool(t, "gcc", "gcc"), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v (apt-get install libibumad-dev)\n%s", err, output)
	}
	return library
}

func (r responders) environment(more ...string) []string {
	return append(append(os.Environ(), "RESPONDERS="+string(r)), more...)
}
