package collector

import (
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

var (
	netdevTable = &Table{Title: "Network interfaces"}

	carrierLosses = netdevTable.counter("ib_netdev_carrier_losses_total",
		"Times that the port's interface lost its carrier.", perPort()...)
	netdevMTU     = netdevTable.gauge("ib_netdev_mtu_bytes", "MTU of the port's interface.", perPort()...)
	bondMembers   = netdevTable.gauge("ib_netdev_bond_members", "Interfaces in the port's bond.", perPort()...)
	bondMembersUp = netdevTable.gauge("ib_netdev_bond_members_up", "Interfaces in the port's bond that have a link.",
		perPort()...)
	bondMemberUp = netdevTable.gauge("ib_netdev_bond_member_up",
		"1 while this member of the port's bond has a link. 0 also for one that has left the bond.",
		perPort("member", "pci_address")...)

	pauseFrames = netdevTable.counter("ib_netdev_pause_frames_total",
		"Pause frames, by priority (0 to 7, global, or any where the driver only has their sum). "+
			"Received ones told this port to stop.", perPort("direction", "priority")...)
	pauseTime = netdevTable.counter("ib_netdev_pause_seconds_total",
		"Time that pause frames held traffic back.", perPort("direction", "priority")...)
	pauseStorms = netdevTable.counter("ib_netdev_pause_storms_total",
		"Times that the adapter sent pause frames for too long: level warning or error.", perPort("level")...)
	portDiscards = netdevTable.counter("ib_netdev_discards_total", "Packets that the physical port dropped.",
		perPort("direction")...)
	priorityDiscards = netdevTable.counter("ib_netdev_priority_discards_total",
		"Received packets dropped, by priority and cause: port_buffer, host_buffer or congestion.",
		perPort("priority", "cause")...)
	crcErrors = netdevTable.counter("ib_netdev_crc_errors_total", "Frames received with a bad checksum.",
		perPort()...)
	fecCorrected = netdevTable.counter("ib_netdev_fec_corrections_total",
		"Bits that forward error correction repaired.", perPort()...)
	fecUncorrected = netdevTable.counter("ib_netdev_fec_uncorrected_errors_total",
		"Symbol errors that forward error correction could not repair.", perPort()...)
	moduleEvents = netdevTable.counter("ib_netdev_module_events_total",
		"Cable module events: unplug, high_temp, bad_shorted or bus_stuck.", perPort("event")...)

	statistics = ethtoolStatistics()
)

// statistic is the series that an ethtool statistic feeds.
type statistic struct {
	metric *Metric
	labels []string
}

const microsecondsPerSecond = 1e6

// ethtoolStatistics maps names to series. Those that it spells out are mlx5's.
func ethtoolStatistics() map[string]statistic {
	table := map[string]statistic{
		"tx_pause_storm_warning_events": {pauseStorms, []string{"warning"}},
		"tx_pause_storm_error_events":   {pauseStorms, []string{"error"}},
	}
	for metric, names := range map[*Metric][]string{
		crcErrors: host.CRCStatistics, fecCorrected: host.CorrectedStatistics, fecUncorrected: host.SymbolStatistics,
	} {
		for _, name := range names {
			table[name] = statistic{metric, nil}
		}
	}
	for name, pause := range host.PauseStatistics() {
		metric := pauseFrames
		if pause.Microseconds {
			metric = pauseTime
		}
		table[name] = statistic{metric, []string{pause.Direction, pause.Priority}}
	}
	for _, event := range []string{"unplug", "high_temp", "bad_shorted", "bus_stuck"} {
		table["module_"+event] = statistic{moduleEvents, []string{event}}
	}
	for prefix, direction := range map[string]string{"rx_": "receive", "tx_": "transmit"} {
		table[prefix+"discards_phy"] = statistic{portDiscards, []string{direction}}
	}
	for suffix, cause := range map[string]string{
		"_discards": "port_buffer", "_buf_discard": "host_buffer", "_cong_discard": "congestion",
	} {
		for number := range 8 {
			priority := strconv.Itoa(number)
			table["rx_prio"+priority+suffix] = statistic{priorityDiscards, []string{priority, cause}}
		}
	}
	return table
}

// ServesStatistic reports whether an ethtool statistic has a series.
func ServesStatistic(name string) bool {
	return statistics[name].metric != nil || signalStatistics[name].Counter != ""
}

func collectNetdev(status *monitor.Status, out *Samples) {
	for i := range status.Verdict.Ports {
		collectBondMembers(&status.Verdict.Ports[i], out)
	}
	for _, port := range status.Host.Ports() {
		addReading(out, carrierLosses, port.Netdev.CarrierLosses, port.ID)
		addReading(out, netdevMTU, port.Netdev.MTU, port.ID)
		collectBond(port, out)
		collectSignal(port, out)
		for _, counter := range port.Netdev.Statistics {
			series := statistics[counter.Name]
			value := float64(counter.Value)
			if series.metric == pauseTime {
				value /= microsecondsPerSecond
			}
			if series.metric != nil {
				out.addPort(series.metric, value, port.ID, series.labels...)
			}
		}
	}
}

func collectBond(port *host.Port, out *Samples) {
	if len(port.Netdev.Members) == 0 {
		return
	}
	var up float64
	for _, member := range port.Netdev.Members {
		up += oneIf(member.Up)
	}
	out.addPort(bondMembers, float64(len(port.Netdev.Members)), port.ID)
	out.addPort(bondMembersUp, up, port.ID)
}
