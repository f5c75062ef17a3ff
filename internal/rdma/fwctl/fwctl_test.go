package fwctl

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestFindMatchesThePCIFunction(t *testing.T) {
	sysfs := t.TempDir()
	for node, address := range map[string]string{"fwctl0": "0000:05:00.0", "fwctl7": "0000:05:00.1"} {
		harness.Must(t, os.MkdirAll(filepath.Join(sysfs, "class/fwctl", node), 0o700))
		harness.Must(t, os.MkdirAll(filepath.Join(sysfs, address), 0o700))
		harness.Must(t, os.Symlink("../../../"+address, filepath.Join(sysfs, "class/fwctl", node, "device")))
	}
	for address, want := range map[string]string{"0000:05:00.1": "/dev/fwctl/fwctl7", "0000:06:00.0": "", "": ""} {
		if got := Find(sysfs, address); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}

func TestAFileThatIsNoFwctlNodeRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "node")
	harness.SetFile(t, file, "")
	var err error
	harness.Must(t, Use(file, func(device Device) { _, err = device.Read(phy.Request{}) }))
	if !errors.Is(err, ErrRefused) || !errors.Is(err, unix.ENOTTY) {
		t.Errorf("got %v", err)
	}
}
