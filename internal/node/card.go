package node

import (
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// failurePatience is how long reads must fail before the card counts as failed.
// They also fail for a moment while its firmware is reset.
const failurePatience = 30 * time.Second

const failedCardAdvice = "Read the kernel log for firmware errors and command timeouts. " + drainFirst +
	", then reset the adapter or reboot; if it fails again, replace the card."

func (c *portCase) failed(now time.Time) bool {
	return c.Port.Fault != "" && !c.record.FailingSince.IsZero() && now.Sub(c.record.FailingSince) >= failurePatience
}

// checkWorks checks that a device which answers is also usable: that it has not failed, and has a verbs device.
func (j *judge) checkWorks(device *host.Device, cases []*portCase, rules []*config.Rule) {
	at := host.PortID{Device: device.Name}
	stall := judgeStall(device)
	switch failed := slices.IndexFunc(cases, func(c *portCase) bool { return c.failed(j.Now) && !c.Ignored }); {
	case stall.Message != "":
		j.deviceCheck(problem.DeviceFailed, device.Name, rules, stall)
	case failed >= 0 && !j.Booting:
		c := cases[failed]
		j.deviceCheck(problem.DeviceFailed, device.Name, rules, problem.Finding{
			Message: fmt.Sprintf("%s has failed: since %s every read of port %d gives \"%s\"", device.Name,
				unit.Time(c.record.FailingSince), c.ID.Number, c.Port.Fault),
			Advice: failedCardAdvice,
		})
	case slices.ContainsFunc(cases, func(c *portCase) bool { return c.Port.Fault != "" }):
		j.hold(at, problem.DeviceFailed)
	default:
		j.deviceCheck(problem.DeviceFailed, device.Name, rules, problem.Finding{})
	}
	inUse := slices.ContainsFunc(cases, func(c *portCase) bool { return c.Role.Wired() && !c.Spare })
	switch {
	case !j.Host.VerbsLoaded || !inUse:
	case !device.LacksVerbs:
		j.deviceCheck(problem.VerbsMissing, device.Name, rules, problem.Finding{})
	case !j.Booting:
		j.deviceCheck(problem.VerbsMissing, device.Name, rules, problem.Finding{
			Message: device.Name + " has no verbs device although ib_uverbs is loaded, so no job can open it",
			Advice: "Read the kernel log for why it could not be made. " + drainFirst +
				", then reload the card's RDMA driver or reboot. " +
				acceptByRule(j.Node, "device: "+literal(device.Name)+", ignore_problems: [verbs_missing]", rules[0]),
		})
	}
}

// idleCards judges the functions on the bus that should show an RDMA device and do not.
func (j *judge) idleCards(missing []*PortHistory) {
	var spokenFor []string
	for _, function := range j.Host.Unattached {
		remembered := slices.ContainsFunc(missing, func(r *PortHistory) bool {
			return r.PCIAddress == function.Address && r.WasActive
		})
		kind, seen, advice := j.idleCard(function, remembered)
		isLostBridge := slices.ContainsFunc(missing, func(r *PortHistory) bool {
			return r.PCIAddress == function.Address && r.WasActive && r.wasBridge()
		})
		// A lost bridge is one device_missing, for all of its functions.
		if kind == "" || isLostBridge || slices.Contains(spokenFor, function.Address) {
			continue
		}
		rule := j.ruleFor(subjectOfFunction(function))
		addresses := literal(function.Address)
		if bridge := j.idleBridge(function); bridge != nil && !rule.Ignores(kind) {
			spokenFor = append(spokenFor, bridge...)
			seen += fmt.Sprintf("; the same holds for all %d functions of its card, which may be an NVLink bridge", len(bridge))
			addresses = "'" + host.CardOf(function.Address) + `\..'`
		}
		if j.Booting && !rule.Ignores(kind) {
			j.Doubts = append(j.Doubts, stillBooting("PCI "+function.Address+" shows no RDMA device"))
			continue
		}
		j.deviceCheck(kind, function.Address, []*config.Rule{rule}, problem.Finding{
			Message: fmt.Sprintf("the %s adapter at PCI %s %s", networkOf(function), function.Address, seen),
			Advice: advice + " " +
				acceptByRule(j.Node, "pci_address: "+addresses+", ignore: true", rule),
		})
	}
}

// idleCard returns the problem of a function that shows no RDMA device, or an empty kind if it has
// none. remembered is true for a function in the history, whose loss is already reported as
// device_missing.
func (j *judge) idleCard(function host.Function, remembered bool) (kind problem.Kind, seen, advice string) {
	switch {
	case function.HandedOver(), !function.InfiniBand && (remembered || !RDMACapable(j.Host, function)):
	case function.Driver == "":
		return problem.DriverMissing, "is bound to no driver",
			fmt.Sprintf("See `lspci -k -s %s` for its module, load that, and read the kernel log if it fails.",
				function.Address)
	case !remembered && (function.InfiniBand || !function.HasInterface):
		return problem.DeviceFailed, fmt.Sprintf("is bound to %s, but shows no RDMA device", function.Driver),
			"Check that its RDMA module, such as mlx5_ib, is loaded. " + failedCardAdvice
	}
	return "", "", ""
}

// RDMACapable reports whether a function should have an RDMA device: it is an InfiniBand function, has
// a device in another namespace, or is the same model as a working device. A member of a bond needs no
// device of its own.
func RDMACapable(h *host.Host, function host.Function) bool {
	alike := function.Model != "" &&
		slices.ContainsFunc(h.Devices, func(d host.Device) bool { return d.Model == function.Model })
	return (function.InfiniBand || function.InOtherNamespace || alike) && !isBonded(h, function.Address)
}

func networkOf(function host.Function) string {
	if function.InfiniBand {
		return string(link.InfiniBand)
	}
	return "RoCE"
}

func subjectOfFunction(function host.Function) config.Port {
	known := config.Port{
		ID: host.PortID{Device: function.Address, Number: 1}, PCIAddress: function.Address, Layer: link.Ethernet,
	}
	if function.InfiniBand {
		known.Layer = link.InfiniBand
	}
	return known
}
