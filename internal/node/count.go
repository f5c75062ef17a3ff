package node

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// counts checks the rules that say how many ports there must be. A remembered
// port that is gone counts as found, since it has raised its own problem.
func (j *judge) counts(missing []*PortHistory) {
	unlisted := slices.ContainsFunc(j.Host.Devices, func(d host.Device) bool {
		return !d.Responsive && len(d.Ports) == 0
	})
	for i := range j.Rules {
		rule := &j.Rules[i]
		countsHere := rule.Count != 0 && rule.Host.Matches(j.Node)
		if !countsHere || slices.Contains(rule.IgnoreProblems, problem.DeviceMissing) {
			continue
		}
		id := countID(rule)
		present := j.countMatches(rule) + j.countElsewhere(rule, missing)
		seen := fmt.Sprintf("%s (config line %d) wants %d ports, and this host has %d that match", id, rule.Line,
			rule.Count, present)
		switch {
		case present >= rule.Count:
			j.check(problem.DeviceMissing, id, problem.Finding{})
		case j.Booting:
			j.Doubts = append(j.Doubts, stillBooting(seen))
		case unlisted:
			j.hold(id)
		default:
			j.shortfall = max(j.shortfall, rule.Count-present)
			j.check(problem.DeviceMissing, id, problem.Finding{
				Message: seen,
				Advice: "Compare lspci and `rdma link` with a good node, " +
					"and read the kernel log for a card or a driver that failed. " +
					"If this host is meant to differ, narrow the rule with host:.",
			})
		}
	}
}

// countID is where a count that is not met is reported.
func countID(r *config.Rule) host.PortID {
	return host.PortID{Device: fmt.Sprintf("rule %d", r.Number)}
}

// countMatches counts the ports that a rule matches. Virtual functions count only if the rule picks
// ports by name or address, because they could otherwise hide a lost card.
func (j *judge) countMatches(rule *config.Rule) (count int) {
	byName := rule.Device != nil || rule.PCIAddress != nil
	for i := range j.Ports {
		port := &j.Ports[i]
		shared := port.Device != nil && j.sharesCable(port.Device)
		if rule.Matches(port.subject) && (byName || !shared) {
			count++
		}
	}
	return count
}

// countElsewhere counts the ports of the functions that a container or a guest
// holds, and of those that have raised device_failed.
func (j *judge) countElsewhere(rule *config.Rule, missing []*PortHistory) (count int) {
	for _, function := range j.Host.Unattached {
		remembered := false
		for _, record := range missing {
			if record.PCIAddress == function.Address && record.WasActive {
				remembered = true
				if function.HandedOver() && rule.Matches(record.formerSubject()) {
					count++
				}
			}
		}
		kind, _, _ := j.idleCard(function, remembered)
		accountedFor := function.HandedOver() || kind == problem.DeviceFailed
		if !remembered && accountedFor && j.mayMatch(rule, function) {
			count++
		}
	}
	return count
}

// mayMatch reports whether a rule could match the unseen device of a function. It assumes that the
// device has the same board as others of its model. If the device's name is unknown, any name matches.
func (j *judge) mayMatch(rule *config.Rule, function host.Function) bool {
	selector := rule.Selector
	known := subjectOfFunction(function)
	known.ID.Device = function.DeviceName
	if function.DeviceName == "" {
		selector.Device = nil
	}
	alike := slices.IndexFunc(j.Host.Devices, func(d host.Device) bool {
		return d.Model != "" && d.Model == function.Model
	})
	if alike >= 0 {
		known.BoardID = j.Host.Devices[alike].BoardID
	} else {
		selector.BoardID = nil
	}
	return selector.Matches(known) &&
		(RDMACapable(j.Host, function) || rule.PCIAddress != nil || len(j.Host.Devices) == 0)
}
