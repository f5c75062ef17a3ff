//go:build stack

package stack

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var releasedBinary = flag.String("released", "", "the 0.1.0 binary, from which to write testdata/0.1.0 anew")

// scrapes holds what one version of the exporter serves, by the name of the situation.
type scrapes map[string]harness.Metrics

// disklessHosts are fixtures on which 0.1.0 took wrong rates or wrong ports for cables.
var disklessHosts = []string{"ethernet-rate-rounded", "bond-rate", "nvlink-bridge", "xdr-smi"}

func scrapesOf(t *testing.T, binary string) scrapes {
	t.Helper()
	scrape := func(sysfs, stateFile string, flags ...string) harness.Metrics {
		exporter := harness.StartExporter(t, exec.Command(binary, append(flags,
			"--path.sysfs="+sysfs, "--state.file="+stateFile, "--web.disable-exporter-metrics", "--no-collector.hw_counters")...))
		defer exporter.Stop(syscall.SIGTERM)
		return exporter.Scrape(t)
	}
	n := newNode(t, "node01", "qdr-node", "mlx4_0")
	all := scrapes{"healthy": scrape(n.sysfs, n.stateFile)}
	n.unplug(t)
	all["booting"] = scrape(n.sysfs, n.stateFile, "--health.boot-grace=100000h")
	all["down"] = scrape(n.sysfs, n.stateFile)
	for _, name := range append(disklessHosts, "bond-first-member-down") {
		all[name] = scrape(harness.Unpack(t, "field/"+name), n.loseDisk(t).stateFile)
	}
	return all
}

func releasedScrapes(t *testing.T) scrapes {
	t.Helper()
	all := scrapes{}
	for _, path := range shipped(t, "test/stack/testdata/0.1.0/*.prom") {
		scrape, err := harness.ParseMetrics(readFile(t, path))
		harness.Must(t, err)
		all[strings.TrimSuffix(filepath.Base(path), ".prom")] = scrape
	}
	return all
}

func recordReleasedScrapes(t *testing.T) {
	for name, scrape := range scrapesOf(t, *releasedBinary) {
		var lines []string
		for _, sample := range scrape {
			if !strings.HasPrefix(string(sample.Metric[model.MetricNameLabel]), "ib_scrape_") {
				lines = append(lines, fmt.Sprintln(sample.Metric, sample.Value))
			}
		}
		slices.Sort(lines)
		harness.Must(t, os.WriteFile("testdata/0.1.0/"+name+".prom", []byte(strings.Join(lines, "")), 0o644))
	}
}

// TestUpgradePagesForNoHealthyLink takes five diskless twins of each kind from 0.1.0 to this
// version: first one, then all but one. The rules' memory holds the old rates throughout.
func TestUpgradePagesForNoHealthyLink(t *testing.T) {
	if *releasedBinary != "" {
		recordReleasedScrapes(t)
	}
	t.Parallel()
	released, current := releasedScrapes(t), scrapesOf(t, harness.Binary(t))
	l := timeline{step: minutes(1), length: minutes(50), cases: map[string]timelineCase{}}
	upgraded := func(host string, minute float64) target {
		return serving(released[host]).from(minute, nil).from(minute+2, current[host])
	}
	twins := func(host string, first target) []target {
		return []target{first, upgraded(host, 25), upgraded(host, 25), upgraded(host, 25), serving(released[host])}
	}
	for _, host := range disklessHosts {
		l.cases[host] = timelineCase{nodes: twins(host, upgraded(host, 3))}
	}

	// What is wrong afterwards still pages, and only as what it is.
	const ethernet, bond, planes = "ethernet-rate-rounded", "bond-rate", "xdr-smi"
	l.cases["bond loses a member"] = timelineCase{
		twins(bond, upgraded(bond, 3).from(30, current["bond-first-member-down"])), []firing{{"IBBondDegraded", "", minutes(34), l.length}},
	}
	slower := with(t, current[ethernet], `ib_rate_bytes_per_second{device="rxe0",port="1"} 12.5e6`)
	l.cases["slower than its upgraded twins"] = timelineCase{
		twins(ethernet, serving(released[ethernet]).from(3, slower)), []firing{{"IBLinkSlowerThanTwins", "", minutes(42), l.length}},
	}
	l.cases["boots with a dead link"] = timelineCase{
		[]target{serving(released[ethernet]).from(10, with(t, current[ethernet], `ib_rate_bytes_per_second{device="rxe0",port="1"} 0`))},
		[]firing{{"IBLinkDown", "", minutes(13), l.length}},
	}
	cable, plane := deviceWithRole(t, current[planes], "cable"), deviceWithRole(t, current[planes], "internal")
	l.cases["boots without a card"] = timelineCase{
		[]target{serving(released[planes]).from(10, without(t, current[planes], cable))}, []firing{{"IBDeviceMissing", "", minutes(13), l.length}},
	}
	l.cases["loses a device that is no cable"] = timelineCase{nodes: []target{upgraded(planes, 3).from(20, without(t, current[planes], plane))}}
	l.cases["errors and no link on a port that is no cable"] = timelineCase{nodes: []target{
		upgraded(planes, 3).changed(10, func(m *moment, at time.Duration) {
			m.scrape = with(t, m.scrape, fmt.Sprintf(`ib_symbol_error_total{device=%q,port="1"} %g`, plane, at.Seconds()*1000),
				fmt.Sprintf(`ib_rate_bytes_per_second{device=%q,port="2"} 0`, plane))
		}),
	}}
	l.run(t)
}

func deviceWithRole(t *testing.T, scrape harness.Metrics, role string) model.LabelValue {
	t.Helper()
	ports := scrape.Select("ib_port_role_info", "role="+role)
	if len(ports) == 0 {
		t.Fatalf("no port is a %s", role)
	}
	return ports[0].Metric["device"]
}

func without(t *testing.T, scrape harness.Metrics, device model.LabelValue) harness.Metrics {
	t.Helper()
	devices, err := scrape.Value("ib_devices")
	harness.Must(t, err)
	scrape = slices.DeleteFunc(slices.Clone(scrape), func(sample *model.Sample) bool { return sample.Metric["device"] == device })
	return with(t, scrape, fmt.Sprint("ib_devices ", devices-1))
}
