package node

import (
	"github.com/ib-exporter/ib_exporter/internal/incident"
)

// recordLosses adds a link's new losses to its record. A hold drops them all, and so does the first reading after it,
// which may see losses from before its end.
func (p *PortHistory) recordLosses(e *Evidence, count int, log *incident.Log, held incident.Held) (changed bool) {
	wasOnHold := p.onHold
	p.onHold = held.Covers(p.Part())
	if !p.onHold && !wasOnHold {
		return log.RecordLosses(p.Part(), &p.Losses, count, e.Now, e.Waits())
	}
	changed = len(p.Losses) > 0
	p.Losses = nil
	return changed
}

// showHolds tells a verdict of the holds in force.
func (h *History) showHolds(verdict *Verdict) {
	verdict.Holds = h.Holds
	held := h.Holds.Held()
	for i := range verdict.Ports {
		verdict.Ports[i].OnHold = held.Covers(verdict.Ports[i].Identity.Part())
	}
}

// recordSwitches keeps each port's switch, since a command that is to hold a switch lacks the exporter's sources.
func (h *History) recordSwitches(verdict *Verdict) (changed bool) {
	for _, record := range h.Ports {
		if port := verdict.portAt(record.PortID); port != nil && port.Switches != record.Switches {
			record.Switches = port.Switches
			changed = true
		}
	}
	return changed
}
