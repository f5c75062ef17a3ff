package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

var (
	healthTable = &Table{Title: "Verdicts"}

	expectedRate = healthTable.gauge("ib_expected_rate_bytes_per_second",
		"What the link should run at, even while it is down or its device is gone.", perPort()...)
	expectedSource = healthTable.gauge("ib_expected_rate_info",
		"The evidence behind the expected rate: config, neighbor, history, members (of a bond), width or siblings.",
		perPort("source")...)
	problemRaised = healthTable.gauge("ib_problem",
		"1 while the problem is present, 0 when it is not, absent when that cannot be told. "+
			"port is empty for a device's problem.",
		perPort("problem", "severity")...)
	problemSince = healthTable.gauge("ib_problem_since_timestamp_seconds",
		"When the problem was first seen, by the node's clock. Present while the problem is.", perPort("problem")...)
	hostStatus = healthTable.gauge("ib_status_info",
		"The host's overall verdict, as check gives it: ok, warning, critical or unknown.", "status")
	neighborInfo = healthTable.gauge("ib_neighbor_info", "The last known far end of the port's cable.",
		perPort("neighbor", "neighbor_guid", "neighbor_port")...)
	neighborFaceplate = healthTable.gauge("ib_neighbor_faceplate_info",
		"The far end with its port as the faceplate has it. Present where a cage of the switch has several ports.",
		perPort("neighbor", "neighbor_guid", "neighbor_port", "port_name")...)
	maxSeverity = healthTable.gauge("ib_max_severity_info",
		"Present where the config limits problems to this severity. port is empty for a whole device.",
		perPort("severity")...)
	portHeld    = healthTable.gauge("ib_hold", "1, present while a hold for planned work covers the port.", perPort()...)
	portIgnored = healthTable.gauge("ib_port_ignored", "1, present for ports that the config ignores.", perPort()...)
)

func collectHealth(status *monitor.Status, out *Samples) {
	verdict := &status.Verdict
	out.add(hostStatus, 1, string(verdict.Level))
	for i := range verdict.Ports {
		port := &verdict.Ports[i]
		if port.Ignored {
			out.addPort(portIgnored, 1, port.ID)
		}
		if port.OnHold {
			out.addPort(portHeld, 1, port.ID)
		}
		if port.Expected.Rate.Known() {
			out.addPort(expectedRate, port.Expected.Rate.BytesPerSecond(), port.ID)
			out.addPort(expectedSource, 1, port.ID, string(port.Expected.Source))
		}
		collectNeighbor(port.ID, port.Neighbor, out)
	}
	for _, at := range verdict.Side {
		out.addPort(maxSeverity, 1, at, string(problem.Warning))
	}
	collectSwitches(verdict, out)
	collectIncidents(status, out)
	collectExcuses(status, out)
	for _, problem := range verdict.Problems {
		out.addPort(problemRaised, 1, problem.Port, string(problem.Kind), string(problem.Severity))
		out.addPort(problemSince, timestamp(problem.Since), problem.Port, string(problem.Kind))
	}
	for _, check := range verdict.Passed {
		out.addPort(problemRaised, 0, check.Port, string(check.Kind), string(verdict.SeverityOf(check)))
	}
}

func collectNeighbor(id host.PortID, neighbor link.Neighbor, out *Samples) {
	if neighbor == (link.Neighbor{}) {
		return
	}
	name, guid, number := neighbor.NodeName(), neighbor.ID(), neighbor.PortLabel()
	out.addPort(neighborInfo, 1, id, name, guid, number)
	if neighbor.Faceplate.Cage != 0 {
		out.addPort(neighborFaceplate, 1, id, name, guid, number, neighbor.Faceplate.PortName(neighbor.Port))
	}
}
