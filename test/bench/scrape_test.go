//go:build bench

// Package bench measures scrapes of the real binary beside node_exporter's.
// Each benchmark does a fixed amount of work, alternating between the two.
package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/firmware"
)

// Go's own metrics are a fixed cost that would blur the cost per series.
const onlyHostMetrics = "--web.disable-exporter-metrics"

// scrape asks for gzip, as Prometheus does.
func scrape(b *testing.B, exporter *harness.Process, times int) {
	for range times {
		response, err := http.Get(exporter.URL("/metrics"))
		harness.Must(b, err)
		_, err = io.Copy(io.Discard, response.Body)
		harness.Must(b, err)
		response.Body.Close()
	}
}

// medians runs measure on each exporter in turn, round after round.
func medians(rounds int, measure func(*harness.Process) float64, exporters ...*harness.Process) (middle []float64) {
	results := make([][]float64, len(exporters))
	for range rounds {
		for i, exporter := range exporters {
			results[i] = append(results[i], measure(exporter))
		}
	}
	for _, result := range results {
		slices.Sort(result)
		middle = append(middle, result[rounds/2])
	}
	return middle
}

func microsecondsPerSeries(b *testing.B) func(*harness.Process) float64 {
	return func(exporter *harness.Process) float64 {
		series := len(exporter.Scrape(b))
		scrapes := 100_000 / series
		before := exporter.CPUTime(b)
		scrape(b, exporter, scrapes)
		return float64((exporter.CPUTime(b) - before).Microseconds()) / float64(scrapes*series)
	}
}

func reportBoth(b *testing.B, values []float64, first, second string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(values[0], first)
	b.ReportMetric(values[1], second)
	b.ReportMetric(values[0]/values[1], "ratio")
}

func BenchmarkScrapeTimeAtOneMillisecondARead(b *testing.B) {
	sysfs := firmware.Mount(b, harness.Unpack(b, "gpu-node"), time.Millisecond)
	ours, theirs := harness.Start(b, "--path.sysfs="+sysfs.Path, onlyHostMetrics), harness.StartNodeExporter(b, sysfs.Path, onlyHostMetrics)
	b.ReportMetric(float64(len(ours.Scrape(b))), "our-series")
	b.ReportMetric(float64(len(theirs.Scrape(b))), "node_exporter-series")
	reportBoth(b, medians(21, func(exporter *harness.Process) float64 {
		started := time.Now()
		scrape(b, exporter, 1)
		return time.Since(started).Seconds() * 1000
	}, ours, theirs), "our-ms", "node_exporter-ms")
}

func BenchmarkCPUPerSeries(b *testing.B) {
	root := harness.Unpack(b, "gpu-node")
	ours, theirs := harness.Start(b, "--path.sysfs="+root, onlyHostMetrics), harness.StartNodeExporter(b, root, onlyHostMetrics)
	reportBoth(b, medians(9, microsecondsPerSeries(b), ours, theirs), "our-us/series", "node_exporter-us/series")
}

func BenchmarkCPUPerSeriesAt128Devices(b *testing.B) {
	many, few := harness.Start(b, "--path.sysfs="+hostOf(b, 128), onlyHostMetrics), harness.Start(b, "--path.sysfs="+hostOf(b, 10), onlyHostMetrics)
	reportBoth(b, medians(9, microsecondsPerSeries(b), many, few), "us/series@128", "us/series@10")
}

// hostOf makes a host with so many copies of one InfiniBand adapter, each in a slot of its own.
func hostOf(b *testing.B, devices int) string {
	model, root := harness.Unpack(b, "gpu-node"), b.TempDir()
	harness.Must(b, os.MkdirAll(root+"/class/infiniband", 0o755))
	for i := range devices {
		name, slot := fmt.Sprintf("mlx5_%d", i), fmt.Sprintf("devices/pci%04x:18", i)
		harness.Must(b, os.CopyFS(filepath.Join(root, slot), os.DirFS(model+"/devices/pci0000:18")))
		function := fmt.Sprintf("%s/0000:18:01.0/%04x:19:00.0", slot, i)
		_ = os.Rename(filepath.Join(root, slot, "0000:18:01.0/0000:19:00.0"), filepath.Join(root, function))
		device := function + "/infiniband/mlx5_0"
		harness.Must(b, os.Remove(filepath.Join(root, device, "device")))
		harness.Must(b, os.Symlink("../..", filepath.Join(root, device, "device")))
		harness.Must(b, os.Symlink("../../"+device, filepath.Join(root, "class/infiniband", name)))
		harness.SetFile(b, filepath.Join(root, device, "node_guid"), strings.Repeat("0200:", 3)+fmt.Sprintf("%04x", i))
	}
	return root
}

func BenchmarkResidentMemoryOver10000Scrapes(b *testing.B) {
	root := harness.Unpack(b, "gpu-node")
	for name, exporter := range map[string]*harness.Process{"our": harness.Start(b, "--path.sysfs="+root), "node_exporter": harness.StartNodeExporter(b, root)} {
		scrape(b, exporter, 1000)
		b.ReportMetric(exporter.ResidentMiB(b), name+"-MiB@1000")
		scrape(b, exporter, 9000)
		b.ReportMetric(exporter.ResidentMiB(b), name+"-MiB@10000")
	}
	b.ReportMetric(0, "ns/op")
}
