package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// fault is what is wrong with one component of a switch. Its gist has no readings in it.
type fault struct {
	component              phy.Component
	gist, evidence, advice string
}

// ShowsFault reports whether a reading, which may be nil, would give a sound switch a problem.
func ShowsFault(h *phy.Hardware) bool { return len(faultsOf(h, false)) > 0 }

// faultsOf takes nothing that a switch has left out for a fault. wasHot is true if the chip was too hot last time.
func faultsOf(h *phy.Hardware, wasHot bool) []fault {
	if h == nil {
		return nil
	}
	faults := []fault{cmp.Or(supplyFault(h.Supplies), supplyFanFault(h.Supplies)), fanFault(h.Fans), heatFault(h.Temperature, wasHot)}
	return slices.DeleteFunc(faults, func(f fault) bool { return f == fault{} })
}

// supplyFault wants a twin that has power, which shows that the guess at the register fits this model. An empty bay
// may be meant to be, and healthy supplies share a load so unevenly that watts say nothing.
func supplyFault(supplies []phy.Supply) fault {
	dead := slices.IndexFunc(supplies, func(s phy.Supply) bool { return s.Present && !s.Powered })
	live := slices.IndexFunc(supplies, func(s phy.Supply) bool { return s.Powered })
	if dead < 0 || live < 0 {
		return fault{}
	}
	return fault{
		component: phy.Supplies,
		gist:      fmt.Sprintf("power supply %d gives no power", supplies[dead].Number),
		evidence:  fmt.Sprintf("supply %d is the only one left", supplies[live].Number),
		advice: "Check the cord and the outlet of the supply whose light is not green. " +
			"If they are sound, replace that supply. The switch runs on the other.",
	}
}

// supplyFanFault likewise wants a twin whose fan is good. The fan of a supply that has no power stands still anyway.
func supplyFanFault(supplies []phy.Supply) fault {
	failed := slices.IndexFunc(supplies, func(s phy.Supply) bool { return s.Powered && s.Fan == phy.SupplyFanBad })
	good := slices.IndexFunc(supplies, func(s phy.Supply) bool { return s.Fan == phy.SupplyFanGood })
	if failed < 0 || good < 0 {
		return fault{}
	}
	return fault{
		component: phy.Supplies,
		gist:      fmt.Sprintf("the fan of power supply %d has failed", supplies[failed].Number),
		evidence:  "it still gives power",
		advice:    "Replace the supply whose light is not green, before it overheats. The switch runs on the other.",
	}
}

// fanFault wants the switch's flag and the fan's speed to agree, since flags have been seen on fans at full speed.
// Where the switch gives no limit, a slow fan is one below half of the fastest.
func fanFault(fans []phy.Fan) fault {
	fastest := 0
	for _, fan := range fans {
		fastest = max(fastest, fan.RPM)
	}
	var numbers, speeds []string
	for _, fan := range fans {
		if fan.TooSlow && fan.RPM < cmp.Or(fan.LowestRPM, fastest/2) {
			numbers = append(numbers, strconv.Itoa(fan.Number))
			speeds = append(speeds, strconv.Itoa(fan.RPM))
		}
	}
	if len(numbers) == 0 {
		return fault{}
	}
	gist := "fan " + numbers[0] + " is too slow"
	if len(numbers) > 1 {
		gist = "fans " + text.List(numbers, len(numbers)) + " are too slow"
	}
	return fault{
		component: phy.Fans,
		gist:      gist,
		evidence:  fmt.Sprintf("%s rpm, and the fastest runs at %d", text.List(speeds, len(speeds)), fastest),
		advice:    "Reseat or replace the fan drawer whose light is not green, with one that blows the same way.",
	}
}

// heatFault follows the chip's own two levels.
func heatFault(t phy.ChipTemperature, wasHot bool) fault {
	limit := t.Warning
	if wasHot && t.Clear > 0 {
		limit = min(t.Warning, t.Clear)
	}
	if limit <= 0 || t.Now < limit {
		return fault{}
	}
	evidence := fmt.Sprintf("%.0f °C, and it warns at %.0f °C", t.Now, t.Warning)
	if t.Now < t.Warning {
		evidence += fmt.Sprintf(" until it is below %.0f °C", limit)
	}
	return fault{
		component: phy.Chip,
		gist:      "its chip is too hot",
		evidence:  evidence,
		advice:    "Check its airflow and its inlet temperature now: a switch that gets much hotter shuts down.",
	}
}

// partWords reads like "MQM9790-NS2F, serial MT2301X00042".
func partWords(part, serial string) string {
	if serial == "" {
		return part
	}
	return text.Join(", ", part, "serial "+serial)
}
