package synthetic

import (
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
)

// Sweeper is the node that sweeps. It has no adapter of its own in the fleet's series.
const Sweeper = "admin1"

const (
	hostsPerLeaf = 32
	spines       = 2
	trunkRate    = 50e9
)

type networkSwitch struct{ name, guid string }

// managed is the description of a switch that has a host name.
func managed(name string) string { return "MF0;" + name + ":MQM9700/U1" }

// leafOf gives each rail its own leaves.
func leafOf(node, rail int) networkSwitch {
	return networkSwitch{
		managed(fmt.Sprintf("su%02d-p1-ib-leaf-%02d", node/hostsPerLeaf+1, rail+1)),
		fmt.Sprintf("0x02010000%04x%04x", node/hostsPerLeaf, rail),
	}
}

func spine(i int) networkSwitch {
	return networkSwitch{managed(fmt.Sprintf("core-p1-ib-spine-%02d", i+1)), fmt.Sprintf("0x020200000000%04x", i)}
}

// sweeper sees a cable from each leaf to each spine.
func (f *Fleet) sweeper() *node {
	n, leaves, subnet := f.newNode(Sweeper), 0, leafOf(0, 0).guid
	for first := 0; first < f.Nodes; first += hostsPerLeaf {
		for rail := range f.cabled() {
			leaves++
			n.addHardware(leafOf(first, rail))
			for i := range spines {
				leaf, spine := leafOf(first, rail), spine(i)
				up, down := fmt.Sprint(hostsPerLeaf+1+i), fmt.Sprint(leaves)
				n.addEnd(leaf, up, spine, down, leaf.guid+":"+up)
				n.addEnd(spine, down, leaf, up, leaf.guid+":"+up)
			}
		}
	}
	for name, value := range map[string]float64{"success": 1, "complete": 1, "age_seconds": 21, "duration_seconds": 0.4, "interval_seconds": 60} {
		n.add("ib_fabric_sweep_"+name, constant(value))
	}
	n.add("ib_fabric_nodes", constant(float64(leaves+spines)), "subnet", subnet, "type", "switch")
	n.add("ib_fabric_nodes", constant(float64(f.Nodes*len(f.cabled()))), "subnet", subnet, "type", "host")
	n.add("ib_fabric_master_subnet_managers", constant(1), "subnet", subnet)
	n.add("ib_fabric_subnet_manager_info", constant(1),
		"guid", "0x0203000000000001", "port", "1", "name", Sweeper, "subnet", subnet, "state", "master", "priority", "15")
	n.add("ib_history_age_seconds", f.growing(1))
	n.add("ib_fabric_incidents_complete", constant(1))
	if f.HostCables {
		n.addHostCables()
	}
	n.addCabling(subnet, leaves+spines)
	n.addProbes("tcp", "", 25e9/8, []string{"admin2"})
	n.addProber(1)
	return n
}

func (n *node) addEnd(near networkSwitch, port string, far networkSwitch, farPort, cable string) {
	end := []string{"guid", near.guid, "port", port}
	n.add("ib_fabric_link_info", constant(1), append(end, "name", near.name, "neighbor", far.name, "neighbor_guid", far.guid,
		"neighbor_port", farPort, "cable", cable, "link_type", "switch", "type", "switch", "state", "ACTIVE", "speed", "NDR")...)
	for _, name := range []string{"rate", "payload_rate", "expected_rate"} {
		n.add("ib_fabric_"+name+"_bytes_per_second", constant(trunkRate), end...)
	}
	n.add("ib_fabric_port_data_transmitted_bytes_total", n.fleet.traffic(near.guid+port, trunkRate), end...)
	n.add("ib_fabric_port_transmit_wait_total", constant(0), end...)
	n.addOptics("ib_fabric_", end...)
	n.add("ib_fabric_symbol_error_total", constant(0), end...)
}

func (n *node) addHostCables() {
	for index := range n.fleet.Nodes {
		for rail, device := range n.fleet.cabled() {
			leaf, port := leafOf(index, rail), fmt.Sprint(index%hostsPerLeaf+1)
			n.add("ib_fabric_link_info", constant(1), "guid", leaf.guid, "port", port, "name", leaf.name,
				"neighbor", NodeName(index)+" "+device, "neighbor_guid", hostGUID(index, device), "neighbor_port", "1",
				"cable", leaf.guid+":"+port, "link_type", "host", "type", "switch", "state", "ACTIVE", "speed", "NDR")
		}
	}
}

func (n *node) addHardware(of networkSwitch) {
	if !n.fleet.Optics {
		return
	}
	add := func(name string, value float64, labels ...string) {
		n.add("ib_fabric_switch_"+name, constant(value), append(labels, "guid", of.guid)...)
	}
	add("info", 1, "name", of.name, "product", "Quantum-2", "part", "MQM9700-NS2F", "revision", "A1",
		"serial", "MT2300X0"+of.guid[14:], "board_id", "MT_0000000579", "firmware_version", "31.2012.4036")
	add("temperature_celsius", 58)
	add("temperature_limit_celsius", 105)
	add("uptime_seconds", 4e6)
	for _, number := range []string{"1", "2"} {
		add("fan_rpm", 8200, "fan", number)
		add("supply_present", 1, "supply", number)
		add("supply_powered", 1, "supply", number)
	}
}

// raiseSwept serves a sweeper's incident, after the usual wait.
func (n *node) raiseSwept(from time.Time, cable, subject, problem, severity string, of networkSwitch) {
	opened := from.Add(incident.DefaultConfirm)
	labels := []string{"cable", cable, "subnet", "", "subject", subject, "problem", problem, "severity", severity}
	n.add("ib_fabric_incident", onlyFrom(opened, 1), labels...)
	n.add("ib_fabric_incident_seen", onlyFrom(opened, 1), labels...)
	n.add("ib_fabric_incident_age_seconds", func(t time.Time) float64 { return onlyFrom(opened, t.Sub(from).Seconds())(t) }, labels...)
	n.add("ib_fabric_incident_info", onlyFrom(opened, 1), append(labels, "switch", of.name, "switch_id", of.guid, "node_guid", "", "port", "")...)
}

// DeadSupply cuts the power to one supply of the third leaf.
func DeadSupply(from time.Time) Fault {
	return Fault{Sweeper, func(n *node) {
		leaf := leafOf(0, 2)
		n.change(from, "ib_fabric_switch_supply_powered", to(0), "guid", leaf.guid, "supply", "2")
		n.add("ib_fabric_switch_problem", onlyFrom(from, 1), "guid", leaf.guid, "problem", "switch_degraded", "severity", "warning")
		n.raiseSwept(from, "", leaf.guid, "switch_degraded", "warning", leaf)
	}}
}
