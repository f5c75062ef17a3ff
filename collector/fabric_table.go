package collector

// perEnd is the labels of one end of a cable, its node's GUID and its port
// number, then more.
func perEnd(more ...string) []string { return append([]string{"guid", "port"}, more...) }

// bothEnds is perEnd with the labels that name a cable and its two ends, then more.
func bothEnds(more ...string) []string {
	return append(perEnd("name", "neighbor", "neighbor_guid", "neighbor_port", "cable", "link_type"), more...)
}

var (
	fabricTable = &Table{Title: "Neighbor and fabric"}

	neighborSuccess = fabricTable.gauge("ib_neighbor_success",
		"1 when both ends of this InfiniBand port's cable have said what they support, so that the link can be judged by it.", perPort()...)
	neighborMissing = fabricTable.gauge("ib_neighbor_missing_info",
		"1, present while ib_neighbor_success is 0, with the reason.", perPort("reason")...)

	sweepSuccess = fabricTable.gauge("ib_fabric_sweep_success",
		"1 when the latest sweep gave a result. At 0 the result before it, if any, is still served.")
	sweepComplete = fabricTable.gauge("ib_fabric_sweep_complete",
		"1 when every node answered the sweep that is served, 0 when its result is partial.")
	sweepAge = fabricTable.gauge("ib_fabric_sweep_age_seconds",
		"Time since the sweep that is served ended.")
	sweepDuration = fabricTable.gauge("ib_fabric_sweep_duration_seconds",
		"How long the sweep that is served took, counters included.")
	sweepInterval = fabricTable.gauge("ib_fabric_sweep_interval_seconds",
		"Configured time between sweeps.")

	fabricSubnet = fabricTable.gauge("ib_fabric_subnet_info",
		"1 for each subnet, with the local port that swept it. A subnet is named by its lowest switch GUID.", perPort("subnet")...)
	fabricNodes = fabricTable.gauge("ib_fabric_nodes",
		"Nodes that answered, by type: switch, host or router.", "subnet", "type")
	fabricManager = fabricTable.gauge("ib_fabric_subnet_manager_info",
		"1 for each port that runs a subnet manager, with its state: master, standby, discovering, inactive or silent.",
		perEnd("name", "subnet", "state", "priority")...)
	fabricMasters = fabricTable.gauge("ib_fabric_master_subnet_managers",
		"Subnet managers in the master state. Absent when a partial sweep may have missed the master.", "subnet")

	fabricLink = fabricTable.gauge("ib_fabric_link_info",
		"1 for each end of each cable, seen or remembered. link_type is switch between two switches, host when an end is not one, else unknown.",
		bothEnds("type", "state", "speed")...)
	fabricRate = fabricTable.gauge("ib_fabric_rate_bytes_per_second",
		"Nominal rate of the link: 0 while it is down, absent while the sweep cannot reach it.", perEnd()...)
	fabricPayloadRate = fabricTable.gauge("ib_fabric_payload_rate_bytes_per_second",
		"Rate of the link after line encoding.", perEnd()...)
	fabricWidth = fabricTable.gauge("ib_fabric_link_width_lanes",
		"Active width of the link.", perEnd()...)
	fabricExpectedRate = fabricTable.gauge("ib_fabric_expected_rate_bytes_per_second",
		"Nominal rate that the link should have, also while it is down or out of reach.", perEnd()...)
	fabricProblem = fabricTable.gauge("ib_fabric_problem",
		"1, present at both ends of a cable while it has this problem; for neighbor_silent, only at an end that answers.",
		bothEnds("problem", "severity")...)
	fabricSaturated = fabricTable.gauge("ib_fabric_saturated",
		"1, present while a counter of a switch port is stuck at its maximum.", perEnd("counter")...)
)

// fabricCounter is the metric of a switch port's counter, and what one count is worth in its unit.
type fabricCounter struct {
	metric *Metric
	scale  float64
}

func newFabricCounter(name, help string, scale float64) fabricCounter {
	return fabricCounter{fabricTable.counter("ib_fabric_"+name+"_total", help, perEnd()...), scale}
}

// fabricCounters is keyed by the name that sysfs gives the same counter of a host's port.
var fabricCounters = map[string]fabricCounter{
	"symbol_error":                    newFabricCounter("symbol_error", "Minor errors on the lanes of a switch port.", 1),
	"link_error_recovery":             newFabricCounter("link_error_recovery", "Times that a switch port retrained and kept its link.", 1),
	"link_downed":                     newFabricCounter("link_downed", "Times that a switch port lost its link.", 1),
	"port_rcv_errors":                 newFabricCounter("port_errors_received", "Damaged packets that a switch port received.", 1),
	"port_rcv_remote_physical_errors": newFabricCounter("port_receive_remote_physical_errors", "Packets that reached a switch port already marked as bad.", 1),
	"port_rcv_switch_relay_errors":    newFabricCounter("port_receive_switch_relay_errors", "Packets that a switch port received and could not forward.", 1),
	"port_xmit_discards":              newFabricCounter("port_discards_transmitted", "Packets that a switch port dropped because it was down or congested.", 1),
	"port_xmit_constraint_errors":     newFabricCounter("port_constraint_errors_transmitted", "Packets that a partition or filter kept a switch port from sending.", 1),
	"port_rcv_constraint_errors":      newFabricCounter("port_constraint_errors_received", "Packets that a partition or filter kept a switch port from accepting.", 1),
	"local_link_integrity_errors":     newFabricCounter("local_link_integrity_errors", "Times that a switch port's physical errors passed their threshold.", 1),
	"excessive_buffer_overrun_errors": newFabricCounter("excessive_buffer_overrun_errors", "Times that a switch port's input buffer kept overflowing.", 1),
	"VL15_dropped":                    newFabricCounter("vl15_dropped", "Management packets that a switch port dropped.", 1),
	"port_xmit_wait":                  newFabricCounter("port_transmit_wait", "Ticks in which a switch port had data to send and sent none.", 1),
	"port_xmit_data":                  newFabricCounter("port_data_transmitted_bytes", "Bytes that a switch port sent.", bytesPerWord),
	"port_rcv_data":                   newFabricCounter("port_data_received_bytes", "Bytes that a switch port received.", bytesPerWord),
	"port_xmit_packets":               newFabricCounter("port_packets_transmitted", "Packets that a switch port sent.", 1),
	"port_rcv_packets":                newFabricCounter("port_packets_received", "Packets that a switch port received.", 1),
}
