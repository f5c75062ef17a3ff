package synthetic

import (
	"time"
)

// addCabling gives the sweeper a sound fabric with no plan.
func (n *node) addCabling(subnet string, switches int) {
	for _, kind := range []string{"link_miswired", "uplinks_missing", "firmware_drift", "mtu_drift"} {
		n.add("ib_fabric_cabling_problems", constant(0), "problem", kind)
	}
	n.add("ib_fabric_cabling_accepted_problems", constant(0))
	n.add("ib_fabric_firmware_nodes", constant(float64(switches)),
		"subnet", subnet, "type", "switch", "board_id", "MT_0000000579", "firmware_version", "31.2012.4036")
}

// Miswired puts one cable of the third node on the leaf of another rail.
func Miswired(from time.Time) Fault {
	return Fault{Sweeper, func(n *node) {
		message := NodeName(2) + " mlx5_1 is cabled to " + leafOf(0, 0).name + " port 3, but that leaf serves mlx5_0; " +
			"it belongs on " + leafOf(0, 1).name
		labels := []string{"problem", "link_miswired", "cable", leafOf(0, 0).guid + ":3", "subject", ""}
		n.raiseSwept(from, labels[3], "", "link_miswired", "warning", leafOf(0, 0))
		n.add("ib_fabric_cabling_problem_since_timestamp_seconds", onlyFrom(from, float64(from.Unix())), labels...)
		n.add("ib_fabric_cabling_problem_info", onlyFrom(from, 1), append(labels, "reason", "wrong_rail", "message", message)...)
		n.change(from, "ib_fabric_cabling_problems", to(1), "problem", "link_miswired")
	}}
}
