//go:build lab

package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// unpackLLDPD does not install the package, which would start it on this machine's own interfaces.
func unpackLLDPD(t *testing.T) string {
	dir := t.TempDir()
	output(t, dir, harness.Tool(t, "apt-get", "apt"), "download", "lldpd")
	output(t, dir, "sh", "-c", "dpkg -x lldpd_*.deb .")
	lldpd := filepath.Join(dir, "usr/sbin/lldpd")
	if needs := output(t, dir, "ldd", lldpd); strings.Contains(needs, "not found") {
		t.Fatalf("apt-get install libsnmp40 libevent-2.1-7 libbsd0 libxml2, for lldpd:\n%s", needs)
	}
	return lldpd
}

// TestTwoLeaves has two exporters on each leaf, and a guest that speaks for the leaf with a real lldpd.
func TestTwoLeaves(t *testing.T) {
	all := bootImage(t, 6, image(t, kernel(t), unpackLLDPD(t)))
	m, speakers := &fourGuests{guests: all[:4]}, all[4:]
	leafOf := func(g *guest) string { return []string{"leaf-b", "leaf-a"}[g.port.number%2] }
	var ports []*switchPort
	for _, g := range all {
		ports = append(ports, g.port)
	}
	var uplinks [2]atomic.Pointer[cable]
	for i := range uplinks {
		uplinks[i].Store(&cable{})
		formLeaf([]*switchPort{ports[i], ports[i+2], ports[i+4]}, ports, &uplinks[i], t.Context().Done())
	}
	for _, g := range m.guests {
		g.setCable(soundCable)
		g.root = true // For CAP_NET_RAW.
		g.run(t, "echo 'ports: [{min_bandwidth_gbps: 0.005}]' >/tmp/config.yml")
		m.exporters = append(m.exporters, g.start(t, "--config.file=/tmp/config.yml", "--probe.peer=10.77.0.[1-4]", "--collector.lldp",
			"--probe.interval=15s", "--probe.latency-interval=8s", "--probe.duration=50ms", "--probe.busy-packets=200", "--web.disable-exporter-metrics"))
	}
	for _, g := range speakers {
		g.run(t, "hostname "+leafOf(g)+"; echo _lldpd:x:101:101::/:/bin/false >>/etc/passwd; echo _lldpd:x:101: >>/etc/group; mkdir -p /run/lldpd; "+
			"lldpd -d -L '' -I eth0 -C eth0 -u /tmp/lldpd >/tmp/log 2>&1 &")
	}
	m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
		return errors.Join(allMeasured(g, metrics), metrics.Is(1, "ib_probe_mates"), metrics.Is(1, "ib_port_switch_info", "switch="+leafOf(g), "source=lldp"))
	})

	t.Run("a shaped uplink is one alert, which names the leaf", func(t *testing.T) {
		uplinks[0].Store(&cable{megabits: 3})
		defer uplinks[0].Store(&cable{})
		scrapes := map[*guest]harness.Metrics{}
		m.await(t, nil, func(g *guest, metrics harness.Metrics) error {
			if scrapes[g] = metrics; len(metrics.Select("ib_probe_bad_path_info", "state=slow")) != 2 {
				return fmt.Errorf("the bad paths are %v", metrics.Select("ib_probe_bad_path_info"))
			}
			return nil
		})
		wantOnlyAlert(t, scrapes, `{alertname="IBSwitchPathsBad", switch="leaf-a"}`)
	})

	faulty := m.guests[1]
	t.Run("a port that is black-holed under ib_write_bw is blamed", func(t *testing.T) {
		const job = "ib_write_bw -d rxe0 -x 1 -F -t 2 -D 600 -f 1"
		speakers[1].run(t, job+" >/dev/null 2>&1 & until netstat -ltn | grep -q :18515; do usleep 50000; done")
		faulty.run(t, job+" "+speakers[1].address+" >/dev/null 2>&1 &")
		onFaulty := func(check func(harness.Metrics) error) {
			m.await(t, faulty, func(g *guest, metrics harness.Metrics) error {
				if g != faulty {
					return nil
				}
				return errors.Join(metrics.Is(1, "ib_probe_port_busy"), check(metrics))
			})
		}
		onFaulty(func(harness.Metrics) error { return nil })
		began := time.Now()
		faulty.setCable(cable{megabits: soundCable.megabits, blackHole: true, spared: speakers[1].port.number})
		onFaulty(func(metrics harness.Metrics) error { return metrics.Is(1, "ib_problem", "problem=probe_unreachable") })
		t.Logf("blamed after %.0f s, with the job still running", time.Since(began).Seconds())
		faulty.run(t, "kill -9 $(pidof ib_write_bw)")
	})

	t.Run("a dead link still says where it is cabled", func(t *testing.T) {
		faulty.run(t, "/sbin/ip link set eth0 down")
		harness.Eventually(t, patience, func() error {
			printed, _ := faulty.try("ib_exporter check --health.boot-grace=0")
			if !strings.Contains(strings.Join(strings.Fields(printed), " "), "cabled to leaf-b port eth0") {
				return fmt.Errorf("check says:\n%s", printed)
			}
			return m.exporters[1].Scrape(t).Is(1, "ib_neighbor_info", "neighbor=leaf-b", "neighbor_port=eth0")
		})
	})
}

