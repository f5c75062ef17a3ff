package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

var (
	counterTable = &Table{Title: "Port counters"}

	portCounters = countersIn(counterTable, "ib_", perPort(), func(host.PortCounter) bool { return true })
	saturated    = counterTable.gauge("ib_saturated",
		"1, present while a counter is stuck at its maximum and so shows no more events.", perPort("counter")...)
	countersHidden = counterTable.gauge("ib_port_counters_hidden",
		"1, present when the kernel hides the port's counters because the exporter is not in the host's "+
			"network namespace.", perPort()...)
	slowDowns = counterTable.counter("ib_congestion_notifications_received_total",
		"Congestion notifications that told the port to slow down, whatever its driver calls them.", perPort()...)
)

// scaledMetric is the metric of a port counter, and what one count is worth in its unit.
type scaledMetric struct {
	*Metric
	scale float64
}

// countersIn adds the port counters that are wanted to a table, and returns them by file name.
func countersIn(
	table *Table, prefix string, labels []string, wanted func(host.PortCounter) bool,
) map[string]scaledMetric {
	metrics := map[string]scaledMetric{}
	for counter := range host.PortCounters() {
		if wanted(counter) {
			metrics[counter.File] = scaledMetric{
				table.counter(prefix+counter.Metric+"_total", counter.Help, labels...), counter.Scale,
			}
		}
	}
	return metrics
}

func collectCounters(status *monitor.Status, out *Samples) {
	for i := range status.Verdict.Ports {
		if port := &status.Verdict.Ports[i]; port.CountersHidden() {
			out.addPort(countersHidden, 1, port.ID)
		}
	}
	for _, port := range status.Host.Ports() {
		for _, counter := range port.Counters {
			if counter, known := status.Gathered.Widened(port.ID, counter); known {
				collectCounter(port.ID, counter, out)
			}
		}
		addReading(out, slowDowns, host.SlowDowns.FromHardware(port), port.ID)
		if port.HasCounters {
			continue
		}
		for _, flow := range [...]host.Flow{
			host.BytesReceived, host.BytesSent, host.PacketsReceived, host.PacketsSent,
		} {
			addReading(out, portCounters[flow.File()].Metric, flow.FromHardware(port), port.ID)
		}
	}
}

func collectCounter(id host.PortID, counter host.Counter, out *Samples) {
	metric, listed := portCounters[counter.Name]
	if !listed {
		metric = scaledMetric{unlistedCounter(counter.Name), 1}
	}
	if metric.Metric == nil {
		return
	}
	out.addPort(metric.Metric, float64(counter.Value)*metric.scale, id)
	if counter.Saturated {
		out.addPort(saturated, 1, id, counter.Name)
	}
}
