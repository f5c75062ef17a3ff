package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Some functions are one part to whoever mends them: those of an NVLink bridge, and those that lead to one cable.
// When they go together, one of them speaks for all.

// lostWith returns the records of the functions that went with this one, itself included, their speaker first.
func (j *judge) lostWith(record *PortHistory, missing []*PortHistory) (group []*PortHistory) {
	for _, other := range missing {
		onOneCable := record.Socket != (Socket{}) && other.Socket == record.Socket
		isOnePart := other.PCIAddress != record.PCIAddress && (onOneCable || record.wasBridge() && other.wasBridge())
		if other == record || isOnePart && j.isReportedLost(other) && j.isReportedLost(record) {
			group = append(group, other)
		}
	}
	if cable := slices.IndexFunc(group, func(r *PortHistory) bool { return r.Role == host.RoleCable }); cable > 0 {
		group[0], group[cable] = group[cable], group[0]
	}
	return group
}

func (j *judge) isReportedLost(record *PortHistory) bool {
	return record.WasActive && !j.function(record.PCIAddress).HandedOver() &&
		!j.ruleFor(record.formerSubject()).Ignores(problem.DeviceMissing)
}

// isSpokenFor reports whether other devices' findings cover all of a lost device's ports.
func (j *judge) isSpokenFor(ports, missing []*PortHistory) bool {
	return !slices.ContainsFunc(ports, func(port *PortHistory) bool {
		return slices.Contains(ports, j.lostWith(port, missing)[0])
	})
}

// lostFinding words the loss of a function, and of those that it speaks for.
func (j *judge) lostFinding(record *PortHistory, missing []*PortHistory) problem.Finding {
	finding := j.missingFinding(record)
	var names, addresses []string
	for _, lost := range j.lostWith(record, missing) {
		names = append(names, lost.Name())
		addresses = append(addresses, cmp.Or(lost.PCIAddress, lost.Device))
	}
	offTheBus := j.function(record.PCIAddress).Address == ""
	switch {
	case record.wasBridge():
		finding.Message = fmt.Sprintf("the NVLink bridge has lost %s (PCI %s), by which the GPU fabric manager "+
			"reaches the NVLink switches", text.List(names, bridgeFunctions), text.List(addresses, bridgeFunctions))
		finding.Advice = "It is on the GPUs' board, and has no cable. " + finding.Advice
	case len(names) > 1:
		finding.Message += "; " + text.List(names[1:], len(names)) + ", on the same cable, went with it"
	}
	if j.Host.UnplugsAdapters && offTheBus && record.Role.Wired() {
		finding.Advice = "Check its cable, at both ends: this machine takes the adapter off the PCI bus when its last " +
			fmt.Sprintf("cable is pulled. If that was on purpose, run `ib_exporter forget %s`.", addresses[0])
	}
	// Forgetting only the speaker would leave the next function to raise the problem.
	finding.Advice = strings.Replace(finding.Advice, "forget "+addresses[0], "forget "+strings.Join(addresses, " "), 1)
	return finding
}
