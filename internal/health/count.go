package health

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// counts checks the rules that say how many ports there must be. A remembered
// port that is gone counts as found, since it has raised its own problem.
func (j *judge) counts() {
	unlisted := slices.ContainsFunc(j.Host.Devices, func(d host.Device) bool { return !d.Responsive && len(d.Ports) == 0 })
	for i := range j.Rules {
		rule := &j.Rules[i]
		if rule.Count == 0 || !matches(rule.Host, j.Node) || slices.Contains(rule.IgnoreProblems, DeviceMissing) {
			continue
		}
		id := host.PortID{Device: fmt.Sprintf("rule %d", rule.Number)}
		found := j.countMatches(rule)
		seen := fmt.Sprintf("%s (config line %d) wants %d ports, and this host has %d that match", id, rule.Line, rule.Count, found)
		switch {
		case found >= rule.Count:
			j.check(DeviceMissing, id, finding{})
		case j.Booting:
			j.Doubts = append(j.Doubts, stillBooting(seen))
		case unlisted:
			j.hold(id)
		default:
			j.check(DeviceMissing, id, finding{
				message: seen,
				advice: "Compare lspci and `rdma link` with a good node, and read the kernel log for a card or a driver that failed. " +
					"If this host is meant to differ, narrow the rule with host:.",
			})
		}
	}
}

// countMatches leaves out virtual functions, lest they stand in for a lost card,
// unless the rule picks ports by name or address.
func (j *judge) countMatches(rule *Rule) (count int) {
	byName := rule.Device != nil || rule.PCIAddress != nil
	for i := range j.Ports {
		port := &j.Ports[i]
		shared := port.Device != nil && j.sharesCable(port.Device)
		if rule.matches(port.Identity.subject()) && (byName || !shared) {
			count++
		}
	}
	return count
}
