package report

import (
	"fmt"
	"io"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Write prints the report.
func (h *Host) Write(w io.Writer, style Style) error { return write(w, h, style) }

func (h *Host) document(bool) *document {
	paths := h.ownPaths("")
	unblamed := unblamedPaths(paths, func(string) *Host { return nil })
	d := &document{Level: h.Status, Headline: h.headline()}
	if len(unblamed) > 0 {
		d.Headline += "; " + counted(len(unblamed), "bad path")
	}
	problems := section{Title: "Problems"}
	for _, problem := range h.Problems {
		problems.Items = append(problems.Items, problem.item(""))
	}
	d.add(problems, section{Title: "Could not tell", Items: plainItems(h.Doubts)}, badPathSection(unblamed), h.portSection())
	d.add(bandwidthSection(paths), latencySection(paths), h.recentSection())
	d.add(h.addressSection(), h.deviceSection(), h.errorSection(), section{Title: "Notes", Items: plainItems(h.Notes)})
	return d
}

func (h *Host) headline() string {
	finding := "has no problems"
	switch {
	case len(h.Problems) > 0:
		finding = "has " + counted(len(h.Problems), "problem")
	case h.Status != health.LevelOK:
		finding = "could not be judged"
	}
	if len(h.Ports) == 0 {
		return h.Node + " " + finding
	}
	return fmt.Sprintf("%s %s; %d of %s active", h.Node, finding, h.activePorts(), counted(len(h.Ports), "port"))
}

func (h *Host) line() string {
	switch {
	case len(h.Problems) > 0:
		first := h.Problems[0]
		return OneLine(h.Status, fmt.Sprintf("%s: %s: %s%s", h.Node, first.Kind, first.Message, andMore(len(h.Problems)+len(h.Doubts)-1)))
	case len(h.Doubts) > 0:
		return OneLine(h.Status, h.Node+": "+h.Doubts[0]+andMore(len(h.Doubts)-1))
	default:
		return OneLine(h.Status, h.headline())
	}
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count)
}

// item names the host too, unless it is empty.
func (p Problem) item(host string) item {
	label := string(p.Kind)
	if place := join(" ", host, p.label()); place != "" {
		label += " on " + place
	}
	return item{Level: health.Level(p.Severity), Label: label, Text: p.Message, Advice: p.Advice}
}

func (h *Host) portSection() section {
	g := newGrid("PORT", "STATE", "RATE", "EXPECTED", "LINK LAYER", "NETDEV")
	for _, port := range h.Ports {
		g.add(h.levelAt(port.Place), port.label(), port.states(), rateCell(port.Rate), port.expectation(), string(port.Layer), port.Netdev)
	}
	return section{Title: "Ports", Tables: []*grid{g}}
}

func (h *Host) addressSection() section {
	g := newGrid("PORT", "PORT GUID", "LID", "LMC", "SM LID", "CAP MASK", "NEIGHBOR")
	g.AlignRight("LID", "LMC", "SM LID")
	for _, port := range h.Ports {
		g.add("", port.label(), port.GUID.String(), numberCell(port.LID), numberCell(port.LMC), numberCell(port.SMLID), port.CapabilityMask, port.Neighbor.cell())
	}
	return section{Title: "Addresses", Tables: []*grid{g}}
}

func (h *Host) deviceSection() section {
	cards := newGrid("DEVICE", "TYPE", "BOARD", "FIRMWARE", "DRIVER", "PCI ADDRESS", "PCIE LINK", "NUMA")
	names := newGrid("DEVICE", "NODE GUID", "SYSTEM GUID", "DESCRIPTION")
	for _, d := range h.Devices {
		kind := d.Type
		if d.VirtualFunction {
			kind = join(" ", kind, "VF")
		}
		cards.add(h.levelAt(Place{Device: d.Name}), d.Name, kind, d.BoardID, d.Firmware, d.Driver, d.PCIAddress, pcieCell(d.PCIe), numberCell(d.NUMANode))
		names.add("", d.Name, d.NodeGUID.String(), d.SystemGUID.String(), d.Description)
	}
	return section{Title: "Devices", Tables: []*grid{cards, names}}
}

func (h *Host) errorSection() section {
	g := newGrid("PORT", "COUNTER", "TOTAL", "NOTE")
	g.AlignRight("TOTAL")
	for _, port := range h.Ports {
		for _, counter := range port.Errors {
			note := ""
			if counter.Saturated {
				note = "saturated: it counts no more until it is reset"
			}
			g.add("", port.label(), counter.Name, fmt.Sprint(counter.Value), note)
		}
	}
	return section{Title: "Error counters", Caption: "Totals since their last reset. Only one that still rises is a fault.", Tables: []*grid{g}}
}

func (p Port) states() string { return join(", ", p.State, p.PhysicalState) }

func (p Port) expectation() string {
	switch {
	case p.Ignored:
		return "ignored"
	case p.ExpectedRate.Known():
		return fmt.Sprintf("%s (%s)", link.Rate{Gbps: p.ExpectedRate.Gbps}, p.ExpectedSource)
	default:
		return ""
	}
}

func (n Neighbor) cell() string {
	if n == (Neighbor{}) {
		return ""
	}
	return health.Neighbor(n).String()
}

func rateCell(rate link.Rate) string {
	if !rate.Known() {
		return ""
	}
	return rate.String()
}

func pcieCell(pcie link.PCIe) string {
	if !pcie.Known() {
		return ""
	}
	return pcie.String()
}

func numberCell[T int | uint32](number *T) string {
	if number == nil {
		return ""
	}
	return fmt.Sprint(*number)
}

// join leaves out a part that is empty.
func join(separator, first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}
