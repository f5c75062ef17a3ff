package capacity

import (
	"fmt"
	"strings"
)

const ruleFileHeader = `# Capacity over time: what ` + "`ib_exporter capacity`" + ` and the Capacity dashboard read.
# docs/capacity.md defines each series.
#
# Generated from internal/capacity/definition.go by make generate. Do not edit.
#
# A rule reads the rules above it, so they share one group. Keep the interval
# well below Prometheus's 5-minute lookback, or the series will have holes.
groups:
`

// RuleFile is the content of alerts/capacity.yml.
func RuleFile() string {
	var file ruleFile
	file.WriteString(ruleFileHeader)

	ports := hostPorts()
	file.group("ib-capacity", "")
	file.definitions(ports.counted, ports.expected, ports.negotiated, ports.lost, ports.used, ports.payload, ports.measured, ports.ceiling)
	file.sums(ports, "node", "without (device, port, rail)", "Per node and network, with the labels of the scrape target.")
	file.sums(ports, "rail", "by (cluster, job, network, rail)", "Per rail. Their number does not grow with the fleet; add them up for a network.")

	cables, ends := switchCables()
	file.WriteString("\n")
	file.group("ib-capacity-fabric", `Cables between two switches, which only --collector.fabric sees. A host's cable
is counted above. Each counts once, however many ends and sweepers report it.`)
	file.definitions(ends, cables.counted, cables.expected, cables.negotiated, cables.lost, cables.used, cables.payload)
	file.sums(cables, "fabric", "by (cluster)", "Per cluster.")
	return file.String()
}

type ruleFile struct{ strings.Builder }

func (f *ruleFile) comment(margin, comment string) {
	if comment != "" {
		f.WriteString(indent(comment, margin+"# ") + "\n")
	}
}

func (f *ruleFile) group(name, comment string) {
	f.comment("  ", comment)
	fmt.Fprintf(f, "  - name: %s\n    interval: 1m\n    rules:\n", name)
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

func (f *ruleFile) sums(kind *linkKind, level, grouping, comment string) {
	f.comment("      ", comment)
	perLink := kind.perLink(byName)
	for m := range measureCount {
		if perLink[m] != "" {
			f.record(kind.sumName(level, m), fmt.Sprintf("sum %s (%s)", grouping, perLink[m]))
		}
	}
}

func indent(lines, margin string) string {
	return margin + strings.ReplaceAll(lines, "\n", "\n"+margin)
}
