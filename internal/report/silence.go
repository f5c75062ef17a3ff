package report

import (
	"regexp"
	"slices"
	"strings"
)

// silences are the amtool commands that go with a hold: one, unless its names are of several kinds.
func (h *Holding) silences() (commands []string) {
	var switches, wholeHosts, partHosts, devices, cables []string
	for _, answer := range h.Answers {
		if !answer.took() {
			continue
		}
		switches = append(switches, answer.Switches...)
		cables = append(cables, answer.CableIDs...)
		if answer.WholeHost {
			wholeHosts = append(wholeHosts, answer.Node)
		} else if len(answer.Devices) > 0 {
			partHosts = append(partHosts, answer.Node)
			devices = append(devices, answer.Devices...)
		}
	}
	add := func(matchers ...string) {
		if !slices.Contains(matchers, "") {
			commands = append(commands, "amtool silence add --duration="+h.duration()+" --comment='planned work' "+
				strings.Join(matchers, " "))
		}
	}
	add(matcher("switch", switches))
	add(matcher("node", wholeHosts))
	add(matcher("node", partHosts), matcher("device", devices))
	add(matcher("cable", cables))
	return commands
}

// matcher matches a label with any of the values, and is quoted for a shell. It is empty without values.
func matcher(label string, values []string) string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 0 {
		return ""
	}
	operator := "="
	if len(values) > 1 {
		operator = "=~"
		for i := range values {
			values[i] = regexp.QuoteMeta(values[i])
		}
	}
	forAmtool := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(strings.Join(values, "|"))
	return "'" + label + operator + `"` + strings.ReplaceAll(forAmtool, "'", `'\''`) + `"'`
}
