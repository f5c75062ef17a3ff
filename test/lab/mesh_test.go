//go:build lab

package lab

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// fourGuests is a mesh in which every guest has the same list and flags.
type fourGuests struct {
	guests    []*guest
	exporters []*harness.Process
}

func TestMesh(t *testing.T) {
	m := &fourGuests{guests: boot(t, 4)}
	// Shaped cables keep the emulated CPUs from setting the pace. Soft-RoCE
	// claims 100 Gb/s, so the config says what is to be expected of them.
	for _, g := range m.guests {
		g.setCable(soundCable)
	}
	m.start(t, "min_bandwidth_gbps: 0.005", 15*time.Second)
	m.await(t, nil, allMeasured)

	for _, test := range []struct {
		name    string
		guest   int
		cable   cable
		problem string
	}{
		{"a slow cable", 1, cable{megabits: 3}, "probe_slow"},
		{"RDMA black-holed", 2, cable{blackHole: true}, "probe_unreachable"},
	} {
		t.Run(test.name, func(t *testing.T) {
			faulty, began := m.guests[test.guest], time.Now()
			faulty.setCable(test.cable)
			m.await(t, faulty, func(g *guest, metrics harness.Metrics) error {
				if g != faulty {
					return metrics.Is(1, "ib_probe_path_bad", "peer="+faulty.name)
				}
				return metrics.Is(1, "ib_problem", "device=rxe0", "port=1", "problem="+test.problem)
			})
			blamed := time.Now()
			faulty.setCable(soundCable)
			m.await(t, faulty, allMeasured)
			t.Logf("blamed, with every path to it marked, after %.0f s; clear %.0f s after repair", blamed.Sub(began).Seconds(), time.Since(blamed).Seconds())
		})
	}
	t.Run("an exporter is starved of CPU", m.testStarving)
	t.Run("ib_write_bw runs between two guests", m.testYielding)
	t.Run("RDMA black-holed a third of the time", m.testLoss)
}

var soundCable = cable{megabits: 20}

// start gives every guest a new exporter, whose config has one rule for all ports.
func (m *fourGuests) start(t *testing.T, rule string, latencyInterval time.Duration) {
	m.exporters = nil
	for _, g := range m.guests {
		g.stop(t)
		g.run(t, "echo 'ports: [{"+rule+"}]' >/tmp/config.yml")
	}
	for _, g := range m.guests {
		m.exporters = append(m.exporters, g.start(t, "--config.file=/tmp/config.yml", "--probe.peer=10.77.0.[1-4]",
			"--probe.interval=12s", "--probe.latency-interval="+latencyInterval.String(), "--probe.duration=50ms",
			"--probe.busy-packets=200", "--web.disable-exporter-metrics"))
	}
}

// testLoss lasts for two outages at least. Its latency probes must come several to an outage, and so many would keep
// bandwidth probes from the emulated ports, so it has those off.
func (m *fourGuests) testLoss(t *testing.T) {
	const outage = 4 * engine.StallTimeout
	m.start(t, "probes: latency", outage/4)
	m.await(t, nil, func(_ *guest, metrics harness.Metrics) error {
		if runs := total(metrics.Select("ib_probe_runs_total", "kind=latency")); runs < 9 {
			return fmt.Errorf("%g latency probes so far", runs)
		}
		return nil
	})
	faulty, began := m.guests[3], time.Now()
	cycling, stop := context.WithCancel(t.Context())
	var cycle sync.WaitGroup
	cycle.Go(func() {
		for step := 0; cycling.Err() == nil; step++ {
			faulty.setCable(cable{megabits: soundCable.megabits, blackHole: step%3 == 0})
			mesh.SystemClock{}.Sleep(cycling, outage)
		}
	})
	defer cycle.Wait()
	defer stop()
	var blamedAfter time.Duration
	m.await(t, faulty, func(g *guest, metrics harness.Metrics) error {
		if g == faulty && blamedAfter == 0 && metrics.Is(1, "ib_problem", "problem=probe_unreachable") == nil {
			blamedAfter = time.Since(began)
		}
		if blamedAfter == 0 || time.Since(began) < 4*outage {
			return errors.New("the port has not been blamed, or the second outage is not over")
		}
		return nil
	})
	t.Logf("blamed after %.0f s", blamedAfter.Seconds())
}

