//go:build lab

package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const probeCommand = "ib_exporter probe --probe.token-file=/etc/token "

// TestHost runs the commands and the host's verdicts on a live device, with no config.
func TestHost(t *testing.T) {
	t.Parallel()
	guests := boot(t, 2)
	near, far := guests[0], guests[1]
	exporter := far.start(t)
	restart := func() {
		far.stop(t)
		far.start(t)
	}
	// probe returns what the command printed, which ends in its exit status unless that is 0.
	probe := func(command string) string {
		printed, _ := near.try(command)
		return printed
	}

	t.Run("a wrong token opens no device", func(t *testing.T) {
		near.run(t, "echo a-token-that-no-guest-has >/tmp/wrong")
		wantText(t, probe("ib_exporter probe --probe.token-file=/tmp/wrong "+far.address), "the token is wrong", "[exit 3]")
		wantText(t, probe("ib_exporter probe "+far.address), "the token is missing", "[exit 3]")
		wantText(t, far.run(t, "rdma resource show"), "mr 0 ctx 0")
	})

	t.Run("the probe command", func(t *testing.T) {
		// Soft-RoCE claims 100 Gb/s, and has no PCIe link to be seen, so it is held to 60% of half of that.
		wantText(t, probe(unprivileged(probeCommand+far.address)), "WARNING: guest1 to guest2 over RDMA", "30 Gb/s is expected", "[exit 1]")
		near.run(t, "echo 'ports: [{min_bandwidth_gbps: 0.0001}]' >/tmp/modest.yml")
		t.Log(near.run(t, unprivileged(probeCommand+"--config.file=/tmp/modest.yml "+far.address)))
		wantText(t, near.run(t, probeCommand+"--probe.transport=tcp --format=json "+far.address), `"device": "rxe0"`, `"peer_device": "rxe0"`)
		wantText(t, probe(probeCommand+"--probe.gid-index=9 "+far.address), "no GID at index 9", "[exit 3]")
		plug(t, far, cable{blackHole: true})
		wantText(t, probe(probeCommand+far.address), "CRITICAL", "unreachable", "[exit 2]")
	})

	t.Run("obstacles are named", func(t *testing.T) {
		limited := "ulimit -l 64; su exporter -c '%s'"
		wantText(t, probe(fmt.Sprintf(limited, probeCommand+far.address)), "memlock", "locked-memory limit", "[exit 3]")
		wantText(t, probe(fmt.Sprintf(limited, "ib_exporter check")), "locked-memory")
		for file, want := range map[string]string{
			"/etc/libibverbs.d/rxe.driver":          "provider",
			"/dev/infiniband/uverbs0":               "device node",
			"/lib/x86_64-linux-gnu/libibverbs.so.1": "verbs library",
		} {
			wantText(t, probe(fmt.Sprintf("mv %s /hidden; %s; mv /hidden %[1]s", file, probeCommand+far.address)), "no_verbs", want)
		}
		harness.Must(t, exporter.Scrape(t).Is(1, "ib_verbs_ready", "device=rxe0"))
	})

	t.Run("a snapshot replays to the same metrics", func(t *testing.T) {
		archive := filepath.Join(t.TempDir(), "guest.txtar")
		harness.Must(t, os.WriteFile(archive, []byte(far.run(t, "ib_exporter snapshot - 2>/dev/null")), 0o644))
		live := hostSeries(exporter.Scrape(t))
		if diff := cmp.Diff(live, hostSeries(harness.Start(t, "--path.sysfs="+archive).Scrape(t))); diff != "" || len(live) < 30 {
			t.Errorf("(-live +replayed):\n%s", diff)
		}
		t.Logf("compared %d series", len(live))
	})

	t.Run("a lower speed outlives a restart", func(t *testing.T) {
		wantProblems(t, exporter)
		far.run(t, "ethtool -s eth0 speed 25000 duplex full")
		wantProblems(t, exporter, "link_degraded")
		restart()
		wantProblems(t, exporter, "link_degraded")
		metrics := exporter.Scrape(t)
		harness.Must(t, errors.Join(metrics.Is(25e9/8, "ib_rate_bytes_per_second"), metrics.Is(100e9/8, "ib_expected_rate_bytes_per_second")))
		far.run(t, "ethtool -s eth0 speed 100000 duplex full")
		wantProblems(t, exporter)
	})

	t.Run("link down", func(t *testing.T) {
		far.run(t, "/sbin/ip link set eth0 down")
		wantProblems(t, exporter, "link_down")
		far.run(t, "/sbin/ip link set eth0 up; until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do :; done")
		wantProblems(t, exporter)
	})

	measure := func() error {
		_, err := near.try(unprivileged(probeCommand + "--config.file=/tmp/modest.yml " + far.address))
		return err
	}
	t.Run("a device is removed and added again", func(t *testing.T) {
		harness.Eventually(t, patience, measure)
		far.run(t, "rdma link delete rxe0; while [ -e /sys/class/infiniband/rxe0 ]; do usleep 50000; done")
		wantProblems(t, exporter, "device_missing")
		far.run(t, "rdma link add rxe0 type rxe netdev eth0")
		wantProblems(t, exporter)
		harness.Eventually(t, patience, measure)
	})

	t.Run("the driver is unloaded and loaded again", func(t *testing.T) {
		harness.Eventually(t, patience, measure)
		process := far.run(t, "pidof ib_exporter")
		far.run(t, unloadDriver)
		wantProblems(t, exporter, "device_missing")
		far.run(t, loadDriver)
		wantProblems(t, exporter)
		harness.Eventually(t, patience, measure)
		wantText(t, far.run(t, "pidof ib_exporter"), strings.TrimSpace(process))
	})
}

// unloadDriver fails if a process has a device open.
const (
	unloadDriver = "rdma link delete rxe0 && rmmod rdma_rxe && rmmod ib_uverbs && rmmod ib_core"
	loadDriver   = "insmod /modules/*-ib_core.ko* && insmod /modules/*-ib_uverbs.ko* && insmod /modules/*-rdma_rxe.ko* && " +
		"rdma link add rxe0 type rxe netdev eth0"
)

// wantText ignores where lines are wrapped.
func wantText(t *testing.T, printed string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(printed), " "), want) {
			t.Errorf("no %q in:\n%s", want, printed)
		}
	}
}

// wantProblems looks at the very next scrape.
func wantProblems(t *testing.T, exporter *harness.Process, want ...string) {
	t.Helper()
	var got []string
	for _, sample := range exporter.Scrape(t).Raised("ib_problem") {
		got = append(got, string(sample.Metric["problem"]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

// hostSeries leaves out what describes the process, how long it has watched and its probes, rather than the host.
func hostSeries(metrics harness.Metrics) map[string]float64 {
	ofProcess := regexp.MustCompile(`^ib_(scrape|config|history_age|settled)_|problem="probe_`)
	series := map[string]float64{}
	for _, sample := range metrics {
		name := sample.Metric.String()
		if strings.HasPrefix(name, "ib_") && !ofProcess.MatchString(name) {
			series[name] = float64(sample.Value)
		}
	}
	return series
}
