//go:build stack

package stack

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestPagesHoldThroughMonitoringTrouble(t *testing.T) {
	t.Parallel()
	s := recordScrapes(t)
	l := timeline{step: scrapeInterval, length: minutes(45), cases: map[string]timelineCase{}}
	l.addDeadLinks(t, s)
	l.addRestarts(t, s)
	l.addOutages(t, s)
	l.addWarnings(t, s)
	l.addSweeps(t, s)
	l.run(t)
}

// failingEveryFourth fails the scrapes whose number leaves this remainder.
func (n target) failingEveryFourth(remainder int) target {
	return n.changed(0, func(m *moment, at time.Duration) {
		if int(at/scrapeInterval)%4 == remainder {
			m.scrape = nil
		}
	})
}

// inPods replaces the target's pod at a minute, which takes a minute.
func (n target) inPods(minute float64) target {
	return n.changed(0, func(m *moment, at time.Duration) {
		pod := model.LabelValue(fmt.Sprint(at >= minutes(minute)))
		m.labels = model.LabelSet{"rack": "r1", "namespace": "monitoring", "pod": pod, "controller_revision_hash": pod, "pod_template_generation": pod}
		m.gone = at >= minutes(minute) && at < minutes(minute+1)
	})
}

const keptLabels = `rack="r1", namespace="monitoring", pod="", job=""`

// Each link dies in minute 4, so it should page in minute 6.
func (l timeline) addDeadLinks(t *testing.T, s scrapes) {
	dying := serving(s["healthy"]).from(4, s["down"])
	add := func(name string, n target, want ...firing) { l.cases[name] = timelineCase{[]target{n}, want} }
	page := func(from, to float64) firing { return firing{"IBLinkDown", "", minutes(from), minutes(to)} }
	for remainder, delay := range []float64{0.5, 0, 0, 0} { // The first of these misses its death.
		add(fmt.Sprint("every fourth scrape fails, phase ", remainder), dying.from(30.5, s["healthy"]).failingEveryFourth(remainder),
			page(6+delay, map[bool]float64{true: 30.5, false: 30}[remainder == 1]))
	}
	add("the scrape fails on which it would page", dying.from(6, nil).from(6.5, s["down"]), page(8.5, 45))
	add("its pod is replaced", dying.from(30, s["healthy"]).inPods(10), firing{"IBLinkDown", keptLabels, minutes(6), minutes(29.5)})
	add("its pod is replaced while it is pending", dying.inPods(4.5), page(6, 45))
	add("its node is off for a while, and boots with it", dying.from(8, nil).from(28, s["booting"]).from(33, s["down"]),
		page(6, 45), firing{"IBExporterDown", "", minutes(18), minutes(27.5)})
	add("it is repaired while its node is off", dying.from(8, nil).from(12, s["booting"]).from(17, s["healthy"]), page(6, 16.5))
	add("its node is taken out of service", dying.changed(10, func(m *moment, _ time.Duration) { m.gone = true }), page(6, 19.5))
	add("it goes down with its node", dying.from(6, nil).from(12, s["booting"]).from(16, s["healthy"]))
	add("it is up again between failed scrapes", dying.from(4.5, nil).from(5, s["healthy"]).from(5.5, s["down"]).from(6.5, nil).from(12, s["healthy"]))
	for name, since := range map[string]float64{"behind": -86400, "ahead": 86400} {
		add("its node's clock is "+name, serving(s["healthy"]).from(4, with(t, s["down"],
			fmt.Sprint(`ib_problem_since_timestamp_seconds{device="mlx4_0",port="1",problem="link_down"} `, since))), page(6, 45))
	}
}

