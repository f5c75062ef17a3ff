package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Document implements render.Report.
func (h *Host) Document() *render.Document {
	unblamed := h.unblamedPaths()
	d := &render.Document{Level: h.Status, Headline: h.headline(), Subject: h.Node}
	problems := render.Section{Title: "Problems"}
	for _, problem := range h.Problems {
		problems.Items = append(problems.Items, problem.item("", h.Time))
	}
	d.Add(problems, h.incidentSection())
	d.Add(render.Section{Title: "Could not tell", Items: render.Notes(h.Doubts...)}, badPathSection(unblamed))
	d.Add(render.Section{Title: plannedWork, Items: render.Notes(h.holdSentences()...)})
	d.Add(unreachedSection(h.unreached(""), h.Peers.hidden()), h.portSection(), h.bondSection())
	d.Add(h.pathSections()...)
	d.Add(h.addressSection(), h.deviceSection(), h.errorSection(), render.Section{
		Title: "Notes", Items: render.Notes(h.Notes...),
	})
	return d
}

func (h *Host) headline() string {
	var finding, bad, holds string
	noun := "problem"
	if h.Confirmed {
		noun = "open incident"
	}
	switch {
	case len(h.Problems) > 0:
		finding = "has " + text.Counted(len(h.Problems), noun)
	case h.Status == problem.LevelOK:
		finding = "has no " + noun + "s"
	case h.Status == problem.LevelWarning:
		finding = "has trouble with its peers"
	default:
		finding = "could not be judged"
	}
	if count := len(h.unblamedPaths()); count > 0 {
		bad = text.Counted(count, "bad path")
	} else if h.pending() {
		bad = "paths pending"
	}
	if len(h.Holds) > 0 {
		holds = text.Counted(len(h.Holds), "hold") + " for planned work"
	}
	return text.Join("; ", h.Node+" "+finding, h.incidentWords(), h.cables().String(), holds, bad, h.Peers.words())
}

// Line implements render.Liner.
func (h *Host) Line() string {
	switch {
	case len(h.Problems) > 0:
		return render.OneLine(h.Status, h.Problems[0].words(h.Node)+andMore(len(h.Problems)+len(h.Doubts)-1))
	case len(h.Doubts) > 0:
		return render.OneLine(h.Status, h.Node+": "+h.Doubts[0]+andMore(len(h.Doubts)-1))
	default:
		return render.OneLine(h.Status, h.headline())
	}
}

func (p Problem) words(host string) string { return fmt.Sprintf("%s: %s: %s", host, p.Kind, p.Message) }

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count)
}

// item lays out a problem. It names the host unless host is empty.
func (p Problem) item(host string, now time.Time) render.Item {
	bases := map[problem.Basis]string{
		problem.Held:     "This problem cannot be checked right now, so it is shown as it was last seen.",
		problem.Reported: "The running exporter reports it.",
		awaitingProof:    "It is not seen right now. The incident closes once the part has been seen sound for long enough.",
	}
	return render.Item{
		Level: problem.Level(p.Severity), Label: text.Join(" on ", string(p.Kind), text.Join(" ", host, p.label())),
		Text: p.Message, Since: text.Join(" ", render.FirstSeen(p.Since, now), bases[p.Basis]), Advice: p.Advice,
	}
}

func (h *Host) portSection() render.Section {
	g := render.NewTable("PORT", "STATE", "RATE", "EXPECTED", "WHY", "LINK LAYER", "NETDEV")
	problems := h.problems()
	for _, port := range h.Ports {
		expected, why := port.expectation()
		g.AddAt(problem.LevelAt(problems, host.PortID(port.Place)), port.label(), port.states(), port.Rate.String(),
			expected, why, string(port.Layer), port.Netdev)
	}
	return render.Section{Title: "Ports", Tables: []*render.Table{g}}
}

func (h *Host) addressSection() render.Section {
	g := render.NewTable("PORT", "PORT GUID", "LID", "LMC", "SM LID", "CAP MASK", "NEIGHBOR")
	g.AlignRight("LID", "LMC", "SM LID")
	for _, port := range h.Ports {
		g.Add(port.label(), port.GUID.String(), numberCell(port.LID), numberCell(port.LMC), numberCell(port.SMLID),
			port.CapabilityMask, port.Neighbor.cell())
	}
	return render.Section{Title: "Addresses", Tables: []*render.Table{g}}
}

func (h *Host) errorSection() render.Section {
	g := render.NewTable("PORT", "COUNTER", "TOTAL", "NOTE")
	g.AlignRight("TOTAL")
	for _, port := range h.Ports {
		for _, counter := range port.Errors {
			note := ""
			if counter.Saturated {
				note = "saturated: it counts no more until it is reset"
			}
			g.Add(port.label(), counter.Name, fmt.Sprint(counter.Value), note)
		}
	}
	return render.Section{
		Title:   "Error counters",
		Caption: "Totals since their last reset. A counter shows a fault only if it is still rising.",
		Tables:  []*render.Table{g},
	}
}

func (p Port) states() string { return text.Join(", ", p.State, p.PhysicalState) }

func (n Neighbor) cell() string {
	if n == (Neighbor{}) {
		return ""
	}
	return link.Neighbor(n).String()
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

var sourceWords = map[cable.Source]string{
	cable.FromConfig:   "the config says so",
	cable.FromNeighbor: "both ends enable it",
	cable.FromHistory:  "its best so far",
	cable.FromPresent:  "its rate now",
	cable.FromWidth:    "links have four lanes",
	cable.FromSiblings: "its siblings have it",
}

// expectation returns the expected rate and its reason. If no rate is expected, why says why not.
func (p Port) expectation() (rate, why string) {
	switch {
	case p.Ignored:
		return "", "ignored by the config"
	case cable.Source(p.ExpectedSource) == cable.FromMembers:
		return p.ExpectedRate.String(), p.membersWords()
	case p.ExpectedRate.Known():
		return link.Rate{Gbps: p.ExpectedRate.Gbps}.String(), cmp.Or(sourceWords[cable.Source(p.ExpectedSource)],
			p.ExpectedSource)
	case p.AwaitsFabricManager:
		return "", "NVLink bridge: awaits the GPU fabric manager"
	case p.Role != "" && p.Role != host.RoleCable:
		return "", "not a cable: " + string(p.Role)
	case p.Spare:
		return "", "spare: never active"
	default:
		return "", ""
	}
}
