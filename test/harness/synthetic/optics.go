package synthetic

import (
	"slices"
)

// addOptics gives a port a module of four lanes, each with a milliwatt of light. prefix is "ib_" or "ib_fabric_".
func (n *node) addOptics(prefix string, port ...string) {
	if !n.fleet.Optics {
		return
	}
	add := func(name string, value Value, labels ...string) {
		n.add(prefix+name, value, slices.Concat(port, labels)...)
	}
	add("module_info", constant(1), "vendor", "ACME", "part", "AOC-400", "serial", "SN0042", "rated", "NDR")
	add("module_temperature_celsius", constant(52))
	add("module_receive_power_limit_watts", constant(1e-4), "limit", "low_alarm")
	add("phy_received_bytes_total", n.fleet.growing(53e9))
	add("phy_effective_errors_total", constant(0))
	for _, lane := range []string{"0", "1", "2", "3"} {
		add("module_receive_power_watts", constant(1e-3), "lane", lane)
		add("phy_raw_errors_total", n.fleet.growing(2000), "lane", lane)
	}
}