// addRestarts has the problems that an exporter does not know of again at once.
func (l timeline) addRestarts(t *testing.T, s scrapes) {
	add := func(name string, n target, want ...firing) { l.cases[name] = timelineCase{[]target{n}, want} }
	const unreachable = `ib_problem{device="mlx4_0",port="1",problem="probe_unreachable",severity="critical"} `
	blamed, restarted := with(t, s["healthy"], unreachable+"1"), with(t, s["healthy"], "ib_config_last_reload_success_timestamp_seconds 1")
	add("a blamed port whose exporter restarts", serving(blamed).from(15, nil).from(16, restarted).from(20, with(t, restarted, unreachable+"1")),
		firing{"IBPortUnreachable", "", minutes(3), l.length})
	add("a blamed port that is cleared between failed scrapes", serving(blamed).from(20, with(t, s["healthy"], unreachable+"0")).failingEveryFourth(2),
		firing{"IBPortUnreachable", "", minutes(3), minutes(19.5)})

	stuck := slices.DeleteFunc(slices.Clone(s["down"]), func(sample *model.Sample) bool { return sample.Metric["port"] != "" })
	stuck = with(t, stuck, `ib_problem{device="mlx4_0",port="",problem="device_unresponsive",severity="critical"} 1`)
	add("a dead link whose device is stuck for a while", serving(s["down"]).from(10, stuck).from(30, s["down"]),
		firing{"IBLinkDown", "", minutes(2), l.length}, firing{"IBDeviceUnresponsive", "", minutes(12), minutes(29.5)})

	diskless := with(t, s["healthy"], "ib_history_persistent 0")
	slower := with(t, diskless, `ib_rate_bytes_per_second{device="mlx4_0",port="1"} 1e9`, `ib_expected_rate_bytes_per_second{device="mlx4_0",port="1"} 1e9`)
	add("a diskless node that boots slower, and is then off", serving(diskless).from(4, slower).from(10, nil).from(25, slower),
		firing{"IBLinkDegraded", "", minutes(6.5), l.length}, firing{"IBExporterDown", "", minutes(20), minutes(24.5)})
}

func (l timeline) addOutages(t *testing.T, s scrapes) {
	on := func(leaf string) target {
		cable := fmt.Sprintf(`ib_neighbor_info{device="mlx4_0",port="1",neighbor=%q,neighbor_guid="guid of %[1]s",neighbor_port="1"} 1`, leaf)
		return serving(with(t, s["healthy"], cable)).from(4, with(t, s["down"], cable))
	}
	links := func(count int, labels string) (want []firing) {
		for i := range count {
			want = append(want, firing{"IBLinkDown", fmt.Sprintf(`node="n%d", %s`, i+1, labels), minutes(6), l.length})
		}
		return want
	}
	outage := func(leaf string) firing {
		return firing{"IBManyLinksDown", fmt.Sprintf("switch=%q", leaf), minutes(6), l.length}
	}
	for _, cluster := range []string{"two dead links in one cluster", "and two in another"} {
		l.cases[cluster] = timelineCase{[]target{on("leaf"), on("leaf")}, links(2, `outage=""`)}
	}
	l.cases["a dead switch whose hosts are hard to scrape"] = timelineCase{
		[]target{on("leaf").failingEveryFourth(1), on("leaf").failingEveryFourth(2), on("leaf").failingEveryFourth(3), on("leaf").inPods(20)},
		append(links(4, `outage="240", switch="leaf"`), outage("leaf")),
	}
	const heard = `ib_port_switch_info{device="mlx4_0",port="1",switch="tor",switch_id="02:00:00:00:00:01",source="lldp"} 1`
	l.cases["a dead switch that only LLDP names"] = timelineCase{
		slices.Repeat([]target{serving(with(t, s["healthy"], heard)).from(4, with(t, s["down"], heard))}, 4), append(links(4, `switch="tor"`), outage("tor")),
	}
	l.cases["two dead switches"] = timelineCase{
		append(slices.Repeat([]target{on("a")}, 4), slices.Repeat([]target{on("b")}, 4)...), append(links(8, `outage="240"`), outage("a"), outage("b")),
	}
}

