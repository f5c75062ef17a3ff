//go:build stack

package stack

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// scrapes holds what the exporter serves, by the name of the situation.
type scrapes map[string]harness.Metrics

// disklessHosts are fixtures whose rate files mislead, or that have ports which are no cables.
var disklessHosts = []string{"ethernet-rate-rounded", "bond-rate", "nvlink-bridge", "xdr-smi"}

func recordScrapes(t *testing.T) scrapes {
	t.Helper()
	scrape := func(sysfs, stateFile string, flags ...string) harness.Metrics {
		exporter := harness.StartExporter(t, exec.Command(harness.Binary(t), append(flags,
			"--path.sysfs="+sysfs, "--state.file="+stateFile, "--web.disable-exporter-metrics", "--no-collector.hw_counters")...))
		defer exporter.Stop(syscall.SIGTERM)
		return exporter.Scrape(t)
	}
	n := newNode(t, "node01", "qdr-node", "mlx4_0")
	all := scrapes{"healthy": scrape(n.sysfs, n.stateFile)}
	n.unplug(t)
	all["booting"] = scrape(n.sysfs, n.stateFile, "--health.boot-grace=100000h")
	all["going down"] = scrape(n.sysfs, n.stateFile)
	all["down"] = scrape(n.sysfs, n.stateFile, "--health.confirm=0s")
	all["booting while down"] = scrape(n.sysfs, n.stateFile, "--health.boot-grace=100000h")
	n.plug(t)
	all["repaired"] = scrape(n.sysfs, n.stateFile, "--health.confirm=0s")
	for _, name := range append(disklessHosts, "bond-first-member-down") {
		all[name] = scrape(harness.Unpack(t, "field/"+name), n.loseDisk(t).stateFile, "--health.confirm=0s")
	}
	return all
}

// TestDisklessHostsPageOnlyForTheirFaults plays five diskless twins of each kind, and then gives one a fault.
func TestDisklessHostsPageOnlyForTheirFaults(t *testing.T) {
	t.Parallel()
	s := recordScrapes(t)
	l := timeline{step: minutes(1), length: minutes(50), cases: map[string]timelineCase{}}
	add := func(name string, nodes []target, want ...firing) { l.cases[name] = timelineCase{nodes, want} }
	withTwins := func(host string, first target) []target {
		return append([]target{first}, slices.Repeat([]target{serving(s[host])}, 4)...)
	}
	for _, host := range disklessHosts {
		add(host, withTwins(host, serving(s[host]).from(3, nil).afresh(5, s[host])))
	}

	const ethernet, bond, planes = "ethernet-rate-rounded", "bond-rate", "xdr-smi"
	add("bond loses a member", withTwins(bond, serving(s[bond]).from(30, s["bond-first-member-down"])),
		firing{"IBBondDegraded", "", minutes(30), l.length})

	slower := with(t, s[ethernet], `ib_rate_bytes_per_second{device="rxe0",port="1"} 12.5e6`)
	add("slower than its twins from the start", withTwins(ethernet, serving(slower)),
		firing{"IBLinkSlowerThanTwins", "", minutes(15), l.length})

	// The exporter has never seen the link up, so it expects no rate.
	dead := with(t, s[ethernet], `ib_rate_bytes_per_second{device="rxe0",port="1"} 0`,
		`ib_settled_rate_bytes_per_second{device="rxe0",port="1",of="port"} 0`)
	dead = slices.DeleteFunc(dead, func(sample *model.Sample) bool {
		return strings.HasPrefix(string(sample.Metric[model.MetricNameLabel]), "ib_expected_rate_")
	})
	add("boots with a dead link", []target{serving(s[ethernet]).from(5, nil).afresh(12, dead)},
		firing{"IBLinkDown", "", minutes(13), l.length})

	cable := deviceWithRole(t, s[planes], "cable")
	add("boots without a card", []target{serving(s[planes]).afresh(10, without(t, s[planes], cable))},
		firing{"IBDeviceMissing", "", minutes(10), l.length})

	plane := deviceWithRole(t, s[planes], "internal")
	add("loses a device that is no cable", []target{serving(s[planes]).afresh(20, without(t, s[planes], plane))})
	add("errors and no link on a port that is no cable", []target{
		serving(s[planes]).changed(10, func(m *moment, at time.Duration) {
			m.scrape = with(t, m.scrape,
				fmt.Sprintf(`ib_symbol_error_total{device=%q,port="1"} %g`, plane, at.Seconds()*1000),
				fmt.Sprintf(`ib_rate_bytes_per_second{device=%q,port="2"} 0`, plane))
		}),
	})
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
	cabled := devicesWithCable(scrape)
	harness.Must(t, scrape.Is(float64(cabled), "ib_settled_devices", "of=all"))
	scrape = slices.DeleteFunc(slices.Clone(scrape), func(sample *model.Sample) bool { return sample.Metric["device"] == device })
	cabled = devicesWithCable(scrape)
	return with(t, scrape,
		fmt.Sprint(`ib_settled_devices{of="all"} `, cabled), fmt.Sprint(`ib_settled_devices{of="main"} `, cabled))
}

func devicesWithCable(scrape harness.Metrics) int {
	devices := map[model.LabelValue]bool{}
	for _, port := range scrape.Select("ib_port_role_info", "role=cable") {
		devices[port.Metric["device"]] = true
	}
	return len(devices)
}
