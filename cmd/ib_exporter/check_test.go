package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// onTerminal runs a command with a pseudo-terminal as its output, and returns what that showed.
func onTerminal(t *testing.T, args ...string) string {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Must(t, err)
	defer master.Close()
	harness.Must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	harness.Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	harness.Must(t, err)
	go func() {
		defer terminal.Close()
		run(t.Context(), args, terminal, terminal)
	}()
	shown, _ := io.ReadAll(master) // It ends with EIO once the terminal is closed.
	return string(shown)
}

func TestColorIsForTerminalsThatWantIt(t *testing.T) {
	for _, test := range []struct {
		term, noColor, flag, start string
	}{
		{"xterm", "", "--format=text", "\x1b[1;31mCRITICAL"},
		{"xterm", "1", "--format=text", "CRITICAL"},
		{"dumb", "", "--format=text", "CRITICAL"},
		{"xterm", "", "--format=markdown", "# CRITICAL"},
		{"xterm", "", "--quiet", "CRITICAL"},
	} {
		t.Setenv("TERM", test.term)
		t.Setenv("NO_COLOR", test.noColor)
		shown := onTerminal(t, "check", test.flag, "--path.sysfs="+harness.Fixture(t, "trained-1x"))
		if !strings.HasPrefix(shown, test.start) || strings.Contains(shown, "\x1b") != strings.Contains(test.start, "\x1b") {
			t.Errorf("%+v shows %q", test, shown)
		}
	}
}

func TestATerminalShowsProgress(t *testing.T) {
	t.Setenv("TERM", "xterm")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer silent.Close()
	shown := onTerminal(t, "check", "--hosts.timeout=1s", "--hosts="+silent.Addr().String())
	if !strings.Contains(shown, "Asked 0 of 1 hosts\r\x1b[K") || !strings.Contains(shown, "no answer within 1s") {
		t.Errorf("it shows %q", shown)
	}
}
