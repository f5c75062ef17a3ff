package synthetic

import (
	"slices"
	"time"
)

// The exporter's defaults.
const (
	partners      = 3
	probeInterval = 15 * time.Minute
)

// addProbes gives a port 12 series for each path and 17 of its own. device is empty for TCP.
func (n *node) addProbes(transport, device string, ceiling float64, peers []string) {
	number, latencyOps, latency := "1", []string{"write", "read"}, 1.4e-6
	if device == "" {
		number, latencyOps, latency = "", latencyOps[:1], 40e-6
	}
	port := []string{"device", device, "port", number, "transport", transport}
	with := func(labels []string, more ...string) []string { return slices.Concat(labels, more) }
	lastRound := func(t time.Time) float64 { return float64(t.Truncate(probeInterval).Unix()) }
	for _, peer := range peers {
		path, luck := with(port, "peer", peer, "peer_device", device, "peer_port", number), scatter(n.name+device+peer)
		n.add("ib_probe_expected_bandwidth_bytes_per_second", constant(ceiling), path...)
		n.add("ib_probe_path_bad", constant(0), path...)
		for _, op := range []string{"write", "read"} {
			n.add("ib_probe_bandwidth_bytes_per_second", constant(ceiling*(0.93+0.04*luck)), with(path, "op", op)...)
		}
		for i, op := range latencyOps {
			median := latency * float64(i+1) * (1 + luck/5)
			n.add("ib_probe_latency_median_seconds", constant(median), with(path, "op", op)...)
			n.add("ib_probe_latency_p99_seconds", constant(2*median), with(path, "op", op)...)
		}
		for _, kind := range []string{"bandwidth", "latency"} {
			n.add("ib_probe_success", constant(1), with(path, "kind", kind)...)
			n.add("ib_probe_last_success_timestamp_seconds", lastRound, with(path, "kind", kind)...)
		}
	}
	for _, op := range []string{"write", "read"} {
		n.add("ib_probe_best_bandwidth_bytes_per_second", constant(ceiling*(0.96+0.02*scatter(n.name+device))), with(port, "op", op)...)
		n.add("ib_probe_confirmed_bandwidth_bytes_per_second", constant(ceiling*0.97), with(port, "op", op)...)
		n.add("ib_probe_burst_bytes_per_second", constant(ceiling*0.85), with(port, "op", op)...)
	}
	for _, kind := range []string{"bandwidth", "latency"} {
		n.add("ib_probe_runs_total", n.fleet.growing(partners/probeInterval.Seconds()), with(port, "kind", kind)...)
		n.add("ib_probe_skips_total", n.fleet.growing(0.001*scatter(n.name+device)), with(port, "kind", kind, "reason", "busy")...)
		n.add("ib_probe_port_last_attempt_timestamp_seconds", lastRound, with(port, "kind", kind)...)
		n.add("ib_probe_port_last_success_timestamp_seconds", lastRound, with(port, "kind", kind)...)
	}
	n.add("ib_probe_partners", constant(partners), port...)
	n.add("ib_probe_callers", constant(partners), port...)
	n.add("ib_probe_port_busy", constant(0), port...)
}

func (n *node) addProber(ports int) {
	n.add("ib_probe_ports", constant(float64(ports)))
	n.add("ib_probe_peers", constant(float64(n.fleet.Nodes)))
	n.add("ib_probe_inhibited", constant(0))
	n.add("ib_probe_discovery_success", constant(1), "source", "file")
	n.add("ib_probe_interval_seconds", constant(probeInterval.Seconds()), "kind", "bandwidth")
	n.add("ib_probe_interval_seconds", constant(60), "kind", "latency")
}
