//go:build system

package system

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestSeriesEqualNodeExporters(t *testing.T) {
	for _, fixture := range []string{"gpu-node", "qdr-node", "trained-1x", "no-ipoib"} {
		root := harness.Unpack(t, fixture)
		if fixture == "qdr-node" { // A value of its own in each file shows that no two names are swapped.
			files, _ := filepath.Glob(root + "/class/infiniband/mlx4_0/ports/1/counters/*")
			for i, file := range append(files, filepath.Dir(files[0])+"/port_rcv_discards") {
				harness.SetFile(t, file, model.SampleValue(100+i).String())
			}
		}
		ours, compared := harness.Start(t, "--path.sysfs="+root).Scrape(t), 0
		for _, theirs := range harness.StartNodeExporter(t, root).Scrape(t) {
			name, isInfiniBand := strings.CutPrefix(string(theirs.Metric[model.MetricNameLabel]), "node_infiniband_")
			if !isInfiniBand || name == "info" {
				continue
			}
			labels, want := []string{"device=" + string(theirs.Metric["device"]), "port=" + string(theirs.Metric["port"])}, float64(theirs.Value)
			if name == "rate_bytes_per_second" && ours.Is(1, "ib_state_id", labels...) == nil {
				want = 0 // The documented difference: a link that is down has no rate.
			}
			if err := ours.Is(want, "ib_"+name, labels...); err != nil {
				t.Errorf("%s: %v", fixture, err)
			}
			compared++
		}
		if t.Logf("%s: %d series compared", fixture, compared); compared < 20 {
			t.Errorf("%s: node_exporter served only %d series", fixture, compared)
		}
	}
}

func TestPromtoolFindsNothingInAnyFixture(t *testing.T) {
	fixtures, _ := filepath.Glob(harness.Fixture(t, "*"))
	if len(fixtures) == 0 {
		t.Fatal("no fixtures")
	}
	for _, fixture := range fixtures {
		body, err := harness.Get(harness.Start(t, "--path.sysfs="+fixture).URL("/metrics"))
		harness.Must(t, err)
		check := exec.Command(harness.Tool(t, "promtool", "prometheus"), "check", "metrics")
		check.Stdin = strings.NewReader(body)
		if output, err := check.CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("%s: %v\n%s", fixture, err, output)
		}
	}
}
