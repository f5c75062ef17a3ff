//go:build stack

package stack

import (
	"fmt"
	"strings"
	"time"
)

// The history is March 2025, from Saturday the 1st for 30 days. Three GPU nodes
// have two 400 Gb/s ports each, a storage node has one QDR port, and two
// sweepers both see two 400 Gb/s cables between switches.
var historyStart = time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)

const (
	historyHours = 30 * 24
	historyGbps  = 1e9 / 8
	// historyRack would end a string in PromQL, open a tag in HTML and start a formula in CSV.
	historyRack = `=r"1\<i>`
)

// historyEvent starts and ends on the hour, counted from historyStart.
type historyEvent struct{ from, hours int }

func (e historyEvent) holds(hour int) bool { return hour >= e.from && hour < e.from+e.hours }

var (
	historySlowPort     = historyEvent{2 * 24, 48}    // gpu2 mlx5_0 runs at 200 Gb/s.
	historySlowCable    = historyEvent{5 * 24, 12}    // Cable 1 runs at 100 Gb/s.
	historyDeadCable    = historyEvent{7*24 + 3, 3}   // Cable 2.
	historyDeadPort     = historyEvent{10*24 + 6, 6}  // gpu3 mlx5_1.
	historySilentNode   = historyEvent{14 * 24, 24}   // gpu3 is switched off.
	historyProbes       = historyEvent{15 * 24, 360}  // mlx5_0 of gpu1 and gpu2 measure 384 Gb/s.
	historyMissingCard  = historyEvent{20 * 24, 24}   // gpu1 mlx5_1.
	historyNoPrometheus = historyEvent{25*24 - 1, 25} // All of the 26th, and the hour before.
)

// historyComputeLoad is each compute port's utilisation: a base that grows by
// half a point a day, and two peak hours.
func historyComputeLoad(hour int) float64 {
	switch hour % 24 {
	case 12:
		return 0.9
	case 13:
		return 0.7
	default:
		return 0.1 + 0.005*float64(hour/24)
	}
}

// history writes series as OpenMetrics. To keep it small, samples are as sparse
// as Prometheus's lookback and a 5-minute rate allow.
type history struct{ strings.Builder }

// historyValue gives a series's value in an hour, or a negative one for no sample.
type historyValue func(hour int) float64

func historyConstant(value float64) historyValue { return func(int) float64 { return value } }

// except is v, but value during event.
func (v historyValue) except(event historyEvent, value float64) historyValue {
	return func(hour int) float64 {
		if event.holds(hour) {
			return value
		}
		return v(hour)
	}
}

// then applies f wherever v has a sample.
func (v historyValue) then(f func(value float64, hour int) float64) historyValue {
	return func(hour int) float64 {
		if v(hour) < 0 {
			return -1
		}
		return f(v(hour), hour)
	}
}

func (v historyValue) replaced(value float64) historyValue {
	return v.then(func(float64, int) float64 { return value })
}

func (h *history) sample(name, labels string, minute int, value float64) {
	if value >= 0 && !historyNoPrometheus.holds(minute/60) {
		fmt.Fprintf(h, "%s{%s} %.0f %d\n", name, labels, value, historyStart.Unix()+60*int64(minute))
	}
}

func (h *history) gauge(name, labels string, value historyValue) {
	for minute := 0; minute < historyHours*60; minute += 4 {
		h.sample(name, labels, minute, value(minute/60))
	}
}

func (h *history) counter(name, labels string, perSecond historyValue) {
	total := 0.0
	for minute := 0; minute < historyHours*60; minute += 2 {
		if rate := perSecond(minute / 60); rate >= 0 {
			h.sample(name, labels, minute, total)
			total += 120 * rate
		}
	}
}

// port writes one port. scraped is its expected rate whenever its node answers.
func (h *history) port(labels, network string, scraped, rate historyValue) {
	payloadShare, sent, received := 1.0, historyComputeLoad, func(int) float64 { return 0.05 }
	if network == "storage" {
		payloadShare, sent, received = 0.8, received, func(int) float64 { return 0.25 }
	}
	payload := rate.then(func(rate float64, _ int) float64 { return rate * payloadShare })
	traffic := func(load historyValue) historyValue {
		return payload.then(func(payload float64, hour int) float64 { return payload * load(hour) })
	}
	h.gauge("ib_port_info", fmt.Sprintf(`%s,network=%q,rail="%[2]s-rail"`, labels, network), scraped.replaced(1))
	h.gauge("ib_expected_rate_bytes_per_second", labels, scraped)
	h.gauge("ib_rate_bytes_per_second", labels, rate)
	h.gauge("ib_payload_rate_bytes_per_second", labels, payload)
	h.counter("ib_port_data_transmitted_bytes_total", labels, traffic(sent))
	h.counter("ib_port_data_received_bytes_total", labels, traffic(received))
}