// wantOnlyAlert holds the scrapes steady for half an hour under the shipped rules.
func wantOnlyAlert(t *testing.T, scrapes map[*guest]harness.Metrics, want string) {
	t.Helper()
	rules := filepath.Join(harness.Root(t), "alerts")
	test := fmt.Sprintf("rule_files: [%s/base.yml, %[1]s/incidents.yml, %[1]s/paths.yml]\ntests:\n- interval: 1m\n  input_series:\n", rules)
	for g, metrics := range scrapes {
		for _, sample := range metrics {
			labels := sample.Metric.Clone()
			labels["instance"] = model.LabelValue(g.name)
			growth := 0
			if labels[model.MetricNameLabel] == "ib_probe_path_end_bad_seconds" {
				growth = 60
			}
			test += fmt.Sprintf("  - {series: %q, values: '%s+%dx30'}\n", labels, sample.Value, growth)
		}
	}
	test += "  promql_expr_test:\n  - {eval_time: 30m, expr: 'count by (alertname, switch) (ALERTS)', exp_samples: [{labels: '" + want + "', value: 1}]}\n"
	dir := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(dir, "test.yml"), []byte(test), 0o600))
	output(t, dir, "sh", "-c", `"$0" test rules test.yml >&2`, harness.Tool(t, "promtool", "prometheus"))
}

// BenchmarkJobBesideBursts alternates ib_write_bw on a cable of 10 Mb/s with the bursts
// of both ends' exporters off and on. They meet during the job, so that it has their first burst.
func BenchmarkJobBesideBursts(b *testing.B) {
	guests := boot(b, 2)
	near, far := guests[0], guests[1]
	plug(b, far, cable{megabits: 10})
	for b.Loop() {
		figures := map[string][]float64{}
		for _, size := range []string{"0", "262144", "0", "262144"} {
			var exporters []*harness.Process
			for _, g := range guests {
				g.run(b, "mkdir -p /tmp/jobs; touch /tmp/jobs/1; : >/tmp/peers")
				exporters = append(exporters, g.start(b, "--probe.peer-file=/tmp/peers", "--probe.latency-interval=3s", "--probe.inhibit-dir=/tmp/jobs", "--probe.burst-size="+size))
			}
			near.run(b, "(sleep 1; echo "+far.address+" >/tmp/peers) >/dev/null 2>&1 &")
			megabits := perftest(b, near, far, "ib_write_bw -D 14 -f 1 -t 2")
			figures[size] = append(figures[size], megabits)
			b.Logf("burst size %s: %.2f Mb/s, with %g bursts", size, megabits, successes(exporters[0].Scrape(b), "kind=burst"))
			near.stop(b)
			far.stop(b)
		}
		b.ReportMetric(slices.Max(figures["0"]), "off-Mb/s")
		b.ReportMetric(slices.Max(figures["262144"]), "on-Mb/s")
	}
	b.ReportMetric(0, "ns/op")
}
