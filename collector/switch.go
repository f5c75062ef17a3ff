package collector

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

var (
	switchTable = &Table{Title: "Switches"}

	portSwitch = switchTable.gauge("ib_port_switch_info",
		"The port's switch, by neighbor, lldp, topology or config. What is measured outranks what is declared.",
		perPort("switch", "switch_id", "source")...)
	declaredSwitch = switchTable.gauge("ib_port_declared_switch_info",
		"The switch that is declared for a port whose switch is also measured.",
		perPort("rail", "declared_switch", "declared_switch_id", "source")...)

	lldpCollector = Collector{
		Name: "lldp", collect: func(*monitor.Status, *Samples) {},
		on: func(status *monitor.Status) bool { return status.Gathered.LLDP != nil },
		succeeded: func(status *monitor.Status) bool {
			return !slices.ContainsFunc(status.Gathered.LLDP, func(answer node.LLDPAnswer) bool {
				return answer.Error != ""
			})
		},
	}
)

// collectSwitches serves the switch of each wired port. If TCP probes run over no RDMA port, it also serves
// the host's switch, with empty device and port labels.
func collectSwitches(verdict *node.Verdict, out *Samples) {
	add := func(id host.PortID, rail string, switches link.Switches) {
		if believed := switches.Switch(); believed.ID != "" {
			out.addPort(portSwitch, 1, id, believed.Name, believed.ID, string(believed.Source))
		}
		if declared := switches.Declared; declared.ID != "" && switches.Measured.ID != "" {
			out.addPort(declaredSwitch, 1, id, rail, declared.Name, declared.ID, string(declared.Source))
		}
	}
	for i := range verdict.Ports {
		if port := &verdict.Ports[i]; port.Role.Wired() {
			add(port.ID, port.Rail, port.Switches)
		}
	}
	portless := func(port probe.Port) bool { return port.ID == host.PortID{} }
	if verdict.Probes != nil && slices.ContainsFunc(verdict.Probes.Ports, portless) {
		add(host.PortID{}, "", verdict.HostSwitches)
	}
}
