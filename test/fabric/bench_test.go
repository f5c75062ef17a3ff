//go:build fabric

package fabric

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// eachSize runs on fat trees whose leaves have 32 hosts and 32 uplinks, or on the file of -topology.
func eachSize(b *testing.B, run func(*testing.B, *simulator)) {
	if *topologyFile != "" {
		run(b, healthyFabric(b))
		return
	}
	for _, leaves := range []int{10, 20, 40, 80} {
		b.Run(fmt.Sprint("ports=", 128*leaves), func(b *testing.B) { run(b, managed(b, fatTree(leaves, 32, 32).String())) })
	}
}

// measure returns a client's wall time in milliseconds and its peak memory in
// MiB. GNU time reads the latter: a child of this process would inherit its peak.
func (s *simulator) measure(program string, args ...string) (milliseconds, mebibytes float64) {
	report := filepath.Join(s.dir, "peak")
	client := s.command(program, args...)
	command := exec.Command(harness.Tool(s.t, "time", "time"), append([]string{"--format=%M", "--output=" + report}, client.Args...)...)
	command.Dir, command.Env = client.Dir, client.Env
	start := time.Now()
	harness.Must(s.t, command.Run())
	elapsed := time.Since(start)
	s.release()
	content, err := os.ReadFile(report)
	harness.Must(s.t, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(content)), 64)
	harness.Must(s.t, err)
	return elapsed.Seconds() * 1000, kibibytes / 1024
}

// medians collects figures by unit.
type medians map[string][]float64

func (m medians) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, figures := range m {
		slices.Sort(figures)
		b.ReportMetric(figures[len(figures)/2], unit)
	}
}

// BenchmarkSweep runs `ib_exporter fabric links` and `iblinkinfo -l` in turns,
// each as a whole process with its default limits.
func BenchmarkSweep(b *testing.B) {
	eachSize(b, func(b *testing.B, s *simulator) {
		figures := medians{}
		run := func(name, program string, args ...string) {
			milliseconds, mebibytes := s.measure(program, args...)
			figures[name+"-ms"] = append(figures[name+"-ms"], milliseconds)
			figures[name+"-MiB"] = append(figures[name+"-MiB"], mebibytes)
		}
		exporter, iblinkinfo := harness.Binary(b), harness.Tool(b, "iblinkinfo", "infiniband-diags")
		for b.Loop() {
			run("ib_exporter", exporter, "fabric", "links", "--path.sysfs="+s.sysfs, "--state.file="+filepath.Join(s.dir, "state.json"))
			run("iblinkinfo", iblinkinfo, "-l")
		}
		figures.report(b)
	})
}

// BenchmarkFabricScrape measures an exporter that has swept once, with counters.
func BenchmarkFabricScrape(b *testing.B) {
	eachSize(b, func(b *testing.B, s *simulator) {
		exporter := s.serve("--collector.fabric", "--fabric.interval=1h")
		first := s.scrapeUntil(exporter, func(m harness.Metrics) error { return m.Is(1, "ib_fabric_sweep_complete") })
		figures := medians{}
		for b.Loop() {
			start := time.Now()
			_, err := harness.Get(exporter.URL("/metrics"))
			harness.Must(b, err)
			figures["scrape-ms"] = append(figures["scrape-ms"], time.Since(start).Seconds()*1000)
		}
		sweep, err := first.Value("ib_fabric_sweep_duration_seconds")
		harness.Must(b, err)
		resident, err := exporter.Scrape(b).Value("process_resident_memory_bytes")
		harness.Must(b, err)
		figures["sweep-ms"], figures["series"], figures["MiB"] = []float64{sweep * 1000}, []float64{float64(len(first))}, []float64{resident / (1 << 20)}
		figures.report(b)
	})
}
