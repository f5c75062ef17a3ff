//go:build lab

package lab

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const (
	bytesPerMegabit = 1e6 / 8
	// payloadShare is what a cable's rate leaves after the Ethernet, IP, UDP and RoCE headers of full packets.
	payloadShare = 4096.0 / (4096 + 58)
)

// TestProbes has unprivileged exporters measure the path between them, and reads the
// results from /metrics. Only the intervals differ from the defaults.
func TestProbes(t *testing.T) {
	guests := boot(t, 2)
	near, far := guests[0], guests[1]
	// probeFar has only the near guest call, at the pace that a test needs.
	probeFar := func(t *testing.T, interval, latencyInterval string) *harness.Process {
		far.start(t)
		return near.start(t, "--probe.peer="+far.address, "--probe.interval="+interval, "--probe.latency-interval="+latencyInterval)
	}

	t.Run("each measures the other and not itself", func(t *testing.T) {
		flags := []string{"--probe.peer=10.77.0.[1-2]", "--probe.interval=5s", "--probe.latency-interval=1s"}
		exporters := []*harness.Process{near.start(t, flags...), far.start(t, flags...)}
		for i, other := range []*guest{far, near} {
			awaitSuccess(t, exporters[i], 1)
			metrics := exporters[i].Scrape(t)
			path := []string{"device=rxe0", "port=1", "transport=rdma", "peer=" + other.name, "peer_device=rxe0", "peer_port=1"}
			if all := metrics.Select("ib_probe_success"); len(all) != 2 || len(metrics.Select("ib_probe_success", path...)) != 2 {
				t.Errorf("the paths are %v", all)
			}
		}
	})

	// On a loaded machine the guests cannot fill 40 Mb/s, so there a result may only not be too high.
	for megabits, least := range map[float64]float64{10: 0.97, 40: 0} {
		t.Run(fmt.Sprintf("a cable of %g megabits", megabits), func(t *testing.T) {
			plug(t, far, cable{megabits: megabits})
			exporter := probeFar(t, "1s", "1h")
			for op, rates := range results(t, exporter, "bandwidth", "ib_probe_bandwidth_bytes_per_second") {
				payload := megabits * bytesPerMegabit * payloadShare
				t.Logf("%s: median %.1f%%, best %.1f%% of the payload rate", op, 100*median(rates)/payload, 100*slices.Max(rates)/payload)
				wantBetween(t, op+", the best share of the payload rate", slices.Max(rates)/payload, least, math.Inf(1))
				wantBetween(t, op+", the median share", median(rates)/payload, 0, 1.02)
			}
		})
	}

	t.Run("read latency is twice write latency", func(t *testing.T) {
		plug(t, far, cable{delay: 50 * time.Millisecond})
		latencies := results(t, probeFar(t, "1h", "1s"), "latency", "ib_probe_latency_median_seconds")
		write, read := slices.Min(latencies["write"]), slices.Min(latencies["read"])
		t.Logf("write %.2f ms, read %.2f ms", write*1e3, read*1e3)
		wantBetween(t, "write latency, with the guests' own time", write, 0.050, 0.075)
		wantBetween(t, "read latency", read, 0.100, 0.150)
	})

	t.Run("a trial measures one queue pair and four", func(t *testing.T) {
		far.start(t)
		printed := near.run(t, "ib_exporter trial --probe.token-file=/etc/token /tmp/trial.txtar "+far.address)
		t.Log(printed)
		if !regexp.MustCompile(`rxe0:1 +1 +[\d.]+ +[\d.]+ .*\n *rxe0:1 +4 +[\d.]+ +[\d.]+ `).MatchString(printed) {
			t.Error("it lacks a bandwidth")
		}
		saved := near.run(t, "cat /tmp/trial.txtar")
		for _, private := range []string{near.address, far.address} {
			if strings.Contains(saved, private) {
				t.Errorf("the archive holds %s", private)
			}
		}
	})

	t.Run("RDMA is black-holed", func(t *testing.T) {
		exporter := probeFar(t, "4s", "1s")
		awaitSuccess(t, exporter, 1)
		plug(t, far, cable{blackHole: true})
		awaitFailure(t, exporter, "unreachable")
		far.setCable(cable{})
		awaitSuccess(t, exporter, 1)
	})

	t.Run("the peer is killed in mid-probe", func(t *testing.T) {
		exporter := probeFar(t, "4s", "1s")
		awaitSuccess(t, exporter, 1)
		// The delay makes sessions long enough to be caught.
		plug(t, far, cable{delay: 30 * time.Millisecond})
		far.run(t, "pid=$(pidof ib_exporter); until rdma resource show qp | grep -q 'RC state RTS'; do :; done; kill -9 $pid")
		far.setCable(cable{})
		awaitFailure(t, exporter, "peer_down")
		awaitNoResources(t, near)
		far.start(t)
		awaitSuccess(t, exporter, 1)
	})

	t.Run("200 probes leave nothing behind", func(t *testing.T) { testNoLeaks(t, near, far) })
}

