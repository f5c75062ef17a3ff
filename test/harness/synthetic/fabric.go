package synthetic

import (
	"fmt"
)

// Sweeper is the node that sweeps. It has no adapter of its own in the fleet's series.
const Sweeper = "admin1"

const (
	hostsPerLeaf = 32
	spines       = 2
	trunkRate    = 50e9
)

type networkSwitch struct{ name, guid string }

// leafOf gives each rail its own leaves.
func leafOf(node, rail int) networkSwitch {
	return networkSwitch{fmt.Sprintf("leaf-%d-%d", node/hostsPerLeaf+1, rail+1), fmt.Sprintf("0x02010000%04x%04x", node/hostsPerLeaf, rail)}
}

// sweeper sees a cable from each leaf to each spine.
func (f *Fleet) sweeper() *node {
	n, leaves, subnet := f.newNode(Sweeper), 0, leafOf(0, 0).guid
	for first := 0; first < f.Nodes; first += hostsPerLeaf {
		for rail := range f.cabled() {
			leaves++
			for i := range spines {
				leaf, spine := leafOf(first, rail), networkSwitch{fmt.Sprint("spine-", i+1), fmt.Sprintf("0x020200000000%04x", i)}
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
