//go:build system

package verbs

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestGIDsOfATwelvePortAdapterThatPodsShare(t *testing.T) {
	library, sysfs := loadStandIn(t), t.TempDir()
	library.ethernet(sysfs)
	defer library.ethernet("")
	// A directory opens and cannot be read, like the attributes of another namespace's GID.
	harness.Must(t, os.MkdirAll(filepath.Join(sysfs, "ports/12/gid_attrs/types/1"), 0o700))
	harness.SetFile(t, filepath.Join(sysfs, "ports/12/gid_attrs/types/0"), "RoCE v2")

	loaded, err := verbs.Load()
	harness.Must(t, err)
	adapter, err := loaded.Find("near")
	harness.Must(t, err)
	defer adapter.Free()
	device, err := adapter.Open()
	harness.Must(t, err)
	defer device.Close()
	port, err := device.Port(12)
	harness.Must(t, err)
	gids, err := device.GIDs(port)
	if got, want := fmt.Sprint(gids), "[{::ffff:192.0.2.0 0 true} {::ffff:192.0.2.2 2 true}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
