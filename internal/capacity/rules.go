package capacity

import (
	"fmt"
	"strings"
)

const ruleFileHeader = `# Capacity over time: what ` + "`ib_exporter capacity`" + ` and the Capacity dashboard read.
# Names are LEVEL:ib_WHAT:sum, where LEVEL is port, node, rail, cable (between switches) or fabric. WHAT counts links
# (ports or cables: all, _down, _degraded, _metered with a used rate, or _measured by a probe), or is a rate:
#   expected, negotiated  what a link should run at, and what it does; 0 while it carries nothing
#   lost                  the difference, link by link, so that a fast link cannot make up for a slow one
#   used                  the busier direction
#   payload, usable       the rate after line encoding, and its sum over the links that have a used rate
#   measured, ceiling     a port's best RDMA write, and the most that its paths can carry
# The rules need a scrape interval of 2 minutes or less. docs/tasks/capacity.md defines the report's figures.
#
# Generated from internal/capacity/definition.go by make generate. Do not edit.
#
# A ruler may store each result an evaluation late. The counted links, their losses and
# their sums are all three rules from the exporter's series, so they still agree.
# Keep the interval below Prometheus's 5-minute lookback, or the series will have holes.
groups:
`

// ruleInterval is shorter than a report's usual step, so evaluating more often would add nothing to it.
const ruleInterval = "3m"

// RuleFile is the content of alerts/capacity.yml.
func RuleFile() string {
	var file ruleFile
	file.WriteString(ruleFileHeader)

	ports := hostPorts()
	state := []measure{links, linksDown, linksDegraded, expected, negotiated, lost}
	traffic := []measure{linksMetered, used, usable}
	portSums := func(measures []measure) {
		file.sums(ports, measures, "node", "without (device, port, rail)",
			"Per node and network, with the labels of the scrape target.")
		file.sums(ports, measures, "rail", "by (cluster, job, network, rail)",
			"Per rail. Their number does not grow with the fleet; add them up for a network.")
	}
	file.group("ib-capacity", "")
	file.definitions(ports.base, ports.expected, ports.negotiated, ports.counted, ports.lost)
	portSums(state)
	file.group("ib-capacity-use", "Traffic is a 5-minute rate, and a port is probed every 15.")
	file.definitions(ports.used, ports.payload, ports.measured, ports.ceiling)
	portSums(append(traffic, linksMeasured, measured, ceiling))

	cables := switchCables()
	file.group("ib-capacity-fabric",
		`Cables between two switches, which only --collector.fabric sees. A host's cable
is counted above. Each counts once, however many ends and sweepers report it.`)
	file.definitions(cables.base, cables.expected, cables.negotiated, cables.counted, cables.lost)
	file.definitions(cables.used, cables.payload)
	file.sums(cables, append(state, traffic...), "fabric", "by (cluster)", "Per cluster.")
	return strings.TrimSuffix(file.String(), "\n")
}

type ruleFile struct{ strings.Builder }

func (f *ruleFile) comment(margin, comment string) {
	if comment != "" {
		f.WriteString(indent(comment, margin+"# ") + "\n")
	}
}

func (f *ruleFile) group(name, comment string) {
	f.comment("  ", comment)
	fmt.Fprintf(f, "  - name: %s\n    interval: %s\n    rules:\n", name, ruleInterval)
}

func (f *ruleFile) record(name, promql string) {
	fmt.Fprintf(f, "      - record: %s\n        expr: |\n%s\n", name, indent(promql, "          "))
}

func (f *ruleFile) definitions(list ...*definition) {
	for _, d := range list {
		f.comment("      ", d.comment)
		f.record(d.name, d.promql(byName))
		f.WriteString("\n")
	}
}

func (f *ruleFile) sums(kind *linkKind, measures []measure, level, grouping, comment string) {
	f.comment("      ", comment)
	perLink := kind.perLink(byName)
	for _, m := range measures {
		f.record(kind.sumName(level, m), fmt.Sprintf("sum %s (%s)", grouping, perLink[m]))
	}
	f.WriteString("\n")
}

func indent(lines, margin string) string {
	return margin + strings.ReplaceAll(lines, "\n", "\n"+margin)
}
