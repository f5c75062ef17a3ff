package node

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// PCIePath sums up the links between an adapter and the root. Rates are in
// bytes per second, after encoding, and 0 when unknown.
type PCIePath struct {
	// Current is the rate of the slowest link.
	Current float64
	// Expected is what the slowest link would carry if each trained to the best
	// that both of its ends support.
	Expected float64
	// Degraded are the links that trained lower.
	Degraded []host.PCIeHop
}

// JudgePCIe sums up a device's PCIe links. It returns the zero PCIePath in a virtual machine, where
// the links' speeds are not real.
func JudgePCIe(h *host.Host, device *host.Device) (path PCIePath) {
	if h.Virtual {
		return path
	}
	judged := false
	for _, hop := range device.PCIe {
		if !hop.Current.Known() {
			continue
		}
		best := hop.Max.Shared(hop.ParentMax)
		judged = judged || best.Known()
		if hop.Current.GTps < best.GTps || hop.Current.Lanes < best.Lanes {
			path.Degraded = append(path.Degraded, hop)
		}
		path.Current = probe.PathCeiling(path.Current, hop.Current.BytesPerSecond())
		path.Expected = probe.PathCeiling(path.Expected, max(best.BytesPerSecond(), hop.Current.BytesPerSecond()))
	}
	if !judged {
		path.Expected = 0
	}
	return path
}

func (j *judge) pcieFinding(device *host.Device, path PCIePath, portRate link.Rate, rule *config.Rule) problem.Finding {
	if len(path.Degraded) == 0 {
		return problem.Finding{}
	}
	var hops []string
	var left float64
	for _, hop := range path.Degraded {
		hops = append(hops,
			fmt.Sprintf("the PCIe link between %s and %s runs at %s, expected %s, which both ends support",
				hop.Address, hop.ParentAddress, hop.Current, hop.Max.Shared(hop.ParentMax)))
		left = probe.PathCeiling(left, hop.Current.BytesPerSecond())
	}
	finding := problem.Finding{
		Message: fmt.Sprintf("%s: %s; that leaves %.0f Gb/s", device.Name, strings.Join(hops, "; "),
			left/link.BytesPerGigabit),
		Advice: "Reseat the card and its riser, and check the slot's speed and bifurcation in the BIOS. " +
			acceptByRule(j.Node, "device: "+literal(device.Name)+", ignore_problems: [pcie_degraded]", rule),
	}
	if left < portRate.BytesPerSecond() {
		finding.Severity = problem.Critical
		finding.Message += fmt.Sprintf(", less than the port's %g Gb/s", portRate.Gbps)
	}
	return finding
}
