package report

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// devicesPerRule keeps a pattern below the config's limit on a value's length.
const devicesPerRule = 16

// Rules writes a config that describes a host, from a status that was judged without a config. The
// result raises no problem on that host. So that a fault does not become the fleet's norm, each fault
// gets a rule that names the host, and faults is their number.
func Rules(status *monitor.Status) (config string, faults int, err error) {
	var shapes stats.Groups[portShape, string]
	for i := range status.Verdict.Ports {
		if shape, described := shapeOf(status, &status.Verdict.Ports[i]); described {
			shapes.Add(shape, status.Verdict.Ports[i].ID.Device)
		}
	}
	if !slices.ContainsFunc(shapes.Keys(), func(shape portShape) bool { return !shape.spare }) {
		return "", 0, errors.New("no RDMA port of this host is up, so there is nothing to describe")
	}
	var out strings.Builder
	fmt.Fprintf(&out,
		"# The ports of %s. Add host: to each rule if other hosts that read this file differ.\nports:\n", status.Node)
	faults = writeExceptions(&out, status)
	for shape, devices := range shapes.All() {
		for some := range slices.Chunk(devices, devicesPerRule) {
			shape.write(&out, some)
		}
	}
	return out.String(), faults, nil
}

// portShape is what ports must have in common to share a rule.
type portShape struct {
	number int
	layer  link.Layer
	gbps   float64
	spare  bool
}

func shapeOf(status *monitor.Status, port *node.PortVerdict) (shape portShape, described bool) {
	if port.Port == nil || !port.Role.Wired() || port.Role == host.RoleShared && port.Device.VirtualFunction {
		return shape, false
	}
	shape = portShape{number: port.ID.Number, layer: port.Port.Layer}
	shape.spare = isSpare(status, port.ID)
	if !shape.spare {
		shape.gbps = max(port.Port.Rate.Gbps, port.Expected.Rate.Gbps)
	}
	return shape, port.Port.Up() || port.Port.Down()
}

// isSpare holds for a port that is down and is not known to have been up.
func isSpare(status *monitor.Status, id host.PortID) bool {
	verdict := &status.Verdict
	return slices.ContainsFunc(verdict.Ports, func(p node.PortVerdict) bool {
		return p.ID == id && p.Port != nil && p.Port.Down()
	}) &&
		!slices.ContainsFunc(verdict.Problems, func(p problem.Problem) bool {
			return p.Port == id && p.Kind == problem.LinkDown
		})
}

func (s portShape) write(out *strings.Builder, devices []string) {
	fmt.Fprintf(out, "  - device: %s\n    port: %d\n", pattern(devices...), s.number)
	if s.spare {
		out.WriteString("    ignore: true # down, and never seen active\n")
		return
	}
	fmt.Fprintf(out, "    link_layer: %s\n", pattern(string(s.layer)))
	if s.gbps > 0 {
		fmt.Fprintf(out, "    rate_gbps: %g\n", s.gbps)
	}
	fmt.Fprintf(out, "    count: %d\n", len(devices))
}

// writeExceptions covers whole devices. Their ports then match no other rule, so
// they are judged as they just were, and have just these problems.
func writeExceptions(out *strings.Builder, status *monitor.Status) (faults int) {
	var kinds, messages stats.Groups[string, string]
	for _, problem := range status.Verdict.Problems {
		kinds.Add(problem.Port.Device, string(problem.Kind))
		if !isSpare(status, problem.Port) {
			messages.Add(problem.Port.Device, text.Printable(problem.Message))
			faults++
		}
	}
	for device, sentences := range messages.All() {
		out.WriteString("  # Accepts a fault on this host alone. Delete it once that is repaired:\n")
		for _, sentence := range sentences {
			fmt.Fprintf(out, "  #   %s\n", sentence)
		}
		fmt.Fprintf(out, "  - host: %s\n    device: %s\n    ignore_problems: [%s]\n", pattern(status.Node),
			pattern(device),
			strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds.Of(device)))), ", "))
	}
	return faults
}

var plainPattern = regexp.MustCompile(`^[A-Za-z][\w|-]*$`)

// pattern is a YAML scalar holding the regular expression that matches just these names.
func pattern(names ...string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, regexp.QuoteMeta(name))
	}
	expression := strings.Join(quoted, "|")
	if plainPattern.MatchString(expression) && !strings.EqualFold(expression, "null") {
		return expression
	}
	return "'" + strings.ReplaceAll(expression, "'", "''") + "'"
}
