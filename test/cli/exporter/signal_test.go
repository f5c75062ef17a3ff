package exporter

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestThePhysicalLayerThatNeedsNoPrivilege(t *testing.T) {
	sysfs := harness.Unpack(t, "gpu-node")
	interfaceOf := func(device string) string {
		entries, err := os.ReadDir(filepath.Join(sysfs, "class/infiniband", device, "device/net"))
		harness.Must(t, err)
		return entries[0].Name()
	}
	const statistics = "rx_err_lane_0_phy 11\nrx_err_lane_3_phy 44\nrx_corrected_bits_phy 55\nrx_pcs_symbol_err_phy 2\nrx_prio3_pause 0"
	const hwmon = "class/infiniband/mlx5_0/device/hwmon/hwmon4/"
	for name, content := range map[string]string{
		"host/ethtool/" + interfaceOf("mlx5_0"): statistics,
		"host/ethtool/" + interfaceOf("mlx5_2"): statistics,
		"host/fec/" + interfaceOf("mlx5_2"):     "corrected_blocks 30\nuncorrectable_blocks 4\ncorrected_bits 55\ncodewords:1-3 9",
		hwmon + "temp1_input":                   "61000", hwmon + "temp1_label": "asic", hwmon + "temp1_crit": "105000",
		hwmon + "temp2_input": "48500", hwmon + "temp2_label": "sensor64", hwmon + "temp2_crit": "0",
		hwmon + "temp3_input": "0", hwmon + "temp3_label": "Module1",
	} {
		harness.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(sysfs, name)), 0o755))
		harness.SetFile(t, filepath.Join(sysfs, name), content)
	}
	m := harness.Start(t, "--path.sysfs="+sysfs).Scrape(t)
	for _, device := range []string{"device=mlx5_0", "device=mlx5_2"} { // IPoIB and Ethernet.
		harness.Must(t, errors.Join(m.Is(44, "ib_phy_raw_errors_total", device, "lane=3"), m.Is(55, "ib_phy_corrections_total", device),
			m.Is(2, "ib_phy_symbol_errors_total", device), m.Is(2, "ib_netdev_fec_uncorrected_errors_total", device)))
	}
	harness.Must(t, errors.Join(
		m.Is(4, "ib_phy_fec_uncorrectable_blocks_total"), m.Is(9, "ib_phy_fec_codewords_total", "errors=1-3"),
		m.Is(61, "ib_temperature_celsius", "sensor=asic", "part=chip"), m.Is(48.5, "ib_temperature_celsius", "part=module"),
		m.Is(105, "ib_temperature_limit_celsius")))
	if pauses := m.Select("ib_netdev_pause_frames_total", "device=mlx5_0"); len(pauses) > 0 {
		t.Errorf("InfiniBand has pause frames: %v", pauses)
	}
}
