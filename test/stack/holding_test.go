//go:build stack

package stack

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

func TestPagesHoldThroughMonitoringTrouble(t *testing.T) {
	t.Parallel()
	s := recordScrapes(t)
	l := timeline{step: scrapeInterval, length: minutes(45), cases: map[string]timelineCase{}}
	l.addDeadLinks(t, s)
	l.addDiskless(t, s)
	l.addOutages(t, s)
	l.addWarnings(t, s)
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

// dying is a link that dies in minute 4, so that its incident opens in minute 6. The lines are added to each scrape.
func dying(t *testing.T, s scrapes, lines ...string) target {
	return serving(with(t, s["healthy"], lines...)).
		from(4, with(t, s["going down"], lines...)).
		from(6, with(t, s["down"], lines...))
}

func (l timeline) addDeadLinks(t *testing.T, s scrapes) {
	dead := dying(t, s)
	add := func(name string, n target, want ...firing) { l.cases[name] = timelineCase{[]target{n}, want} }
	page := func(from, to float64) firing { return firing{"IBLinkDown", "", minutes(from), minutes(to)} }
	for remainder, want := range []firing{page(7, 30), page(6.5, 30.5), page(6.5, 30), page(6.5, 30)} {
		add(fmt.Sprint("every fourth scrape fails, phase ", remainder),
			dead.from(30.5, s["repaired"]).failingEveryFourth(remainder), want)
	}
	add("its pod is replaced", dead.from(30, s["repaired"]).inPods(10),
		firing{"IBLinkDown", keptLabels, minutes(6.5), minutes(29.5)})
	add("its pod is replaced before it pages", dead.inPods(4.5), page(6.5, 45))
	add("its node is off for a while, and boots with it",
		dead.from(8, nil).from(28, s["booting while down"]).from(33, s["down"]),
		page(6.5, 45), firing{"IBExporterDown", "", minutes(18), minutes(27.5)})
	add("it is repaired while its node is off",
		dead.from(8, nil).from(12, s["booting while down"]).from(17, s["repaired"]), page(6.5, 16.5))
	add("its node is taken out of service",
		dead.changed(10, func(m *moment, _ time.Duration) { m.gone = true }), page(6.5, 19.5))
	add("it goes down with its node", dead.from(6, nil).from(12, s["booting"]).from(16, s["healthy"]))
}

func (l timeline) addDiskless(t *testing.T, s scrapes) {
	// The scrapes are of exporters that have just started. These call a rate settled two minutes later.
	const settled = `ib_settled_rate_bytes_per_second{device="mlx4_0",port="1",of="port"} `
	atFullRate := with(t, s["healthy"], settled+"5e9")
	booted := with(t, s["healthy"], `ib_rate_bytes_per_second{device="mlx4_0",port="1"} 1e9`)
	slower := with(t, booted, settled+"1e9")
	l.cases["a diskless node that boots slower, and is then off"] = timelineCase{
		[]target{serving(atFullRate).afresh(4, booted).from(6, slower).from(10, nil).afresh(25, booted).from(27, slower)},
		[]firing{{"IBLinkDegraded", "", minutes(6), l.length}, {"IBExporterDown", "", minutes(20), minutes(24.5)}},
	}
}

func (l timeline) addOutages(t *testing.T, s scrapes) {
	on := func(leaf string) target {
		return dying(t, s, fmt.Sprintf(
			`ib_neighbor_info{device="mlx4_0",port="1",neighbor=%q,neighbor_guid="guid of %[1]s",neighbor_port="1"} 1`, leaf))
	}
	page := func(alert, labels string) firing { return firing{alert, labels, minutes(6.5), l.length} }
	for _, cluster := range []string{"two dead links in one cluster", "and two in another"} {
		l.cases[cluster] = timelineCase{
			[]target{on("leaf"), on("leaf")},
			[]firing{page("IBLinkDown", `node="n1", switch="leaf"`), page("IBLinkDown", `node="n2", switch="leaf"`)},
		}
	}
	l.cases["a dead switch whose hosts are hard to scrape"] = timelineCase{
		[]target{
			on("leaf").failingEveryFourth(1), on("leaf").failingEveryFourth(2), on("leaf").failingEveryFourth(3),
			on("leaf").inPods(20),
		},
		[]firing{page("IBManyLinksDown", `switch="leaf"`)},
	}
	l.cases["two dead switches"] = timelineCase{
		append(slices.Repeat([]target{on("a")}, 4), slices.Repeat([]target{on("b")}, 4)...),
		[]firing{page("IBManyLinksDown", `switch="a"`), page("IBManyLinksDown", `switch="b"`)},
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
