//go:build stack

package stack

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// The manual's query runs on a real scrape, and on series that are labeled as DCGM exporter labels them.
func TestTheManualsJoinFindsTheGPUOfADownPort(t *testing.T) {
	t.Parallel()
	n := newNode(t, "gpu001", "gpu-rails", "mlx5_1").start(t)
	n.unplug(t)
	var series strings.Builder
	add := func(name string, value float64) {
		fmt.Fprintf(&series, "      - {series: '%s', values: '%g'}\n", name, value)
	}
	for _, sample := range n.process.Scrape(t) {
		sample.Metric["instance"] = "gpu001:19315"
		add(sample.Metric.String(), float64(sample.Value))
	}
	gpu := func(node string, bus int) string { // The format is NVML_DEVICE_PCI_BUS_ID_FMT of nvml.h.
		return fmt.Sprintf(`DCGM_FI_DEV_GPU_UTIL{Hostname=%q, instance="%[1]s:9400", device="nvidia%d", pci_bus_id="%08X:%02X:%02X.0"}`, node, bus, 0, bus, 0)
	}
	for _, bus := range []int{0x1b, 0x3e, 0x9b, 0xbe} {
		add(gpu("gpu001", bus), 40)
		add(gpu("gpu002", bus), 90)
	}
	_, query, _ := strings.Cut(readFile(t, shipped(t, "docs/tasks/slow-job.md")[0]), "```promql")
	query, _, _ = strings.Cut(query, "```")
	test := fmt.Sprintf("tests:\n  - interval: 1m\n    input_series:\n%s    promql_expr_test:\n      - {expr: %q, eval_time: 0m, exp_samples: [{labels: '%s', value: 40}]}\n",
		&series, query, gpu("gpu001", 0x3e))
	if output, err := exec.Command(harness.Tool(t, "promtool", "prometheus"), "test", "rules", writeFile(t, "join.yml", test)).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
