package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// The panels on bit errors and optics, which hosts' ports and switches' ports share.

const (
	multiple   = "suffix:×"
	decibels   = units.Decibel
	lightLevel = units.DecibelMilliWatt
	celsius    = units.Celsius
	errorRate  = units.ScientificNotation

	noModules = "No module has been read. Optical ones need --collector.phy"
)

// physicalLayer names one family of series.
type physicalLayer struct {
	// prefix is "ib_" or "ib_fabric_", and keys tell its ports apart.
	prefix, keys, matchers string
}

func (p physicalLayer) series(name, matchers string) string {
	return p.prefix + name + "{" + strings.TrimRight(p.matchers+", "+matchers, ", ") + "}"
}

func (p physicalLayer) by(aggregation, expression string) string {
	return fmt.Sprintf("%s by (%s) (%s)", aggregation, p.keys, expression)
}

// errorsAgainstLimit is the bit error rate over the exporter's default window, as a
// multiple of its default warning limit. links has the ports' speed, and matchers select InfiniBand in it.
func (p physicalLayer) errorsAgainstLimit(errors, links, infiniBand string) string {
	limitAt := func(speeds, limit string) string {
		return limit + " * " + p.by("group", p.series(links, fmt.Sprintf("speed=~%q, %s", speeds, infiniBand)))
	}
	return fmt.Sprintf("%s / (8 * %s) / (%s or %s or 1e-12 * %s)", p.by("max", errors),
		p.by("max", p.series("rate_bytes_per_second", "")+" > 0"),
		limitAt("HDR|NDR|XDR", "1e-14"), limitAt("EDR", "1e-13"), p.by("group", p.series(links, "")))
}

// weakestLight is in dBm. A dark lane is drawn at -40, the least that a module reports.
func (p physicalLayer) weakestLight() string {
	return "10 * log10(1000 * clamp_min(" + p.by("min", p.series("module_receive_power_watts", "")) + ", 1e-7))"
}

func (p physicalLayer) lightAlarm() string {
	return "10 * log10(1000 * " +
		p.by("max", p.series("module_receive_power_limit_watts", `limit="low_alarm"`)+" > 0") + ")"
}

func (p physicalLayer) lightMargin() string { return p.weakestLight() + " - " + p.lightAlarm() }

// errorRate spans an hour, since these registers are read only now and then.
func (p physicalLayer) errorRate(kind string) string {
	over := func(name string) string { return p.by("sum", "increase("+p.series(name, "")+"[1h])") }
	return over("phy_"+kind+"_errors_total") + " / (8 * " + over("phy_received_bytes_total") + " > 0)"
}

// moduleValues are the columns of a table of modules. only narrows each to the table's rows.
func (p physicalLayer) moduleValues(only func(string) string) []value {
	return []value{
		{title: "margin", unit: decibels, query: only(p.lightMargin())},
		{title: "weakest light", unit: lightLevel, query: only(p.weakestLight())},
		{title: "temperature", unit: celsius, query: only(p.by("max", p.series("module_temperature_celsius", "")))},
		{title: "BER before FEC", unit: errorRate, query: only(p.errorRate("raw"))},
		{title: "BER after FEC", unit: errorRate, query: only(p.errorRate("effective"))},
	}
}

const (
	limitDescription = "Symbol errors in 15 minutes, as a multiple of the default warning limit for the link's " +
		"speed. A link above 1 has `link_errors`."
	moduleDescription = "`margin` is from the weakest lane's received light down to the module's own alarm. " +
		"Bit error rates (BER) are over an hour."
)

func nodePhysicalLayer() row {
	p := physicalLayer{"ib_", "device, port", onNode}
	errors := fmt.Sprintf("rate(ib_symbol_error_total{%s}[15m]) or "+
		"rate(ib_netdev_fec_uncorrected_errors_total{%[1]s}[15m])", onNode)
	modules := value{query: p.by("group", p.series("module_info", "")) +
		" * on (device, port) group_left (vendor, part, serial) " +
		"topk by (device, port) (1, " + p.series("module_info", "") + ")"}
	return row{"Bit errors and optics", []panel{
		graph{
			title:       "Bit errors against their limit",
			width:       12,
			unit:        multiple,
			empty:       "No port counts its bit errors",
			description: limitDescription,
			lines: []line{
				{portLegend, p.errorsAgainstLimit(errors, "port_info", `link_layer="InfiniBand"`)},
				{"warning limit", "group(" + p.series("symbol_error_total", "") + ")"},
			},
		},
		graph{
			title: "Light received", width: 12, unit: lightLevel, empty: noModules,
			description: "The weakest lane of each port, and the highest of the modules' alarms for low light. " +
				"A slow decline is a dirty connector or an aging laser.",
			lines: []line{{portLegend, p.weakestLight()}, {"low alarm", "max(" + p.lightAlarm() + ")"}},
		},
		list{
			title: "Modules", width: 24, height: 10, sortBy: "device", empty: noModules, description: moduleDescription,
			labels: []string{"device", "port"}, details: []string{"vendor", "part", "serial"},
			values: append([]value{modules}, p.moduleValues(func(query string) string { return query })...),
		},
	}}
}

func fabricPhysicalLayer() row {
	p := physicalLayer{"ib_fabric_", endKeys, inJobs}
	errors := p.errorsAgainstLimit("rate("+p.series("symbol_error_total", "")+"[15m]) > 0", "link_info", "")
	weakest := "bottomk(20, " + p.lightMargin() + ")"
	return row{"Bit errors and optics", []panel{
		list{
			title:       "Bit errors against their limit",
			width:       8,
			height:      8,
			labels:      ends(),
			empty:       "No bit errors",
			description: limitDescription,
			values:      []value{{title: "of limit", unit: multiple, query: withEndNames("topk(20, " + errors + ")")}},
		},
		list{
			title: "Weakest light", width: 16, height: 8, labels: ends(), ascending: true, empty: noModules,
			description: "The 20 switch ports whose light is nearest to its limit. " + moduleDescription,
			values: p.moduleValues(func(query string) string {
				return withEndNames("(" + query + ") and " + weakest)
			}),
		},
	}}
}
