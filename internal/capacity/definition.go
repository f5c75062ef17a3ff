package capacity

import "fmt"

// definition is one series of single links. The rules record it, and a report
// evaluates it over the exporter's series for the time before they did.
type definition struct {
	// name is empty for a part of other definitions, which is not recorded by itself.
	name, comment string
	// promql names other definitions only through read.
	promql func(read reader) string
}

// reader gives PromQL for a definition's series, as one operand.
type reader func(*definition) string

// byName is the reader of the rules.
func byName(d *definition) string {
	if d.name == "" {
		return "(\n" + indent(d.promql(byName), "  ") + "\n)"
	}
	return d.name
}

// inline is the reader that spells a definition out, so that it needs no recording rules.
func inline(d *definition) string { return "(" + d.promql(inline) + ")" }

// linkKind is the definitions of hosts' ports, or of cables between switches.
type linkKind struct {
	// plural is what the names of sums call these links.
	plural string
	// base is 1 for each port, or each end of a cable, that the other definitions build on.
	base *definition
	// known is 1 for each link that counts, with the labels that name it. counted records that.
	known, counted                            *definition
	expected, negotiated, lost, used, payload *definition
	// measured and ceiling are nil for links that are not probed.
	measured, ceiling *definition
}

// loss is present only while a link falls short, so a year of it is small.
func (k *linkKind) loss(read reader) string {
	expected := read(k.expected)
	negotiated := read(k.negotiated)
	return withLabel(fmt.Sprintf("%s and %s == 0", expected, negotiated), "loss", "down") +
		"\nor " + withLabel(fmt.Sprintf("%s - (%s > 0) > 0", expected, negotiated), "loss", "degraded")
}

func withLabel(expression, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, expression, label, value)
}

func constant(promql string) func(reader) string { return func(reader) string { return promql } }

const (
	portKeys = "cluster, job, instance, device, port"
	endKeys  = "cluster, job, instance, guid, port"
	// inRecentSweep keeps the series of sweepers whose last result is not stale.
	inRecentSweep = "and on (cluster, job, instance) ib_fabric_sweep_age_seconds < 5 * ib_fabric_sweep_interval_seconds"
)

func hostPorts() *linkKind {
	k := &linkKind{plural: "ports"}
	k.base = &definition{"port:ib_cable:info",
		`The ports that are cables, with the labels that all other series inherit. In
stored series that have no role, virtual functions are left out. An exporter that
is scraped twice counts once. topk keeps a join one-to-one while an info label changes.`, constant(`(
  ib_expected_rate_bytes_per_second > bool 0
  unless ib_port_ignored
  unless ignoring (role) ib_port_role_info{role!="cable"}
  unless ignoring (port) (ib_device_virtual_function unless ignoring (port, role) ib_port_role_info{role="cable"})
  unless ignoring (device, port, node) (
    ib_node_info unless ignoring (node) topk by (cluster, instance) (1, ib_node_info)
  )
)
* on (` + portKeys + `) group_left (network, rail)
  topk by (` + portKeys + `) (1,
    ib_port_info or on (` + portKeys + `) ib_expected_rate_bytes_per_second > bool 0
  )
* on (cluster, job, instance) group_left (node)
  topk by (cluster, job, instance) (1,
    ib_node_info or on (cluster, job, instance) label_join(
      group by (cluster, job, instance) (ib_expected_rate_bytes_per_second), "node", "", "instance"
    )
  )`)}

	k.known = &definition{promql: func(read reader) string {
		return read(k.base) + `
unless ignoring (node, network, rail) (
  ib_expected_rate_bytes_per_second unless ib_rate_bytes_per_second
    unless on (cluster, job, instance, device) ib_problem{problem=~"device_(missing|failed)"} == 1
  or (ib_state_id < 4 and on (cluster, job, instance) ib_boot_grace == 1)
)`
	}}

	// Each of the others uses these ports only as a factor, which derivedPortQueries relies on.
	ofPorts := func(ports *definition, what, comment, promql string) *definition {
		return &definition{"port:ib_" + what + "_bytes_per_second:sum", comment, func(read reader) string {
			return read(ports) + " * ignoring (node, network, rail) group_left () " + promql
		}}
	}
	k.expected = ofPorts(k.known, "expected",
		`A lost card counts. A port of unknown condition does not: its device is stuck,
or its host has just booted.`, "ib_expected_rate_bytes_per_second")
	k.negotiated = ofPorts(k.known, "negotiated",
		"A port that waits for a subnet manager has a rate but carries nothing. A lost card has no rate.", `(
  ib_rate_bytes_per_second unless ib_state_id < 4
  or 0 * ib_expected_rate_bytes_per_second
)`)
	k.counted = &definition{"port:ib_ports:sum", "The ports that count.", func(read reader) string {
		return read(k.negotiated) + " >= bool 0"
	}}
	k.lost = &definition{
		"port:ib_lost_bytes_per_second:sum", "Present only while a port falls short, so a year of it is small.", k.loss,
	}
	k.used = ofPorts(k.base, "used",
		"The busier direction of a link that is up. A counter stuck at its maximum would read as idle.", `(
  max without (direction) (
    rate(ib_port_data_received_bytes_total[5m])
    or label_replace(rate(ib_port_data_transmitted_bytes_total[5m]), "direction", "sent", "", "")
  )
  and ib_payload_rate_bytes_per_second > 0
  unless ib_state_id < 4
  unless ignoring (counter) ib_saturated{counter=~"port_(xmit|rcv)_data(_64)?"}
)`)
	k.payload = ofPorts(k.base, "payload",
		"After line encoding. The sums call it usable, for the ports that have a used rate.",
		"ib_payload_rate_bytes_per_second")

	const (
		best    = `ib_probe_best_bandwidth_bytes_per_second{transport="rdma", op="write"}`
		ceiling = `ib_probe_expected_bandwidth_bytes_per_second{transport="rdma"}`
	)
	ofProbes := func(what, comment, series, other string) *definition {
		return &definition{"port:ib_" + what + "_bytes_per_second:sum", comment, func(read reader) string {
			return fmt.Sprintf("%s * on (%s) group_left ()\n  max by (%[2]s) (%s)\nand on (%[2]s) %[4]s",
				read(k.base), portKeys, series, other)
		}}
	}
	k.measured = ofProbes("measured", "A TCP probe measures the IP stack, not the port.", best, ceiling)
	k.ceiling = ofProbes("ceiling", "The best ceiling among the same ports' paths.", ceiling, best)
	return k
}

