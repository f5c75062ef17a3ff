package node

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

func (j *judge) checkErrors(c *portCase) {
	log := &c.record.Errors
	found := log.Finding(c.ID.String(), c.ID.Short())
	if found.Message != "" {
		found.Message += c.cabling()
		found.Advice += " " + c.acceptByRule("ignore_problems: [link_errors]")
	}
	if found.Message != "" || c.record.countsErrors {
		j.portCheck(c, problem.LinkErrors, found, false)
	}
	if log.RetryRatio > 0 {
		j.portCheck(c, problem.LinkRetransmits, problem.Finding{
			Message: fmt.Sprintf("%s has had to retry once in every %.0f packets that it sent, throughout %s",
				c.ID, 1/log.RetryRatio, unit.Age(log.Window.Seconds())),
			Advice: "The cause may be anywhere on the path: this cable, a switch, congestion or the other host. " +
				"Look for link errors and discards here, on the switches and on its peers. " +
				c.acceptByRule("ignore_problems: [link_retransmits]"),
		}, false)
	} else if c.record.countsRetries {
		j.portCheck(c, problem.LinkRetransmits, problem.Finding{}, false)
	}
}

func (p *PortHistory) observeErrors(e *Evidence, port *host.Port) (changed bool) {
	if !port.Up() && !port.Down() {
		return false
	}
	reading := cable.ReadingOfPort(port)
	if totals := &reading.Totals; *totals != [cable.TotalCount]host.Reading[uint64]{} {
		p.countsErrors = totals[cable.SymbolTotal].OK && !reading.Stuck(cable.SymbolErrors).Value ||
			totals[cable.SymbolStatistic].OK || totals[cable.ReceiveStatistic].OK
		p.countsRetries = totals[cable.RetryTotal].OK && totals[cable.PacketTotal].OK
	}
	watch := cable.ErrorWatch{
		Window: e.ErrorWindow,
		Limits: e.ruleFor(p.subject()).BitErrors,
		Paused: e.Booting || e.Bystander || !p.Role.Wired(),
	}
	return p.Errors.Observe(&p.errorTally, reading, watch, e.Now)
}

// StuckErrorCounters names the cable's error counters that are stuck at their maximum.
func (v *PortVerdict) StuckErrorCounters() (names []string) {
	for i := 0; v.Port != nil && v.Role == host.RoleCable && i < len(v.Port.Counters); i++ {
		counter := v.Port.Counters[i]
		if counter.Saturated && slices.Contains(slices.Collect(maps.Values(cable.ErrorFiles)), counter.Name) {
			names = append(names, counter.Name)
		}
	}
	return names
}
