package host

import "math"

// Counter is one counter file, or one ethtool statistic.
type Counter struct {
	Name  string
	Value uint64
	// Saturated is true while the counter is stuck at its maximum.
	Saturated bool
}

// Find returns the value of the named counter.
func Find(counters []Counter, name string) Reading[uint64] {
	for _, counter := range counters {
		if counter.Name == name {
			return Read(counter.Value)
		}
	}
	return Reading[uint64]{}
}

// CounterLimit is the value at which a file of counters/ sticks, from the field
// widths of the PortCounters attribute. The four traffic counters are 64 bits
// wide where the device has PortCountersExtended, which sysfs does not say; a
// 64-bit counter rests on exactly the 32-bit limit too rarely to matter.
func CounterLimit(name string) uint64 {
	switch name {
	case "local_link_integrity_errors", "excessive_buffer_overrun_errors":
		return 1<<4 - 1
	case "link_error_recovery", "link_downed", "port_xmit_constraint_errors", "port_rcv_constraint_errors":
		return math.MaxUint8
	case "symbol_error", "port_rcv_errors", "port_rcv_remote_physical_errors",
		"port_rcv_switch_relay_errors", "port_xmit_discards", "VL15_dropped":
		return math.MaxUint16
	case "port_xmit_wait", "port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets":
		return math.MaxUint32
	}
	return math.MaxUint64
}