// node writes a node's identity and gives the labels of its devices' ports.
func (h *history) node(name, rack string, scraped historyValue) func(device string) string {
	target := fmt.Sprintf(`job="any job",instance="%s:19315",rack=%q`, name, rack)
	h.gauge("ib_node_info", fmt.Sprintf("%s,node=%q", target, name), scraped.replaced(1))
	return func(device string) string { return fmt.Sprintf(`%s,device=%q,port="1"`, target, device) }
}

func (h *history) hosts() {
	ndr, qdr := historyConstant(400*historyGbps), historyConstant(40*historyGbps)
	gpu1, gpu2 := h.node("gpu1", historyRack, ndr), h.node("gpu2", historyRack, ndr)
	h.port(gpu1("mlx5_0"), "compute", ndr, ndr)
	h.port(gpu1("mlx5_1"), "compute", ndr, ndr.except(historyMissingCard, -1))
	h.gauge("ib_problem", strings.Replace(gpu1("mlx5_1"), `port="1"`, `problem="device_missing",severity="critical"`, 1),
		historyConstant(0).except(historyMissingCard, 1))
	h.port(gpu2("mlx5_0"), "compute", ndr, ndr.except(historySlowPort, 200*historyGbps))
	h.port(gpu2("mlx5_1"), "compute", ndr, ndr)

	answering := ndr.except(historySilentNode, -1)
	gpu3 := h.node("gpu3", "r2", answering)
	h.port(gpu3("mlx5_0"), "compute", answering, answering)
	h.port(gpu3("mlx5_1"), "compute", answering, answering.except(historyDeadPort, 0))
	h.port(h.node("store1", "r2", qdr)("mlx4_0"), "storage", qdr, qdr)

	probed := historyConstant(-1).except(historyProbes, 1)
	for _, port := range []string{gpu1("mlx5_0"), gpu2("mlx5_0")} {
		h.gauge("ib_probe_best_bandwidth_bytes_per_second", port+`,transport="rdma",op="write"`, probed.replaced(384*historyGbps))
		h.gauge("ib_probe_expected_bandwidth_bytes_per_second", port+`,transport="rdma",peer="p"`, probed.replaced(400*historyGbps))
	}
}

// sweeper writes one sweeper's view of both ends of both cables. The leaf sends
// at 10% of the rate and the spine at 30%.
func (h *history) sweeper(instance string) {
	target := fmt.Sprintf(`job="sweepers",instance=%q`, instance)
	h.gauge("ib_fabric_sweep_age_seconds", target, historyConstant(30))
	h.gauge("ib_fabric_sweep_interval_seconds", target, historyConstant(60))
	ndr := historyConstant(400 * historyGbps)
	ends := []struct {
		guid, name, neighbor string
		load                 float64
	}{{"0xa", "leaf", "spine", 0.1}, {"0xb", "spine", "leaf", 0.3}}
	for i, rate := range []historyValue{ndr.except(historySlowCable, 100*historyGbps), ndr.except(historyDeadCable, 0)} {
		for _, end := range ends {
			labels := fmt.Sprintf(`%s,guid=%q,port="%d"`, target, end.guid, i+1)
			h.gauge("ib_fabric_link_info", fmt.Sprintf(`%s,name=%q,neighbor=%q,neighbor_port="%d",cable="0xa:%[4]d",link_type="switch"`,
				labels, end.name, end.neighbor, i+1), historyConstant(1))
			h.gauge("ib_fabric_expected_rate_bytes_per_second", labels, ndr)
			h.gauge("ib_fabric_rate_bytes_per_second", labels, rate)
			h.gauge("ib_fabric_payload_rate_bytes_per_second", labels, rate)
			h.counter("ib_fabric_port_data_transmitted_bytes_total", labels,
				rate.then(func(rate float64, _ int) float64 { return rate * end.load }))
		}
	}
}

func historySamples() string {
	var h history
	h.hosts()
	h.sweeper("mgmt1")
	h.sweeper("mgmt2")
	return h.String()
}
