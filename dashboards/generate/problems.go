package main

import "fmt"

// The tables of problems and their counts read what the alerts read, so that the two agree: the open incidents of hosts
// and of sweeps, and the alerts that have no incident behind them.

const (
	firingAlerts = `alertname=~"IB.+", alertstate="firing", `
	// unexplained leaves out the alerts of incidents. They have the label problem, but for these that drop it.
	unexplained = `problem="", alertname!~"IB(ManyLinks.+|HostSlow|FabricNodeSilent|FabricNoMaster)", `

	hostAlertKeys = portKeys + ", node, switch, rail, board_id, problem"
	sweptKeys     = "cluster, cable, subnet, subject, problem"
)

// alertLevels is problemLevel for the firing alerts that have no incident behind them. Each has its name as its problem.
func alertLevels(keys, matchers string) string {
	levelOf := fmt.Sprintf(`2 * (ALERTS{%s} and on (severity) ALERTS{%sseverity="critical"}) or ALERTS{%[1]s}`,
		firingAlerts+unexplained+matchers, firingAlerts)
	return fmt.Sprintf(`max by (%s) (label_join(%s, "problem", "", "alertname"))`, keys, levelOf)
}

// alertStarts is when those became pending, in seconds.
func alertStarts(keys, matchers string) string {
	return fmt.Sprintf(`max by (%s) (label_join(ALERTS_FOR_STATE{alertname=~"IB.+", problem="", %s}, `+
		`"problem", "", "alertname"))`, keys, matchers)
}

// hostIncidents are kept while a node is silent, or has forgotten them. One that pages is critical, even if its node
// calls it a warning because its switch is in doubt.
func hostIncidents(matchers string) string {
	pages := fmt.Sprintf(`2 * ALERTS{alertname="IBPortUnreachable", alertstate="firing", severity="critical", %s}`, matchers)
	return fmt.Sprintf("max by (%s, node, problem) (%s or %s)",
		portKeys, problemLevel("port:ib_incident:open", matchers), pages)
}

// hostAlerts are those on anything but a swept cable, or a port that has an incident.
func hostAlerts(matchers string) string {
	return fmt.Sprintf(`%s unless on (%s) port:ib_incident:open{port!="", %s}`,
		alertLevels(hostAlertKeys, `cable="", `+matchers), portKeys, matchers)
}

// sweptLevels are the open incidents of sweeps, and the alerts on swept cables that have none.
func sweptLevels() string {
	return fmt.Sprintf("max by (%s, switch) (%s) or on (cluster, cable) %s", sweptKeys,
		problemLevel("cable:ib_incident:open", inCluster), alertLevels("cluster, cable, problem", `cable!="", `+inCluster))
}

// problemCount counts the problems of one level. It is absent when evidence has no data.
func problemCount(problems string, level int, evidence string) string {
	return countOf(fmt.Sprintf("(%s) == %d", problems, level), evidence)
}

// problemColumns are the queries of a table of problems. They differ by what the problems are of.
type problemColumns struct {
	// named has the labels part and cabled_to, and the level as its value. The others are in bytes and seconds.
	named, rate, expected, since string
}

func (c problemColumns) or(other problemColumns) problemColumns {
	return problemColumns{
		named: c.named + " or " + other.named, rate: c.rate + " or " + other.rate,
		expected: c.expected + " or " + other.expected, since: c.since + " or " + other.since,
	}
}

func (c problemColumns) severity() value {
	return value{title: "severity", unit: count, names: levels(), query: c.named}
}

func (c problemColumns) start() value {
	return value{title: "since", unit: timeAgo, query: "(" + c.since + ") * 1000"}
}

func (c problemColumns) values() []value {
	return []value{
		c.severity(),
		{title: "rate", unit: bitRate, query: "(" + c.rate + ") * 8"},
		{title: "expected", unit: bitRate, query: "(" + c.expected + ") * 8"},
		c.start(),
	}
}

// hostStarts is when hosts' problems began. One that is no incident yet has a start by its node's clock, and an incident
// that only the rules remember takes its alert's.
func hostStarts(rows, matchers string) string {
	const keys = portKeys + ", problem"
	return valueOf(rows, keys, fmt.Sprintf("time() - ib_incident_age_seconds{%s} or on (%s) "+
		"ib_problem_since_timestamp_seconds{%[1]s} or on (%[2]s) ALERTS_FOR_STATE{%[1]s}", matchers, keys))
}

// hostColumns takes the levels of hosts' problems.
func hostColumns(rows, matchers string) problemColumns {
	// A node that has forgotten its past expects too little.
	expected := fmt.Sprintf(`ib_expected_rate_bytes_per_second{%s} or `+
		`max_over_time(port:ib_rate_bytes_per_second:noted{of="port", %[1]s}[7d]) `+
		"and on (%s) port:ib_shortfall:timestamp_seconds", matchers, portKeys)
	named := withLastOf(withCabledTo(rows, matchers), "part", "board_id", "rail", "switch")
	return problemColumns{
		named:    withPortName(shortened(named, "part"), "part", "device", "port"),
		rate:     valueOf(rows, portKeys, "ib_rate_bytes_per_second{"+matchers+"}"),
		expected: valueOf(rows, portKeys, expected),
		since: hostStarts(rows, matchers) + " or " +
			valueOf(rows, hostAlertKeys, alertStarts(hostAlertKeys, matchers)),
	}
}

// sweptColumns takes the levels of sweeps' problems. It shows a cable from the end that its label names.
func sweptColumns(rows string) problemColumns {
	rows = fmt.Sprintf(`label_replace(label_replace(%s, "guid", "$1", "cable", "(.+):.+"), "port", "$1", "cable", ".+:(.+)")`,
		rows)
	starts := fmt.Sprintf("time() - ib_fabric_incident_age_seconds{%s} or on (%s) "+
		"ib_fabric_problem_since_timestamp_seconds{%[1]s} or on (%[2]s) ALERTS_FOR_STATE{%[1]s} or on (%[2]s) %[3]s",
		inCluster, sweptKeys, alertStarts(sweptKeys, inCluster))
	links := fmt.Sprintf("ib_fabric_link_info{%s} and on (%s) %s", inCluster, endKeys, rows)
	// Only the first has the faceplate's markings, and only while a sweep sees the problem.
	names := fmt.Sprintf("ib_fabric_problem_ends_info{%s} or on (cluster, cable) %s", inCluster,
		withPortName(withPortName(links, "part", "name", "port"), "cabled_to", "neighbor", "neighbor_port"))
	named := withIfKnown(withLastOf(rows, "part", "subnet", "cable", "subject", "switch"),
		"cluster, cable", "part, cabled_to", names)
	return problemColumns{
		named:    shortened(shortened(named, "part"), "cabled_to"),
		rate:     valueOf(rows, endKeys, "ib_fabric_rate_bytes_per_second{"+inCluster+"}"),
		expected: valueOf(rows, endKeys, "ib_fabric_expected_rate_bytes_per_second{"+inCluster+"}"),
		since:    valueOf(rows, sweptKeys, starts),
	}
}