func switchCables() *linkKind {
	const inactive = `unless on (` + endKeys + `) ib_fabric_link_info{state=~"INIT|ARMED"}`
	ends := &definition{"end:ib_cable_ends:sum",
		`The ends whose rate a recent sweep knows. An exporter serves its last result
for ever, so an old one must become a gap.`,
		constant(`(ib_fabric_expected_rate_bytes_per_second > bool 0 and ib_fabric_rate_bytes_per_second)
* on (` + endKeys + `) group_left (cable)
  topk by (` + endKeys + `) (1, ib_fabric_link_info{link_type="switch"})
` + inRecentSweep)}

	k := &linkKind{plural: "cables", base: ends}
	k.known = &definition{promql: func(read reader) string {
		return `topk by (cluster, cable) (1,
  group by (cluster, cable, name, port, neighbor, neighbor_port) (
    label_join(ib_fabric_link_info{link_type="switch"}, "cable", ":", "guid", "port")
    and ib_fabric_link_info{link_type="switch"}
    and on (cluster, job, instance, cable) ` + read(ends) + `
  )
)`
	}}
	ofCable := func(what, comment, promql string) *definition {
		return &definition{"cable:ib_" + what + "_bytes_per_second:sum", comment, func(read reader) string {
			return "max by (cluster, cable) (" + read(ends) + " * ignoring (cable) group_left () " + promql + ")"
		}}
	}
	k.expected = ofCable("expected", "", "ib_fabric_expected_rate_bytes_per_second")
	k.negotiated = ofCable("negotiated", "",
		"(\n  (ib_fabric_rate_bytes_per_second "+inactive+")\n  or 0 * ib_fabric_rate_bytes_per_second\n)")
	k.counted = &definition{"cable:ib_cables:sum", "Names a cable from the end that its cable label stands for.",
		func(read reader) string { return read(k.known) + " and on (cluster, cable) " + read(k.negotiated) }}
	k.lost = &definition{"cable:ib_lost_bytes_per_second:sum", "", func(read reader) string {
		return "(\n" + indent(k.loss(read), "  ") +
			"\n) * on (cluster, cable) group_left (name, port, neighbor, neighbor_port) " + read(k.known)
	}}
	k.used = ofCable("used", "Each end transmits one direction; the busier one counts.", `(
  rate(ib_fabric_port_data_transmitted_bytes_total[5m])
  and ib_fabric_payload_rate_bytes_per_second > 0
  `+inactive+`
  unless ignoring (counter) ib_fabric_saturated{counter="port_xmit_data"}
)`)
	k.payload = ofCable("payload", "", "ib_fabric_payload_rate_bytes_per_second")
	return k
}
