//go:build system

package system

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// loopbackMesh is exporters on one machine that share a peer file and probe over TCP.
type loopbackMesh struct {
	exporters []*harness.Process
	// entries are the exporters' lines in the peer file.
	entries             []string
	peerFile, tokenFile string
}

func meshNode(i int) string { return fmt.Sprintf("node%02d", i) }

const meshToken = "a-token-for-this-test-only"

// newMesh writes the files that all nodes share, and starts none.
func newMesh(t *testing.T, nodes int) *loopbackMesh {
	t.Helper()
	dir := t.TempDir()
	m := &loopbackMesh{peerFile: filepath.Join(dir, "peers"), tokenFile: filepath.Join(dir, "token")}
	for range nodes {
		m.entries = append(m.entries, harness.FreeAddress(t))
	}
	harness.SetFile(t, m.tokenFile, meshToken)
	harness.SetFile(t, m.peerFile, strings.Join(m.entries, "\n"))
	return m
}

// flags adds those that all nodes share.
func (m *loopbackMesh) flags(t *testing.T, i int, own []string) []string {
	return append(own, "--path.sysfs="+harness.Unpack(t, "no-rdma"), "--node.name="+meshNode(i), "--web.disable-exporter-metrics",
		"--probe.listen-address="+m.entries[i], "--probe.token-file="+m.tokenFile, "--probe.peer-file="+m.peerFile,
		"--probe.transport=tcp", "--probe.duration=5ms")
}

func (m *loopbackMesh) start(t *testing.T, i int, flags []string) *harness.Process {
	return harness.Start(t, m.flags(t, i, flags)...)
}

func startMesh(t *testing.T, nodes int, flagsOf func(i int) []string) *loopbackMesh {
	t.Helper()
	m := newMesh(t, nodes)
	for i := range nodes {
		m.exporters = append(m.exporters, m.start(t, i, flagsOf(i)))
	}
	return m
}

// await waits until check passes for one node.
func (m *loopbackMesh) await(t *testing.T, node int, check func(harness.Metrics) error) {
	t.Helper()
	harness.Eventually(t, 2*time.Minute, func() error { return check(m.exporters[node].Scrape(t)) })
}

// covered checks that each running node measures three others, and is measured by three.
func (m *loopbackMesh) covered(t *testing.T, running int) error {
	callers := map[string]int{}
	var err error
	for i, exporter := range m.exporters[:running] {
		metrics := exporter.Scrape(t)
		if own := metrics.Select("ib_probe_success", "peer="+meshNode(i)); len(own) > 0 {
			t.Fatalf("%s probes itself: %v", meshNode(i), own)
		}
		measured := metrics.Raised("ib_probe_bandwidth_bytes_per_second", "op=read", "transport=tcp")
		for _, path := range measured {
			callers[string(path.Metric["peer"])]++
		}
		if len(measured) != 3 || len(metrics.Raised("ib_probe_latency_median_seconds")) != 3 || len(metrics.Select("ib_probe_path_bad")) != 3 {
			err = errors.Join(err, fmt.Errorf("%s has the paths %v", meshNode(i), metrics.Select("ib_probe_success")))
		}
		err = errors.Join(err, metrics.Is(1, "ib_probe_self_listed"), metrics.Is(float64(running), "ib_probe_peers"))
	}
	for i := range running {
		if callers[meshNode(i)] != 3 {
			err = errors.Join(err, fmt.Errorf("%s is measured by %d nodes", meshNode(i), callers[meshNode(i)]))
		}
	}
	return err
}

func TestFiftyProcessesCoverEachOther(t *testing.T) {
	m := startMesh(t, 50, func(int) []string { return []string{"--probe.interval=10s", "--probe.latency-interval=10s"} })
	harness.Eventually(t, 3*time.Minute, func() error { return m.covered(t, 50) })

	harness.SetFile(t, m.peerFile, strings.Join(m.entries[:45], "\n"))
	for _, departed := range m.exporters[45:] {
		departed.Stop(syscall.SIGTERM)
	}
	harness.Eventually(t, 3*time.Minute, func() error { return m.covered(t, 45) })

	harness.SetFile(t, m.peerFile, "node[1-")
	m.await(t, 0, func(metrics harness.Metrics) error {
		return metrics.Is(0, "ib_probe_discovery_success", "source=file")
	})
	harness.Eventually(t, time.Minute, func() error { return m.covered(t, 45) })
}

func TestAnInhibitedNodeIsProbedOnceItsJobEnds(t *testing.T) {
	jobs := t.TempDir()
	harness.SetFile(t, filepath.Join(jobs, "1234"), "")
	m := startMesh(t, 2, func(i int) []string {
		return []string{"--probe.interval=3s", "--probe.latency-interval=500ms", "--probe.inhibit-dir=" + []string{jobs, ""}[i]}
	})
	for node := range m.exporters {
		m.await(t, node, func(metrics harness.Metrics) error {
			if len(metrics.Raised("ib_probe_skips_total", "kind=bandwidth", "reason=inhibited")) == 0 {
				return errors.New("no skip yet")
			}
			return errors.Join(metrics.Is(0, "ib_probe_runs_total", "kind=bandwidth"), metrics.Is(1, "ib_probe_success", "kind=latency"))
		})
	}
	harness.Must(t, os.Remove(filepath.Join(jobs, "1234")))
	for node := range m.exporters {
		m.await(t, node, func(metrics harness.Metrics) error { return metrics.Is(1, "ib_probe_success", "kind=bandwidth") })
	}
}

func TestAHostThatMissesItsDeclaredBandwidthIsBlamed(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yml")
	harness.SetFile(t, config, "ports: [{host: node01, min_bandwidth_gbps: 9000}]")
	m := startMesh(t, 4, func(int) []string {
		return []string{"--config.file=" + config, "--probe.interval=2s", "--probe.latency-interval=2s"}
	})
	m.await(t, 1, func(metrics harness.Metrics) error {
		return metrics.Is(1, "ib_problem", "problem=probe_slow", "device=")
	})
	for _, node := range []int{0, 2, 3} {
		if raised := m.exporters[node].Scrape(t).Raised("ib_problem"); len(raised) > 0 {
			t.Errorf("%s has %v", meshNode(node), raised)
		}
	}
}
