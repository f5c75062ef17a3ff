//go:build stack

package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// TestCapacityOfARealExporter ties the rules to what the exporter really
// serves, which an invented history cannot. Only their intervals are shortened.
func TestCapacityOfARealExporter(t *testing.T) {
	t.Parallel()
	sysfs := harness.Unpack(t, "gpu-node")
	exporter := harness.Start(t, "--path.sysfs="+sysfs, "--node.name=gpu017")
	rules := regexp.MustCompile(`interval: \w+`).ReplaceAllString(readFile(t, shipped(t, "alerts/capacity.yml")[0]), "interval: 1s")
	cli := capacityCLI{startPrometheus(t, t.TempDir(), fmt.Sprintf(`
global: {scrape_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: nodes, static_configs: [{targets: [%q]}]}]
`, writeFile(t, "capacity.yml", rules), exporter.Address)).URL("")}

	// A range of one step shows the present.
	await := func(want string) {
		t.Helper()
		harness.Eventually(t, time.Minute, func() error {
			var report capacity.Report
			output, _ := cli.run(t, "--since=5m", "--format=json")
			if json.Unmarshal([]byte(output), &report) != nil || report.Hosts.All.Total.Traffic == nil {
				return fmt.Errorf("no full report yet: %s", output)
			}
			all := report.Hosts.All
			got := fmt.Sprintf("%g ports, %g of %g Gb/s", all.PeakLinks, all.Total.State.Negotiated/historyGbps, all.Total.State.Expected/historyGbps)
			for _, link := range report.Hosts.Worst {
				got += fmt.Sprintf("; %s lost %g", link.Name, link.Lost/historyGbps)
			}
			if got != want {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
	}
	// Four ports at 400, two at 100 and two at 25. The two spares do not count.
	await("8 ports, 1850 of 1850 Gb/s")
	harness.SetPort(t, sysfs, "mlx5_0", "rate", "200 Gb/sec (4X HDR)")
	harness.Must(t, os.RemoveAll(filepath.Join(sysfs, "class/infiniband/mlx5_6")))
	await("8 ports, 1250 of 1850 Gb/s; gpu017 mlx5_6 port 1 lost 400; gpu017 mlx5_0 port 1 lost 200")
}
