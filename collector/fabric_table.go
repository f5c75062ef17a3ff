package collector

import "github.com/ib-exporter/ib_exporter/internal/host"

// perEnd is the labels of one end of a cable, its node's GUID and its port
// number, then more.
func perEnd(more ...string) []string { return append([]string{"guid", "port"}, more...) }

// bothEnds is perEnd with the labels that name a cable and its two ends, then more.
func bothEnds(more ...string) []string {
	return append(perEnd("name", "neighbor", "neighbor_guid", "neighbor_port", "cable", "link_type"), more...)
}

// perFabricIncident is the labels of an incident that a sweep has found, then more.
func perFabricIncident(more ...string) []string {
	return append([]string{"cable", "subnet", "subject", "problem", "severity"}, more...)
}

var (
	fabricTable = &Table{Title: "Neighbor and fabric"}

	neighborSuccess = fabricTable.gauge("ib_neighbor_success",
		"1 when both ends of this InfiniBand port's cable have said what they support, "+
			"so that the link can be judged by it.", perPort()...)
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
		"1 for each subnet, with the local port that swept it. A subnet is named by its lowest switch GUID.",
		perPort("subnet")...)
	fabricNodes = fabricTable.gauge("ib_fabric_nodes",
		"Nodes that answered, by type: switch, host or router.", "subnet", "type")
	fabricManager = fabricTable.gauge("ib_fabric_subnet_manager_info",
		"1 for each port that runs a subnet manager, with its state: master, standby, discovering, inactive or silent.",
		perEnd("name", "subnet", "state", "priority")...)
	fabricMasters = fabricTable.gauge("ib_fabric_master_subnet_managers",
		"Subnet managers in the master state. Absent when a partial sweep may have missed the master.", "subnet")

	fabricLink = fabricTable.gauge("ib_fabric_link_info",
		"1 for each end of each cable, seen or remembered. link_type is switch between two switches, "+
			"host when an end is not one, else unknown.",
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
		"1, present at both ends of a cable while it has this problem; for neighbor_silent, "+
			"only at an end that answers.",
		bothEnds("problem", "severity")...)
	fabricProblemSince = fabricTable.gauge("ib_fabric_problem_since_timestamp_seconds",
		"When a cable's problem was first seen, by the sweeper's clock. Present while the problem is.", "cable",
		"problem")
	fabricProblemEnds = fabricTable.gauge("ib_fabric_problem_ends_info",
		"Both ends of a cable in the words of a page, with the faceplate's markings. Present while it has a problem.",
		"cable", "part", "cabled_to")
	fabricSaturated = fabricTable.gauge("ib_fabric_saturated",
		"1, present while a counter of a switch port is stuck at its maximum.", perEnd("counter")...)

	fabricIncident = fabricTable.gauge("ib_fabric_incident",
		"1 while an incident of a cable, a subnet or a subject is open, and 0 for a time after it closes. "+
			"subject is that of a cabling problem, or the GUID of a silent node or a degraded switch.", perFabricIncident()...)
	fabricIncidentInfo = fabricTable.gauge("ib_fabric_incident_info",
		"1 while it is open. A host's cable has its switch, and its adapter's node_guid and port. "+
			"A cable between switches has a switch only if that explains its loss.",
		perFabricIncident("switch", "switch_id", "node_guid", "port")...)
	fabricIncidentAge = fabricTable.gauge("ib_fabric_incident_age_seconds",
		"Time since the trouble of an open incident began.", perFabricIncident()...)
	fabricIncidentSeen = fabricTable.gauge("ib_fabric_incident_seen",
		"1 when a recent sweep shows a problem of an open incident, 0 when its part is sound again or out of sight.",
		perFabricIncident()...)
	fabricIncidentPage = fabricTable.gauge("ib_fabric_incident_page_info",
		"What the alert of an open incident says. A newer text has a higher value.",
		perFabricIncident("summary", "description")...)
	fabricIncidentsComplete = fabricTable.gauge("ib_fabric_incidents_complete",
		"0 while the sweeper's history is too young to have confirmed what its first sweep found, and then 1.")
	fabricDarkSwitch = fabricTable.gauge("ib_fabric_dark_switch_info",
		"1 for each adapter that is cabled to a switch with a dead link and no live one.", "switch_id", "node_guid")
	fabricHold = fabricTable.gauge("ib_fabric_hold",
		"1, present while a hold on the sweeper covers the cable.", "cable")

	cablingProblems = fabricTable.gauge("ib_fabric_cabling_problems",
		"Cabling problems of this kind, including those past the first 100, which have no series of their own.",
		"problem")
	cablingProblem = fabricTable.gauge("ib_fabric_cabling_problem_info",
		"1, present while a cabling problem is, with its message. subject is empty for a cable that is there, "+
			"and cable for a problem that is at no one port.",
		"problem", "cable", "subject", "reason", "message")
	cablingProblemSince = fabricTable.gauge("ib_fabric_cabling_problem_since_timestamp_seconds",
		"When a cabling problem was first seen, by the sweeper's clock.", "problem", "cable", "subject")
	cablingAccepted = fabricTable.gauge("ib_fabric_cabling_accepted_problems",
		"Cabling problems that are there, and that forget has accepted.")
	planSuccess = fabricTable.gauge("ib_fabric_plan_success",
		"1 when the file of --fabric.plan could be read. At 0 the last good plan is still in force.")
	planCables = fabricTable.gauge("ib_fabric_plan_cables",
		"Cables in the plan that is in force.")
	fabricFirmware = fabricTable.gauge("ib_fabric_firmware_nodes",
		"NVIDIA nodes that run this firmware, of those that have said.", "subnet", "type", "board_id",
		"firmware_version")
)

// fabricCounters are those of switch ports.
var fabricCounters = countersIn(fabricTable, "ib_fabric_",
	perEnd(), func(counter host.PortCounter) bool { return counter.Bits > 0 })