func testNoLeaks(t *testing.T, near, far *guest) {
	near.run(t, "echo "+far.address+" >/tmp/peers")
	responder := far.start(t)
	caller := near.start(t, "--probe.peer-file=/tmp/peers", "--probe.interval=1s", "--probe.latency-interval=100ms", "--probe.duration=10ms")
	// usage is the least that is seen, since a probe or a scrape may be under way.
	usage := func() (least [4]float64) {
		for round := range 5 {
			for i, exporter := range []*harness.Process{caller, responder} {
				metrics := exporter.Scrape(t)
				for j, name := range []string{"process_open_fds", "go_goroutines"} {
					if value := total(metrics.Select(name)); round == 0 || value < least[2*i+j] {
						least[2*i+j] = value
					}
				}
			}
		}
		return least
	}
	awaitSuccess(t, caller, 1)
	before, start := usage(), successes(caller.Scrape(t))
	harness.Eventually(t, patience, func() error {
		time.Sleep(time.Second) // scrapes are costly under emulation
		if done := successes(caller.Scrape(t)) - start; done < 200 {
			return fmt.Errorf("%g probes so far", done)
		}
		return nil
	})
	near.run(t, "echo "+near.address+" >/tmp/peers")
	awaitNoResources(t, near)
	awaitNoResources(t, far)
	harness.Eventually(t, patience, func() error {
		after := usage()
		t.Logf("descriptors and goroutines of the caller and the responder: %v before, %v after", before, after)
		for i := range after {
			if after[i] == 0 || after[i] > before[i] {
				return fmt.Errorf("%v became %v", before, after)
			}
		}
		return nil
	})
}

// plug changes a cable until the end of the test.
func plug(t testing.TB, g *guest, c cable) {
	g.setCable(c)
	t.Cleanup(func() { g.setCable(cable{}) })
}

func total(series harness.Metrics) (sum float64) {
	for _, sample := range series {
		sum += float64(sample.Value)
	}
	return sum
}

func successes(metrics harness.Metrics, labels ...string) float64 {
	return total(metrics.Select("ib_probe_runs_total", labels...)) - total(metrics.Select("ib_probe_failures_total", labels...))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func wantBetween(t *testing.T, what string, got, least, most float64) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: %g is not from %g to %g", what, got, least, most)
	}
}

// runs is how many results a test takes, whatever they are. It judges the best
// of them: a loaded machine makes a result worse, and a bias moves them all.
const runs = 9

// results are the next ones, by operation.
func results(t *testing.T, exporter *harness.Process, kind, name string) map[string][]float64 {
	t.Helper()
	values, seen := map[string][]float64{}, 0.0
	harness.Eventually(t, patience, func() error {
		time.Sleep(time.Second) // a scrape takes the guest's only CPU from the probe
		metrics := exporter.Scrape(t)
		if count := successes(metrics, "kind="+kind); count > seen {
			seen = count
			for _, op := range []string{"write", "read"} {
				values[op] = append(values[op], total(metrics.Select(name, "op="+op)))
			}
		}
		if len(values["write"]) < runs {
			return fmt.Errorf("%d results so far", len(values["write"]))
		}
		return nil
	})
	return values
}

// awaitSuccess waits until both kinds have that success, with values if it is 1 and none if it is 0.
func awaitSuccess(t testing.TB, exporter *harness.Process, want float64) {
	t.Helper()
	harness.Eventually(t, patience, func() error {
		metrics := exporter.Scrape(t)
		for _, name := range []string{"ib_probe_bandwidth_bytes_per_second", "ib_probe_latency_median_seconds", "ib_probe_latency_p99_seconds"} {
			if series := metrics.Select(name); len(series) != 2*int(want) {
				return fmt.Errorf("%s has the series %v", name, series)
			}
		}
		return errors.Join(metrics.Is(want, "ib_probe_success", "kind=bandwidth"), metrics.Is(want, "ib_probe_success", "kind=latency"))
	})
}

func awaitFailure(t *testing.T, exporter *harness.Process, reason string) {
	t.Helper()
	awaitSuccess(t, exporter, 0)
	if metrics := exporter.Scrape(t); len(metrics.Raised("ib_probe_failures_total", "reason="+reason)) == 0 {
		t.Errorf("no failure has the reason %s: %v", reason, metrics.Raised("ib_probe_failures_total"))
	}
}

// awaitNoResources waits until the kernel lists only its own management queue pair, and no open device.
func awaitNoResources(t *testing.T, g *guest) {
	t.Helper()
	harness.Eventually(t, patience, func() error {
		if held := g.run(t, "rdma resource show"); !strings.Contains(held, "pd 1 cq 1 qp 1 cm_id 0 mr 0 ctx 0") {
			return fmt.Errorf("%s holds %s", g.name, held)
		}
		return nil
	})
}
