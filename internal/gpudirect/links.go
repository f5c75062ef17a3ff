package gpudirect

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

const linkAdvice = "Drain the node, then reseat the card and its riser, and check the slot's bifurcation in the BIOS."

var narrowAtRest = note{
	"The PCIe link is narrower than its siblings' on",
	", and not at full speed. An idle link may drop lanes to save power: look again under load.",
}

// gpuLinks does not apply to Grace, whose GPUs have a link of their own to the processor.
func (j *judge) gpuLinks() {
	for i := range j.paths.GPUs {
		gpu := &j.paths.GPUs[i]
		j.judgeWidth(j.speakerFor(gpu.PCIPlace), gpuNames(gpu), gpu, j.paths.GPUs, true)
	}
}

// judgeWidth looks at every link above an endpoint, since some cards have a switch of their own. Speed alone is never
// a fault. mayRest is true for an endpoint that drops lanes with its speed.
func (j *judge) judgeWidth(speaker *Adapter, name string, own *host.Endpoint, siblings []host.Endpoint, mayRest bool) {
	subject := "the PCIe link of " + name
	resting := len(own.Links) == 0
	for depth, hop := range own.Links {
		best := hop.Max.Shared(hop.ParentMax)
		resting = resting || best.Known() && !hop.Current.Known()
		if !hop.Current.Known() || hop.Current.Lanes >= best.Lanes || j.isAnAdapters(hop) {
			continue
		}
		atRest := mayRest && hop.Current.GTps < best.GTps
		resting = resting || atRest
		switch widest := widestSibling(own, depth, siblings); {
		case widest <= hop.Current.Lanes:
		case atRest:
			j.noteFor(speaker, narrowAtRest, name)
		default:
			speaker.blame(fmt.Sprintf("%s, between %s and %s, is x%d, where both ends support x%d and a sibling has x%d",
				subject, hop.Address, hop.ParentAddress, hop.Current.Lanes, best.Lanes, widest), linkAdvice)
		}
	}
	if resting {
		speaker.Resting = append(speaker.Resting, subject)
	}
}

// isAnAdapters holds for a link that pcie_degraded judges.
func (j *judge) isAnAdapters(hop host.PCIeHop) bool {
	return slices.ContainsFunc(j.Adapters, func(adapter Adapter) bool {
		return slices.ContainsFunc(adapter.PCIe, func(own host.PCIeHop) bool { return own.Address == hop.Address })
	})
}

// widestSibling returns the most lanes that an endpoint of the same model has at that depth.
func widestSibling(own *host.Endpoint, depth int, siblings []host.Endpoint) (lanes int) {
	for i := range siblings {
		if sibling := &siblings[i]; sibling.Model == own.Model && depth < len(sibling.Links) {
			lanes = max(lanes, sibling.Links[depth].Current.Lanes)
		}
	}
	return lanes
}
