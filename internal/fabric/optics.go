package fabric

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// optics also returns the condition to record, which lists the ends that are at fault, like "0" or "01". An open
// problem stays open while such an end cannot be read. Whether the other end can be read does not matter.
func (j *judge) optics(c judgedLink) (finding problem.Finding, endsAtFault string) {
	if !c.Up() {
		return problem.Finding{}, ""
	}
	record := j.revision.Before[problem.Key{Kind: problem.OpticsDegraded, Place: problem.Place{Cable: c.Cable()}}]
	open := record != nil && record.Open()
	finding = cable.JudgeOptics(c.link, c.endsRead(), open)
	if finding.Message == "" && !open {
		return finding, ""
	}
	for side, port := range c.Ports {
		end := strconv.Itoa(side)
		// A record without a condition does not say which end it was.
		wasAtFault := open && (record.Condition == "" || strings.Contains(record.Condition, end))
		if c.nearLimits(port, open) || wasAtFault && sensorsUnread(port) {
			endsAtFault += end
		}
	}
	if finding.Message == "" && endsAtFault != "" {
		finding = problem.Finding{
			Message: fmt.Sprintf("a module of %s was near its limits, and cannot be read now", c.name()),
			Advice:  "See ib_fabric_phy_missing_info for why. The problem clears with the first good reading.",
		}
	}
	return finding, endsAtFault
}

func (c judgedLink) nearLimits(port *graph.Port, open bool) bool {
	if port == nil || port.PHY == nil {
		return false
	}
	return cable.JudgeOptics(c.link, []cable.End{{Reading: port.PHY}}, open).Message != ""
}

// sensorsUnread holds for a port whose module was to be read, and was not.
func sensorsUnread(port *graph.Port) bool {
	if port == nil {
		return false
	}
	partlyRead := port.PHY != nil && (port.PHY.Time.IsZero() || port.PHY.SensorsUnread)
	return partlyRead || port.Node.PHYGap != cable.NoGap
}

func (l *Link) endsRead() (ends []cable.End) {
	for i, port := range l.Ports {
		if port != nil && port.PHY != nil {
			ends = append(ends, cable.End{Name: l.Ends[i].String(), Reading: port.PHY})
		}
	}
	return ends
}
