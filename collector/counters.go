package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

var (
	counterTable = &Table{Title: "Port counters"}

	// portCounters gives each file of counters/ the name that node_exporter does.
	portCounters = map[string]*Metric{
		"port_rcv_data":                   portCounter("port_data_received_bytes", "Bytes received."),
		"port_xmit_data":                  portCounter("port_data_transmitted_bytes", "Bytes sent."),
		"port_rcv_packets":                portCounter("port_packets_received", "Packets received."),
		"port_xmit_packets":               portCounter("port_packets_transmitted", "Packets sent."),
		"unicast_rcv_packets":             portCounter("unicast_packets_received", "Unicast packets received."),
		"unicast_xmit_packets":            portCounter("unicast_packets_transmitted", "Unicast packets sent."),
		"multicast_rcv_packets":           portCounter("multicast_packets_received", "Multicast packets received."),
		"multicast_xmit_packets":          portCounter("multicast_packets_transmitted", "Multicast packets sent."),
		"symbol_error":                    portCounter("symbol_error", "Minor errors on the link's lanes."),
		"link_error_recovery":             portCounter("link_error_recovery", "Times that the link retrained and stayed up."),
		"link_downed":                     portCounter("link_downed", "Times that retraining failed and the link went down."),
		"port_rcv_errors":                 portCounter("port_errors_received", "Packets received with an error."),
		"port_rcv_remote_physical_errors": portCounter("port_receive_remote_physical_errors", "Packets received that an earlier hop had marked bad."),
		"port_rcv_switch_relay_errors":    portCounter("port_receive_switch_relay_errors", "Packets received that could not be forwarded."),
		"port_rcv_discards":               portCounter("port_discards_received", "Inbound packets dropped."),
		"port_xmit_discards":              portCounter("port_discards_transmitted", "Outbound packets dropped because the port was down or congested."),
		"port_rcv_constraint_errors":      portCounter("port_constraint_errors_received", "Inbound packets dropped by a partition or raw filter."),
		"port_xmit_constraint_errors":     portCounter("port_constraint_errors_transmitted", "Outbound packets dropped by a partition or raw filter."),
		"local_link_integrity_errors":     portCounter("local_link_integrity_errors", "Times that physical errors passed their threshold."),
		"excessive_buffer_overrun_errors": portCounter("excessive_buffer_overrun_errors", "Times that receive buffer overruns passed their threshold."),
		"VL15_dropped":                    portCounter("vl15_dropped", "Management packets dropped."),
		"port_xmit_wait":                  portCounter("port_transmit_wait", "Ticks in which the port had data but could send none."),
	}
	saturated = counterTable.gauge("ib_saturated", "1, present while a counter is stuck at its maximum and so shows no more events.", perPort("counter")...)
)

func portCounter(name, help string) *Metric {
	return counterTable.counter("ib_"+name+"_total", help, perPort()...)
}

// bytesPerWord is the unit of the data counters, at every link width.
const bytesPerWord = 4

func collectCounters(status *monitor.Status, out *Samples) {
	for _, port := range status.Host.Ports() {
		for _, counter := range port.Counters {
			collectCounter(port.ID, counter, out)
		}
		if port.HasCounters {
			continue
		}
		for _, flow := range [...]host.Flow{host.BytesReceived, host.BytesSent, host.PacketsReceived, host.PacketsSent} {
			addReading(out, portCounters[flow.File], flow.FromHardware(port), port.ID)
		}
	}
}

func collectCounter(id host.PortID, counter host.Counter, out *Samples) {
	metric, value := portCounters[counter.Name], float64(counter.Value)
	if metric == nil {
		if metric = unlistedCounter(counter.Name); metric == nil {
			return
		}
	}
	if counter.Name == host.BytesReceived.File || counter.Name == host.BytesSent.File {
		value *= bytesPerWord
	}
	out.addPort(metric, value, id)
	if counter.Saturated {
		out.addPort(saturated, 1, id, counter.Name)
	}
}
