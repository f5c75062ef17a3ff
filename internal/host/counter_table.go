package host

import (
	"iter"
	"math"
	"regexp"
	"slices"
)

// CounterClass says what a counter's rise means.
type CounterClass uint8

// The classes.
const (
	// Traffic is no fault.
	Traffic CounterClass = iota
	// Congestion is time that a port spent waiting to send.
	Congestion
	// CableError is damage on this very link.
	CableError
	// OtherError is a loss whose cause may lie elsewhere.
	OtherError
)

// PortCounter is one of the counters that InfiniBand defines for every port, a host's or a switch's.
type PortCounter struct {
	// File is its name in sysfs, by which it is known everywhere.
	File string
	// Bits is its width in the PortCounters attribute, at whose maximum it
	// sticks. It is 0 for a counter that the attribute lacks.
	Bits int
	// BitOffset places it in PortCounters, and ExtendedOffset places its 8 bytes in PortCountersExtended.
	BitOffset, ExtendedOffset int
	// Scale is what one count is worth in the metric's unit.
	Scale float64
	Class CounterClass
	// Metric is the stem of its metrics' names, as node_exporter has it.
	Metric, Help string
}

// bytesPerWord is the unit of the data counters, at every link width.
const bytesPerWord = 4

var portCounters = []PortCounter{
	{"port_rcv_data", 32, 224, 16, bytesPerWord, Traffic, "port_data_received_bytes", "Bytes received."},
	{"port_xmit_data", 32, 192, 8, bytesPerWord, Traffic, "port_data_transmitted_bytes", "Bytes sent."},
	{"port_rcv_packets", 32, 288, 32, 1, Traffic, "port_packets_received", "Packets received."},
	{"port_xmit_packets", 32, 256, 24, 1, Traffic, "port_packets_transmitted", "Packets sent."},
	{"unicast_rcv_packets", 0, 0, 0, 1, Traffic, "unicast_packets_received", "Unicast packets received."},
	{"unicast_xmit_packets", 0, 0, 0, 1, Traffic, "unicast_packets_transmitted", "Unicast packets sent."},
	{"multicast_rcv_packets", 0, 0, 0, 1, Traffic, "multicast_packets_received", "Multicast packets received."},
	{"multicast_xmit_packets", 0, 0, 0, 1, Traffic, "multicast_packets_transmitted", "Multicast packets sent."},
	{"symbol_error", 16, 32, 72, 1, CableError, "symbol_error", "Minor errors on the link's lanes."},
	{
		"link_error_recovery", 8, 48, 80, 1, CableError, "link_error_recovery",
		"Times that the link retrained and stayed up.",
	},
	{"link_downed", 8, 56, 88, 1, OtherError, "link_downed", "Times that retraining failed and the link went down."},
	{"port_rcv_errors", 16, 64, 96, 1, CableError, "port_errors_received", "Packets received with an error."},
	{
		"port_rcv_remote_physical_errors", 16, 80, 104, 1, OtherError, "port_receive_remote_physical_errors",
		"Packets received that an earlier hop had marked bad.",
	},
	{
		"port_rcv_switch_relay_errors", 16, 96, 112, 1, OtherError, "port_receive_switch_relay_errors",
		"Packets received that could not be forwarded.",
	},
	{"port_rcv_discards", 0, 0, 0, 1, OtherError, "port_discards_received", "Inbound packets dropped."},
	{
		"port_xmit_discards", 16, 112, 120, 1, OtherError, "port_discards_transmitted",
		"Outbound packets dropped because the port was down or congested.",
	},
	{
		"port_rcv_constraint_errors", 8, 136, 136, 1, OtherError, "port_constraint_errors_received",
		"Inbound packets dropped by a partition or raw filter.",
	},
	{
		"port_xmit_constraint_errors", 8, 128, 128, 1, OtherError, "port_constraint_errors_transmitted",
		"Outbound packets dropped by a partition or raw filter.",
	},
	{
		"local_link_integrity_errors", 4, 152, 144, 1, CableError, "local_link_integrity_errors",
		"Times that physical errors passed their threshold.",
	},
	{
		"excessive_buffer_overrun_errors", 4, 156, 152, 1, OtherError, "excessive_buffer_overrun_errors",
		"Times that receive buffer overruns passed their threshold.",
	},
	{"VL15_dropped", 16, 176, 160, 1, OtherError, "vl15_dropped", "Management packets dropped."},
	{
		"port_xmit_wait", 32, 320, 168, 1, Congestion, "port_transmit_wait",
		"Ticks in which the port had data but could send none.",
	},
}

// PortCounters yields the table.
func PortCounters() iter.Seq[PortCounter] { return slices.Values(portCounters) }

func portCounter(file string) (PortCounter, bool) {
	if i := slices.IndexFunc(portCounters, func(c PortCounter) bool { return c.File == file }); i >= 0 {
		return portCounters[i], true
	}
	return PortCounter{}, false
}

// CounterLimit is the value at which a file of counters/ sticks. The four
// traffic counters are 64 bits wide where the device has PortCountersExtended,
// which sysfs does not say; a 64-bit counter rests on exactly the 32-bit limit
// too rarely to matter.
func CounterLimit(file string) uint64 {
	if counter, _ := portCounter(file); counter.Bits > 0 {
		return 1<<counter.Bits - 1
	}
	return math.MaxUint64
}

// errorWords picks the error counters that no table can list, since each driver has its own.
var errorWords = regexp.MustCompile(`(?i)err|discard|drop|downed|retrans|retry|retries|timeout|crc|` +
	`out_of_|duplicate|dup_req|nak|unresponsive|impaired|storm|^module_`)

// CountsErrors reports whether a counter of this name rises only when something goes wrong.
func CountsErrors(name string) bool {
	if counter, listed := portCounter(name); listed {
		return counter.Class == CableError || counter.Class == OtherError
	}
	return errorWords.MatchString(name)
}

// CountsCableErrors holds for the port counters that show damage on the port's own link.
func CountsCableErrors(name string) bool {
	counter, _ := portCounter(name)
	return counter.Class == CableError
}
