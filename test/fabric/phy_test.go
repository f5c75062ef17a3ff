//go:build fabric

package fabric

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// ibsim has no vendor class, so this is the real libibumad before a device that ignores it.
func TestADeviceWithoutRegistersCostsNothingElse(t *testing.T) {
	t.Parallel()
	s := managed(t, fatTree(3, 2, 4).String())
	device := filepath.Join(s.sysfs, "class/infiniband/ibsim0")
	harness.Must(t, os.MkdirAll(device+"/device", 0o755))
	harness.Must(t, os.MkdirAll(s.sysfs+"/mlx5_core", 0o755))
	harness.Must(t, os.Symlink("../../../../mlx5_core", device+"/device/driver"))
	harness.SetPort(t, s.sysfs, "ibsim0", "lid", "0x1")
	exporter := harness.StartExporter(t, s.command(harness.Binary(t), "--path.sysfs="+s.sysfs, "--collector.phy", "--collector.fabric", "--log.level=debug"))
	harness.Eventually(t, patience, func() error {
		m := exporter.Scrape(t)
		return errors.Join(m.Is(1, "ib_phy_missing_info", "reason=silent"), m.Is(1, "ib_fabric_sweep_complete"), m.Is(1, "ib_status_info", "status=ok"))
	})
}
