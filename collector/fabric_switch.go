package collector

import (
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

const guessHelp = " NVIDIA does not document this field, so its meaning is a guess."

var (
	switchHardwareTable = &Table{Title: "Hardware of switches"}

	switchInfo = switchHardwareTable.gauge("ib_fabric_switch_info",
		"1 for each NVIDIA switch that has answered about its hardware. Needs --collector.phy. "+
			"What a switch does not offer has an empty label, or no series.",
		"guid", "name", "product", "part", "revision", "serial", "board_id", "firmware_version")
	switchMissing = switchHardwareTable.gauge("ib_fabric_switch_missing_info",
		"1, present for an NVIDIA switch whose hardware is not known, with the reason: pending, unsupported or silent.",
		"guid", "name", "reason")
	switchProblem = switchHardwareTable.gauge("ib_fabric_switch_problem",
		"1, present while a supply, a fan or the temperature of the switch is at fault.",
		"guid", "problem", "severity")
	switchRead = switchHardwareTable.gauge("ib_fabric_switch_read_timestamp_seconds",
		"When the switch's hardware was last read, by the sweeper's clock.", "guid")
	switchUptime = switchHardwareTable.gauge("ib_fabric_switch_uptime_seconds",
		"Time since the switch's chip started, as of that reading.", "guid")
	switchTemperature = switchHardwareTable.gauge("ib_fabric_switch_temperature_celsius",
		"Temperature of the chip's hottest point.", "guid")
	switchPeak = switchHardwareTable.gauge("ib_fabric_switch_temperature_peak_celsius",
		"The highest that the chip has measured.", "guid")
	switchLimit = switchHardwareTable.gauge("ib_fabric_switch_temperature_limit_celsius",
		"The chip's own warning level.", "guid")
	switchFan = switchHardwareTable.gauge("ib_fabric_switch_fan_rpm",
		"Turns per minute, as the switch gives them. fan numbers a tachometer, of which a drawer may have two.",
		"guid", "fan")
	switchFanFlag = switchHardwareTable.gauge("ib_fabric_switch_fan_flag_info",
		"1, present while the switch flags a fan as too_slow or too_fast. A flag alone is no problem.",
		"guid", "fan", "flag")
	supplyPresent = switchHardwareTable.gauge("ib_fabric_switch_supply_present",
		"1 when the bay has a power supply in it."+guessHelp, "guid", "supply")
	supplyInfo = switchHardwareTable.gauge("ib_fabric_switch_supply_info",
		"1 for each power supply that is present."+guessHelp, "guid", "supply", "part", "serial")
	supplyPowered = switchHardwareTable.gauge("ib_fabric_switch_supply_powered",
		"1 when the supply's DC output is good."+guessHelp, "guid", "supply")
	supplyFan = switchHardwareTable.gauge("ib_fabric_switch_supply_fan_ok",
		"1 when the supply's own fan is good."+guessHelp, "guid", "supply")
	supplyWatts = switchHardwareTable.gauge("ib_fabric_switch_supply_power_watts",
		"The supply's load. Two healthy ones may differ fivefold."+guessHelp, "guid", "supply")
)

func collectSwitchHardware(verdict *fabric.Verdict, out *Samples) {
	for _, subnet := range verdict.Subnets {
		for _, node := range subnet.Nodes {
			if node.HardwareGap != cable.NoGap {
				out.add(switchMissing, 1, node.GUID.String(), node.NodeName(), string(node.HardwareGap))
			}
			if !node.Hardware.Blank() {
				collectChassis(node, out)
			}
		}
	}
	for i := range verdict.SwitchProblems {
		p := &verdict.SwitchProblems[i]
		out.add(switchProblem, 1, p.Subject, string(p.Kind), string(p.Severity))
	}
}

func collectChassis(node *graph.Node, out *Samples) {
	guid := node.GUID.String()
	h := node.Hardware
	out.add(switchInfo, 1, guid, node.NodeName(), h.Nameplate.Product, h.Nameplate.Part, h.Nameplate.Revision,
		h.Nameplate.Serial, node.Firmware.BoardID, node.Firmware.Version)
	if !h.Time.IsZero() {
		out.add(switchRead, timestamp(h.Time), guid)
	}
	addIfOffered(out, switchUptime, h.Uptime.Seconds(), guid)
	addIfOffered(out, switchTemperature, h.Temperature.Now, guid)
	addIfOffered(out, switchPeak, h.Temperature.Peak, guid)
	addIfOffered(out, switchLimit, h.Temperature.Warning, guid)
	for _, fan := range h.Fans {
		number := strconv.Itoa(fan.Number)
		out.add(switchFan, float64(fan.RPM), guid, number)
		if fan.TooSlow {
			out.add(switchFanFlag, 1, guid, number, "too_slow")
		}
		if fan.TooFast {
			out.add(switchFanFlag, 1, guid, number, "too_fast")
		}
	}
	for _, supply := range h.Supplies {
		collectSupply(supply, guid, out)
	}
}

func collectSupply(supply phy.Supply, guid string, out *Samples) {
	number := strconv.Itoa(supply.Number)
	out.add(supplyPresent, oneIf(supply.Present), guid, number)
	if !supply.Present {
		return
	}
	out.add(supplyInfo, 1, guid, number, supply.Part, supply.Serial)
	out.add(supplyPowered, oneIf(supply.Powered), guid, number)
	if supply.Fan != "" {
		out.add(supplyFan, oneIf(supply.Fan == phy.SupplyFanGood), guid, number)
	}
	addIfOffered(out, supplyWatts, float64(supply.Watts), guid, number)
}

// addIfOffered leaves out a zero, which is how a switch says that it has no such reading.
func addIfOffered(out *Samples, metric *Metric, value float64, labels ...string) {
	if value != 0 {
		out.add(metric, value, labels...)
	}
}
