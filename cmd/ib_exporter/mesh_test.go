package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestConfigCheckCoversTheMesh(t *testing.T) {
	dir := t.TempDir()
	file := func(name, content string) string {
		harness.SetFile(t, filepath.Join(dir, name), content)
		return filepath.Join(dir, name)
	}
	// The check must neither call this address nor try to listen on it.
	taken, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(t, err)
	defer taken.Close()
	token, address := "--probe.token-file="+file("token", "a-token-for-this-test-only"), taken.Addr().String()

	for flags, complaint := range map[string]string{
		token + " --probe.peer=" + address + " --probe.peer-file=" + file("peers", "127.0.0.[1-9]"): "",
		token + " --probe.inhibit-dir=" + filepath.Join(dir, "later"):                               "",
		"--probe.peer=" + address:                                      "needs --probe.token-file",
		token + " --probe.peer=gpu[1-":                                 "brackets",
		token + " --probe.peer=gpu[1-100001]":                          "limit of 100000 hosts",
		token + " --probe.peer-dns=a/b":                                "DNS name",
		token + " --probe.peer-file=" + filepath.Join(dir, "none"):     "no such file",
		token + " --probe.peer-file=" + file("spoilt", "gpu1\ngpu2:x"): "spoilt: line 2",
		"--probe.inhibit-dir=" + file("plain", ""):                     "not a directory",
		"--probe.partners=0":                                           "--probe.partners",
		"--probe.interval=0s":                                          "--probe.interval",
		"--probe.latency-interval=-1s":                                 "--probe.latency-interval",
		"--probe.busy-packets=NaN":                                     "--probe.busy-packets",
		"--probe.switch-hosts=1":                                       "--probe.switch-hosts",
	} {
		var stdout, stderr strings.Builder
		args := append(strings.Fields(flags), "--config.check", "--probe.listen-address="+address, "--path.sysfs="+harness.Fixture(t, "no-rdma"))
		if code := run(t.Context(), args, &stdout, &stderr); (code == 0) != (complaint == "") || !strings.Contains(stderr.String(), complaint) {
			t.Errorf("%s: exit %d with %q, want %q", flags, code, stderr.String(), complaint)
		}
	}
	harness.Must(t, taken.SetDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := taken.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the check called a peer: %v", err)
	}
}
