//go:build soak

// Package soak runs the real binary, under the race detector, through every
// fault at once. It needs root, for FUSE and for a small file system.
package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/firmware"
)

var duration = flag.Duration("soak", 25*time.Second, "how long the faults go on")

const scrapers = 40

// rig is the exporter under test, its surroundings and its one peer.
type rig struct {
	t                         *testing.T
	source, stateDir, config  string
	sysfs                     *firmware.Sysfs
	exporter, peer            *harness.Process
	probeAddress, peerAddress string
	probeFlags                []string
	scrapes                   atomic.Int64
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	r := &rig{
		t: t, source: harness.Unpack(t, "gpu-node"), stateDir: t.TempDir(), config: dir + "/config.yml",
		probeAddress: harness.FreeAddress(t), peerAddress: harness.FreeAddress(t),
	}
	r.sysfs = firmware.Mount(t, r.source, 0)
	harness.Must(t, syscall.Mount("soak", r.stateDir, "tmpfs", 0, "size=64k"))
	t.Cleanup(func() { _ = syscall.Unmount(r.stateDir, syscall.MNT_DETACH) })
	harness.SetFile(t, r.config, "")
	harness.SetFile(t, dir+"/token", "a-token-for-the-soak-test")
	r.probeFlags = []string{
		"--probe.token-file=" + dir + "/token", "--probe.transport=tcp", "--probe.interval=1s", "--probe.latency-interval=1s",
		"--probe.peer=" + r.probeAddress, "--probe.peer=" + r.peerAddress,
	}
	r.exporter = harness.StartExporter(t, exec.Command(harness.RaceBinary(t), append([]string{
		"--path.sysfs=" + r.sysfs.Path, "--state.file=" + r.stateDir + "/state.json", "--config.file=" + r.config,
		"--node.name=soaked", "--probe.listen-address=" + r.probeAddress,
	}, r.probeFlags...)...))
	r.startPeer()
	return r
}

func (r *rig) startPeer() {
	r.peer = harness.Start(r.t, append([]string{
		"--path.sysfs=" + harness.Fixture(r.t, "gpu-node-twin"), "--node.name=peer", "--probe.listen-address=" + r.peerAddress,
	}, r.probeFlags...)...)
}

func TestSoak(t *testing.T) {
	r := newRig(t)
	before := r.awaitCalm(nil)
	readsBefore := r.sysfs.Reads("mlx5_0", "1/counters/symbol_error")

	ctx, cancel := context.WithTimeout(t.Context(), *duration)
	defer cancel()
	var running sync.WaitGroup
	for range scrapers {
		running.Go(func() { repeat(ctx, 0, func(int) { r.checkScrape(before) }) })
	}
	for _, fault := range r.faults(ctx) {
		running.Go(fault)
	}
	running.Wait()

	scrapes, reads := int(r.scrapes.Load()), r.sysfs.Reads("mlx5_0", "1/counters/symbol_error")-readsBefore
	if t.Logf("%d scrapes read a counter %d times", scrapes, reads); scrapes < scrapers || reads >= scrapes {
		t.Error("concurrent scrapes did not share their reads")
	}
	r.awaitCalm(before)
	if memory, err := state.Read(r.stateDir + "/state.json"); err != nil || len(memory.Ports) != 10 {
		t.Errorf("the state file holds %d ports: %v", len(memory.Ports), err)
	}

	defer r.sysfs.Hang("mlx5_1")()
	harness.Must(t, r.exporter.Scrape(t).Is(0, "ib_device_up", "device=mlx5_1"))
	signalled := time.Now()
	code := r.exporter.Stop(syscall.SIGTERM)
	t.Logf("exited %s after SIGTERM, with a read stuck", time.Since(signalled))
	if output := r.exporter.Output(); code != 0 || strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") || strings.Contains(output, "still blocked") {
		t.Errorf("exit code %d, or a race, a panic or a blocked task in the log", code)
	}
}

// checkScrape holds a scrape to what no fault may change. No counter ever moves.
func (r *rig) checkScrape(calm harness.Metrics) {
	body, err := harness.Get(r.exporter.URL("/metrics"))
	metrics, parseErr := harness.ParseMetrics(body)
	if err := errors.Join(err, parseErr); err != nil {
		r.t.Error(err)
		return
	}
	r.scrapes.Add(1)
	for _, name := range []string{"ib_port_data_received_bytes_total", "ib_rate_bytes_per_second"} {
		for _, sample := range metrics.Select(name) {
			if device := string(sample.Metric["device"]); device != retrainedDevice {
				if err := calm.Is(float64(sample.Value), name, "device="+device); err != nil {
					r.t.Errorf("wrong sample: %v", err)
				}
			}
		}
	}
	for _, problem := range metrics.Raised("ib_problem") {
		// On a starved machine any device may truly be late.
		kind, device := problem.Metric["problem"], problem.Metric["device"]
		if kind != "device_unresponsive" && (kind != "device_missing" || device != vanishingDevice) {
			r.t.Errorf("false problem: %v", problem.Metric)
		}
	}
}

// awaitCalm waits for a healthy scrape that holds no more than an earlier one did.
func (r *rig) awaitCalm(earlier harness.Metrics) (metrics harness.Metrics) {
	harness.Eventually(r.t, 2*time.Minute, func() error {
		http.DefaultClient.CloseIdleConnections()
		metrics = r.exporter.Scrape(r.t)
		if raised := metrics.Raised("ib_problem"); len(raised) > 0 {
			return fmt.Errorf("raised: %v", raised)
		}
		for name, slack := range map[string]float64{"go_goroutines": 8, "process_open_fds": 8} {
			now, _ := metrics.Value(name)
			if then, err := earlier.Value(name); err == nil && now > then+slack {
				return fmt.Errorf("%s grew from %g to %g", name, then, now)
			}
		}
		return errors.Join(metrics.Is(10, "ib_devices"), metrics.Is(1, "ib_probe_success", "kind=latency"))
	})
	goroutines, _ := metrics.Value("go_goroutines")
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.exporter.Command.Process.Pid))
	r.t.Logf("calm: %g goroutines, %d descriptors", goroutines, len(descriptors))
	return metrics
}

// repeat calls step, with a pause after each call, until ctx ends.
func repeat(ctx context.Context, pause time.Duration, step func(round int)) {
	for round := 0; ctx.Err() == nil; round++ {
		step(round)
		sleep(ctx, pause)
	}
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
