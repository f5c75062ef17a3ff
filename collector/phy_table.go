package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// phyMetrics are the physical layer's, for host ports or for switch ports.
type phyMetrics struct {
	counts                           map[phy.Counter]scaledMetric
	sensors, limits                  map[phy.Quantity]*Metric
	module, length, lastDown, advice *Metric
	counting, read                   *Metric
}

const causeHelp = "What the physical layer shows to be behind a problem: a lane near its limits, " +
	"or a cable rated below its ports."

var (
	phyTable = &Table{Title: "Physical layer"}
	// member is empty, except for the interfaces of a bond.
	hostPHY = phyMetricsIn(phyTable, "ib_", func(more ...string) []string { return append(perPort("member"), more...) })

	phySuccess = phyTable.gauge("ib_phy_success",
		"1 when the latest reading of the port's registers or module gave something. Needs --collector.phy.",
		perPort("member")...)
	phyMissing = phyTable.gauge("ib_phy_missing_info", "1, present while ib_phy_success is 0, with the reason.",
		perPort("member", "reason")...)
	phyCause = phyTable.gauge("ib_phy_cause_info", causeHelp, perPort("problem", "cause")...)

	fabricPHYTable   = &Table{Title: "Physical layer of switch ports"}
	fabricPHY        = phyMetricsIn(fabricPHYTable, "ib_fabric_", perEnd)
	fabricPHYCause   = fabricPHYTable.gauge("ib_fabric_phy_cause_info", causeHelp, "cable", "problem", "cause")
	fabricPHYMissing = fabricPHYTable.gauge("ib_fabric_phy_missing_info",
		"1, present for an NVIDIA switch whose registers have not been read, with the reason.", "guid", "name",
		"reason")
)

func phyMetricsIn(table *Table, prefix string, labels func(more ...string) []string) *phyMetrics {
	m := &phyMetrics{
		counts: map[phy.Counter]scaledMetric{}, sensors: map[phy.Quantity]*Metric{}, limits: map[phy.Quantity]*Metric{},
	}
	count := func(counter phy.Counter, scale float64, name, help string, of ...string) {
		m.counts[counter] = scaledMetric{table.counter(prefix+"phy_"+name+"_total", help, labels(of...)...), scale}
	}
	count(phy.ReceivedBits, 1.0/8, "received_bytes",
		"All that the lanes have carried, idle or not. An error rate is errors divided by 8 times this.")
	count(phy.RawErrors, 1, "raw_errors",
		"Bits that arrived wrong, before any correction. Healthy fast links have many.", "lane")
	count(phy.CorrectedBits, 1, "corrections", "Bits that forward error correction (FEC) repaired.")
	count(phy.EffectiveErrors, 1, "effective_errors", "Bits still wrong after FEC.")
	count(phy.SymbolErrors, 1, "symbol_errors", "Bits still wrong after FEC and retransmission.")
	count(phy.Codewords, 1, "fec_codewords",
		"The FEC histogram: codewords received, by how many symbols were wrong in them, such as 3 or 8-15.", "errors")
	if prefix == "ib_" { // Only ethtool has these.
		count(phy.CorrectedBlocks, 1, "fec_corrected_blocks", "Blocks that FEC repaired.")
		count(phy.UncorrectableBlocks, 1, "fec_uncorrectable_blocks", "Blocks that FEC could not repair.")
	}
	count(phy.Retransmission, 1, "retransmission_codewords",
		"Codewords under link-level retransmission: received, rejected, uncorrectable, sent or sent_again.", "outcome")
	count(phy.RetryEvents, 1, "retransmission_events",
		"Times that link-level retransmission had to retry or to sync.", "event")

	gauge := func(name, help string, more ...string) *Metric {
		return table.gauge(prefix+name, help, labels(more...)...)
	}
	m.counting = gauge("phy_counting_seconds", "Time since any program cleared these counts, as of the reading.")
	m.read = gauge("phy_read_timestamp_seconds", "When the port's registers or module were last read.")
	m.lastDown = gauge("phy_last_down_info",
		"Why the link last went down, in words and as the firmware's code, and whose receiver lost it: "+
			"local or remote.", "reason", "code", "receiver")
	m.advice = gauge("phy_advice_info", "The firmware's own diagnosis, present while it has one.", "advice", "code")
	m.module = gauge("module_info",
		"The last known module or cable in the port. rated is its best InfiniBand speed.", "vendor", "part",
		"serial", "rated")
	m.length = gauge("module_length_meters", "Length of the cable, if it does not come off the module.")
	sensor := func(quantity phy.Quantity, name, unit, help string, lane ...string) {
		m.sensors[quantity] = gauge("module_"+name+"_"+unit, help, lane...)
		m.limits[quantity] = gauge("module_"+name+"_limit_"+unit,
			"The module's own limits for that: low_alarm, high_alarm, low_warning or high_warning.", "limit")
	}
	sensor(phy.Temperature, "temperature", "celsius", "Temperature of the module.")
	sensor(phy.Voltage, "supply", "volts", "Supply voltage of the module.")
	sensor(phy.ReceivePower, "receive_power", "watts", "Light that arrives. In dBm it is 10 * log10(1000 * watts).",
		"lane")
	sensor(phy.TransmitPower, "transmit_power", "watts", "Light that is sent.", "lane")
	sensor(phy.Bias, "bias", "amperes", "Current through the laser.", "lane")
	return m
}