// addWarnings has those that are no problem of the exporter's. Their causes are there from the start.
func (l timeline) addWarnings(t *testing.T, s scrapes) {
	const port = `device="mlx4_0",port="1"`
	troubled := func(at time.Duration) moment {
		return moment{scrape: with(t, s["healthy"], "ib_config_last_reload_successful 0", `ib_probe_discovery_success{source="dns"} 0`,
			"ib_fabric_sweep_success 0", `ib_saturated{`+port+`,counter="link_downed"} 1`,
			fmt.Sprintf("ib_symbol_error_total{%s} %g", port, at.Seconds()),
			fmt.Sprintf("ib_port_discards_transmitted_total{%s} %g", port, 10*at.Seconds()))}
	}
	twin := serving(with(t, s["healthy"], "ib_rate_bytes_per_second{"+port+"} 7e9"))
	var want []firing
	for alert, from := range map[string]float64{
		"IBConfigReloadFailed": 5, "IBFabricSweepStale": 10, "IBCounterSaturated": 15, "IBLinkSlowerThanTwins": 15,
		"IBSymbolErrors": 15.5, "IBDiscards": 15.5, "IBPeerListStale": 30,
	} {
		want = append(want, firing{alert, keptLabels, minutes(from), l.length})
	}
	l.cases["warnings"] = timelineCase{[]target{target(troubled).failingEveryFourth(3).inPods(35), twin.failingEveryFourth(2)}, want}
}

// sweep is what a sweeper serves for cables from a leaf to spines, given as the spines' GUIDs. problem may be empty.
func sweep(t *testing.T, s scrapes, problem string, spines ...string) harness.Metrics {
	lines := []string{"ib_fabric_sweep_age_seconds 30", "ib_fabric_sweep_interval_seconds 60"}
	for i, spine := range spines {
		for _, ends := range [][2]string{{"0x9", spine}, {spine, "0x9"}} {
			end := fmt.Sprintf(`guid=%q,port="%d",name="switch %[1]s",neighbor="switch %[3]s",neighbor_guid=%[3]q,cable="%s:%[2]d"`, ends[0], i, ends[1], spine)
			if lines = append(lines, "ib_fabric_link_info{"+end+"} 1"); problem != "" {
				lines = append(lines, fmt.Sprintf(`ib_fabric_problem{%s,problem=%q,severity="critical"} 1`, end, problem))
			}
		}
	}
	// Each spine has another link, which is up.
	return with(t, s["healthy"], append(lines, `ib_fabric_rate_bytes_per_second{guid="0x1",port="99"} 5e10`, `ib_fabric_rate_bytes_per_second{guid="0x2",port="99"} 5e10`)...)
}

func (l timeline) addSweeps(t *testing.T, s scrapes) {
	add := func(name string, n target, want ...firing) { l.cases[name] = timelineCase{[]target{n}, want} }
	good, slow := sweep(t, s, "", "0x1"), sweep(t, s, "link_degraded", "0x1")
	page := firing{"IBFabricLinkDegraded", `cable="0x1:0"`, minutes(6), minutes(39.5)}
	add("a slow cable whose sweeper is hard to scrape", serving(good).from(4, slow).from(40, good).failingEveryFourth(3).inPods(20), page)
	add("a slow cable whose sweeper is off, then starts afresh", serving(good).from(4, slow).from(8, nil).from(16, s["healthy"]).from(17, slow).from(40, good), page)
	add("a cable that is slow as its sweeper stops", serving(good).from(4, slow).from(5, nil).from(12, good))

	managers := func(masters int) harness.Metrics {
		return with(t, good, fmt.Sprint(`ib_fabric_master_subnet_managers{subnet="0x1"} `, masters))
	}
	add("no master, and a sweeper that is hard to scrape", serving(managers(1)).from(4, managers(0)).from(10, nil).from(18, managers(0)).failingEveryFourth(3),
		firing{"IBFabricNoMaster", "", minutes(7), l.length})

	// Each spine loses four cables too, but has live ones left.
	uplinks := []string{"0x1", "0x1", "0x1", "0x1", "0x2", "0x2", "0x2", "0x2"}
	add("a dead leaf with parallel uplinks", serving(sweep(t, s, "", uplinks...)).from(4, sweep(t, s, "link_down", uplinks...)).failingEveryFourth(2),
		firing{"IBManyLinksDown", `switch="switch 0x9"`, minutes(6.5), l.length})
}
