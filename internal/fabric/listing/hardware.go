package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// hardware leaves out what a switch does not offer.
type hardware struct {
	phy.Nameplate
	Read        time.Time           `json:"read,omitzero"`
	Uptime      float64             `json:"uptime_seconds,omitempty"`
	Temperature phy.ChipTemperature `json:"temperature,omitzero"`
	Supplies    []phy.Supply        `json:"supplies,omitempty"`
	Fans        []phy.Fan           `json:"fans,omitempty"`
}

func hardwareOf(h *phy.Hardware) *hardware {
	if h.Blank() {
		return nil
	}
	return &hardware{
		Nameplate:   h.Nameplate,
		Read:        h.Time.Truncate(time.Second),
		Uptime:      h.Uptime.Seconds(),
		Temperature: h.Temperature,
		Supplies:    h.Supplies,
		Fans:        h.Fans,
	}
}

func switchProblemsOf(problems []problem.Problem) []listedProblem {
	listed := problemsOf(problems, "")
	for i := range listed {
		listed[i].node = problems[i].Cable.GUID
	}
	return listed
}

// hardwareSection is empty unless the listed switches were asked about their hardware.
func (l *Listing) hardwareSection() render.Section {
	section := render.Section{Title: "Hardware", Items: render.Notes(hardwareGaps(l.Switches)...)}
	t := render.NewTable("SWITCH", "PART", "SERIAL", "UPTIME", "CHIP", "SUPPLIES", "FANS").AlignRight("UPTIME", "CHIP")
	for _, n := range l.Switches {
		h := n.Hardware
		if h == nil {
			continue
		}
		degraded := slices.DeleteFunc(slices.Clone(n.Problems), func(p listedProblem) bool {
			return p.Kind != problem.SwitchDegraded
		})
		t.AddAt(levelOf(degraded), n.nodeName, h.Part, h.Serial, h.uptimeCell(), h.chipCell(),
			h.suppliesCell(), h.fansCell())
		section.Tables = []*render.Table{t}
	}
	return section
}

// hardwareGaps are a sentence for each reason why some switches have no readings.
func hardwareGaps(switches []*node) (notes []string) {
	counts := map[cable.Gap]int{}
	for _, n := range switches {
		counts[n.HardwareGap]++
	}
	for _, reason := range []struct {
		gap    cable.Gap
		format string
	}{
		{cable.GapUnsupported, "Not offered by %s."},
		{cable.GapSilent, "No answer from %s. A VS_Key may be set."},
		{cable.GapPending, "Not read from %s: the sweep ran out of --phy.sweep-budget, or of time."},
	} {
		if count := counts[reason.gap]; count > 0 {
			notes = append(notes, fmt.Sprintf(reason.format, text.Counted(count, "switch")))
		}
	}
	return notes
}

func (h *hardware) uptimeCell() string {
	if h.Uptime == 0 {
		return ""
	}
	return unit.Age(h.Uptime)
}

func (h *hardware) chipCell() string {
	if !h.Temperature.Known() {
		return ""
	}
	return fmt.Sprintf("%.0f °C", h.Temperature.Now)
}

// suppliesCell reads like "236 W, no power".
func (h *hardware) suppliesCell() string {
	states := make([]string, len(h.Supplies))
	for i, supply := range h.Supplies {
		switch {
		case !supply.Present:
			states[i] = "empty"
		case !supply.Powered:
			states[i] = "no power"
		case supply.Fan == phy.SupplyFanBad:
			states[i] = "fan failed"
		case supply.Watts == 0:
			states[i] = "on"
		default:
			states[i] = fmt.Sprintf("%d W", supply.Watts)
		}
	}
	return strings.Join(states, ", ")
}

// fansCell reads like "14 at 6100-7400 rpm".
func (h *hardware) fansCell() string {
	if len(h.Fans) == 0 {
		return ""
	}
	bySpeed := func(a, b phy.Fan) int { return cmp.Compare(a.RPM, b.RPM) }
	return fmt.Sprintf("%d at %d-%d rpm", len(h.Fans),
		slices.MinFunc(h.Fans, bySpeed).RPM, slices.MaxFunc(h.Fans, bySpeed).RPM)
}
