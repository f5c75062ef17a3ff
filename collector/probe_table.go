package collector

// perProbePort is the labels of a port's probe series, then more.
func perProbePort(more ...string) []string { return perPort(append([]string{"transport"}, more...)...) }

// perPath is the labels of a path's series, then more.
func perPath(more ...string) []string {
	return perProbePort(append([]string{"peer", "peer_device", "peer_port"}, more...)...)
}

var (
	probeTable = &Table{Title: "Probes"}

	probeBandwidth = probeTable.gauge("ib_probe_bandwidth_bytes_per_second",
		"Bandwidth last measured on a path. On TCP, write is sending and read is receiving.", perPath("op")...)
	probeLatencyMedian = probeTable.gauge("ib_probe_latency_median_seconds",
		"Median latency last measured on a path: half a round trip for write, a whole one for read.", perPath("op")...)
	probeLatencyP99 = probeTable.gauge("ib_probe_latency_p99_seconds",
		"99th percentile of the latency last measured on a path.", perPath("op")...)
	probeExpectedBandwidth = probeTable.gauge("ib_probe_expected_bandwidth_bytes_per_second",
		"A path's ceiling: the least of both ends' payload rates and 80% of their PCIe rates.", perPath()...)
	probeSuccess = probeTable.gauge("ib_probe_success",
		"1 if a path's last probe gave a result, however slow. A skip leaves it as it was.", perPath("kind")...)
	probeLastSuccess = probeTable.gauge("ib_probe_last_success_timestamp_seconds",
		"When a path's probe last gave a result.", perPath("kind")...)
	probePathBad = probeTable.gauge("ib_probe_path_bad",
		"1 when a path was slow or failing twice running, or keeps losing probes, whoever is to blame.", perPath()...)
	probeBadPathInfo = probeTable.gauge("ib_probe_bad_path_info",
		"1 for a bad path, with its state (slow or dead) and the switches of its ends where known. "+
			"first_switch_id is the one that sorts first.",
		perPath("rail", "state", "switch_id", "peer_switch_id", "first_switch_id")...)

	probeBadPathEnd = probeTable.gauge("ib_probe_path_end_bad_seconds",
		"How long a path has been bad, once for each end, with that end's switch. port_id is the peer's port. "+
			"switch_order is 1 or 2 by the switches' ids, if both are known.",
		perPath("port_id", "rail", "state", "severity", "end", "switch_id", "switch_order")...)
	probePortExcused = probeTable.gauge("ib_probe_port_excused",
		"1, present for a port that explains bad paths at it: it has a problem or an incident, "+
			"is under a hold, or is ignored.",
		perPort("port_id")...)
	probeBestBandwidth = probeTable.gauge("ib_probe_best_bandwidth_bytes_per_second",
		"Best bandwidth of a port's last round with anyone, stand-ins included.", perProbePort("op")...)
	probeConfirmedBandwidth = probeTable.gauge("ib_probe_confirmed_bandwidth_bytes_per_second",
		"Best of a port's last three rounds that met the limits, with peers that can fill it. "+
			"One noisy result cannot set it.",
		perProbePort("op")...)
	probeBurst = probeTable.gauge("ib_probe_burst_bytes_per_second",
		"A port's best burst of the last interval.", perProbePort("op")...)
	probeRuns = probeTable.counter("ib_probe_runs_total",
		"Probes that a port started and did not skip, failures included.", perProbePort("kind")...)
	probeFailures = probeTable.counter("ib_probe_failures_total",
		"Probes that gave no result. Only the reason unreachable is a fault of the fabric.",
		perProbePort("kind", "reason")...)
	probeSkips = probeTable.counter("ib_probe_skips_total",
		"Probes that yielded to other work, or whose ends did not suit each other.", perProbePort("kind", "reason")...)
	probeLastAttempt = probeTable.gauge("ib_probe_port_last_attempt_timestamp_seconds",
		"When a port last had its turn, even if it only yielded or found no partner. "+
			"It stops only if the scheduler does.",
		perProbePort("kind")...)
	probeLastMeasured = probeTable.gauge("ib_probe_port_last_success_timestamp_seconds",
		"When a port last got a result with anyone, started or answered.", perProbePort("kind")...)
	probePartners = probeTable.gauge("ib_probe_partners",
		"Live peers that a port starts paths to.", perProbePort()...)
	probeCallers = probeTable.gauge("ib_probe_callers",
		"Peers that have lately started paths to a port.", perProbePort()...)
	probeMates = probeTable.gauge("ib_probe_mates",
		"Other ports of its switch that a port has found.", perProbePort("rail", "switch_id")...)
	probeNeverReached = probeTable.gauge("ib_probe_peers_never_reached",
		"Peers that a port passes over because they seem to be on another network. Absent while there is none.",
		perProbePort("rail")...)
	probeBelowCeiling = probeTable.gauge("ib_probe_below_ceiling",
		"1 for a port whose confirmed bandwidth is under 75% of its ceiling, "+
			"or of half of that in a guest, unless the config sets its limit.",
		perProbePort("rail")...)
	probeSwitchInDoubt = probeTable.gauge("ib_probe_switch_in_doubt",
		"1 for a blamed port if no witness is known to share its switch, which may then be the cause.",
		perProbePort("rail")...)
	probePortBusy = probeTable.gauge("ib_probe_port_busy",
		"1 while other traffic keeps bandwidth probes off a port.", perProbePort()...)

	probeInhibited = probeTable.gauge("ib_probe_inhibited",
		"1 while a Slurm job has a device open, or the inhibit directory holds a file.")
	probeInterval = probeTable.gauge("ib_probe_interval_seconds",
		"How often each path is due.", "kind")
	probePorts = probeTable.gauge("ib_probe_ports",
		"Ports of this node that take part in probes.")
	probePeers = probeTable.gauge("ib_probe_peers",
		"Entries in the peer list, this node's included.")
	probePeersDown = probeTable.gauge("ib_probe_peers_down",
		"Peers that would be partners, but whose exporters do not answer.")
	probePeersRefusing = probeTable.gauge("ib_probe_peers_refusing",
		"Peers that would be partners, but refuse this node's token or certificate.")
	probeSelfListed = probeTable.gauge("ib_probe_self_listed",
		"1 once this node has found itself in the peer list.")
	probeDiscoveryFailures = probeTable.counter("ib_probe_discovery_failures_total",
		"Refreshes of the peer list or the topology file that failed and left the last one in force.", "source")
	probeDiscoverySuccess = probeTable.gauge("ib_probe_discovery_success",
		"1 if the last refresh of every source of this type succeeded.", "source")
)