// testStarving lets an exporter run for 30 ms in every 300, as a CPU limit would. That slows the probes that it starts.
// It lasts until about as many of those have been discarded as it takes to blame a port.
func (m *fourGuests) testStarving(t *testing.T) {
	const wanted = 5
	starved := m.guests[0]
	discards := func(metrics harness.Metrics) float64 {
		return total(metrics.Select("ib_probe_skips_total", "kind=bandwidth", "reason=starved"))
	}
	before := discards(m.exporters[0].Scrape(t))
	starved.run(t, "touch /tmp/starve; pid=$(pidof ib_exporter); (while [ -e /tmp/starve ]; do "+
		"kill -STOP $pid; usleep 270000; kill -CONT $pid; usleep 30000; done) >/dev/null 2>&1 &")
	t.Cleanup(func() { starved.run(t, "rm -f /tmp/starve") })
	m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
		if discarded := discards(metrics) - before; g == starved && discarded < wanted {
			return fmt.Errorf("%g results have been discarded", discarded)
		}
		return nil
	})
	starved.run(t, "rm /tmp/starve")
	m.await(t, nil, allMeasured)
}

func (m *fourGuests) testYielding(t *testing.T) {
	server, client := m.guests[0], m.guests[1]
	const job = "ib_write_bw -d rxe0 -x 1 -F -t 8 -D 600 -f 1"
	server.run(t, job+" >/dev/null 2>&1 & until netstat -ltn | grep -q :18515; do usleep 50000; done")
	client.run(t, job+" "+server.address+" >/dev/null 2>&1 &")
	inJob := func(g *guest) bool { return g == server || g == client }

	before := map[*guest]harness.Metrics{}
	m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
		if before[g] = metrics; inJob(g) {
			return metrics.Is(1, "ib_probe_port_busy")
		}
		return metrics.Is(0, "ib_probe_port_busy")
	})
	m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
		grown := func(name string, labels ...string) float64 {
			return total(metrics.Select(name, labels...)) - total(before[g].Select(name, labels...))
		}
		runs, skips := grown("ib_probe_runs_total", "kind=bandwidth"), grown("ib_probe_skips_total", "kind=bandwidth", "reason=busy")
		if inJob(g) && (runs > 0 || grown("ib_probe_port_last_success_timestamp_seconds", "kind=bandwidth") > 0) {
			t.Fatalf("%s took part in a bandwidth probe during its job", g.name)
		}
		if skips < 2 || !inJob(g) && runs == 0 || grown("ib_probe_runs_total", "kind=latency") == 0 {
			return fmt.Errorf("%g bandwidth probes and %g skips so far, or no latency probe", runs, skips)
		}
		return nil
	})
	for _, g := range []*guest{client, server} {
		g.run(t, "kill -9 $(pidof ib_write_bw) || true")
	}
	m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
		if successes(metrics, "kind=bandwidth") == successes(before[g], "kind=bandwidth") {
			return errors.New("no bandwidth probe since the job")
		}
		return nil
	})
}

// allMeasured wants three paths with results, none bad, and no problem.
func allMeasured(_ *guest, metrics harness.Metrics) error {
	if raised := append(metrics.Raised("ib_problem"), metrics.Raised("ib_probe_path_bad")...); len(raised) > 0 {
		return fmt.Errorf("raised: %v", raised)
	}
	if good := metrics.Raised("ib_probe_success"); len(good) != 6 {
		return fmt.Errorf("succeeding: %v", good)
	}
	return nil
}

// await waits until check passes for all guests at once. Meanwhile no guest but
// the faulty one may ever have a problem.
func (m *fourGuests) await(t *testing.T, faulty *guest, check func(*guest, harness.Metrics) error) {
	t.Helper()
	harness.Eventually(t, patience, func() (err error) {
		time.Sleep(2 * time.Second) // A scrape takes a guest's only CPU from its probes.
		for i, g := range m.guests {
			metrics := m.exporters[i].Scrape(t)
			if raised := metrics.Raised("ib_problem"); g != faulty && len(raised) > 0 {
				t.Fatalf("%s is sound, yet has %v", g.name, raised)
			}
			if failure := check(g, metrics); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", g.name, failure))
			}
		}
		return err
	})
}
