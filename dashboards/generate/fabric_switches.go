package main

import "fmt"

func fabricSwitches() row {
	const keys = "cluster, guid"
	of := func(aggregation, name string) string {
		return fmt.Sprintf("%s by (%s) (ib_fabric_switch_%s{%s})", aggregation, keys, name, inJobs)
	}
	supplies := func(name string) string {
		return fmt.Sprintf("sum by (%s) (max by (%[1]s, supply) (ib_fabric_switch_supply_%s{%s}))", keys, name, inJobs)
	}
	known := of("group", "info")
	status := fmt.Sprintf("%s or 0 * %s", of("max", "problem"), known)
	return row{"Switches", []panel{list{
		title: "Hardware", width: 24, height: 8, tiesBy: []string{"name"},
		empty: "No switch has told of its hardware. That needs --collector.phy",
		description: "NVIDIA switches, those with a problem first. " +
			"NVIDIA does not document the supplies' fields, so their meaning is a guess.",
		labels: []string{"name"}, details: []string{"product", "serial", "firmware_version"},
		values: []value{
			{title: "status", unit: count, names: levels(), query: shortened(
				with(status, keys, "name, product, serial, firmware_version", "ib_fabric_switch_info{"+inJobs+"}"), "name")},
			{title: "temperature", unit: celsius, query: of("max", "temperature_celsius")},
			{title: "limit", unit: celsius, query: of("min", "temperature_limit_celsius")},
			{title: "slowest fan", unit: fanSpeed, query: of("min", "fan_rpm")},
			{title: "supplies", unit: count, query: supplies("present")},
			{title: "powered", unit: count, query: supplies("powered")},
			{title: "uptime", unit: seconds, query: of("max", "uptime_seconds")},
		},
	}}}
}
