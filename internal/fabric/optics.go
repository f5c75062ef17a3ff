package fabric

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func (j *judge) optics(c judgedLink) problem.Finding {
	if !c.Up() {
		return problem.Finding{}
	}
	record := j.revision.Before[problem.Key{Kind: problem.OpticsDegraded, Place: problem.Place{Cable: c.Cable()}}]
	open := record != nil && record.Open()
	found := cable.JudgeOptics(c.link, c.endsRead(), open)
	unread := func(port *graph.Port) bool {
		return port != nil && (port.Node.PHYGap != cable.NoGap || port.PHY != nil && port.PHY.Time.IsZero())
	}
	if found.Message == "" && open && slices.ContainsFunc(c.Ports[:], unread) {
		return problem.Finding{
			Message: fmt.Sprintf("a module of %s was near its limits, and cannot be read now", c.name()),
			Advice:  "See ib_fabric_phy_missing_info for why. The problem clears with the first good reading.",
		}
	}
	return found
}

func (l *Link) endsRead() (ends []cable.End) {
	for i, port := range l.Ports {
		if port != nil && port.PHY != nil {
			ends = append(ends, cable.End{Name: l.Ends[i].String(), Reading: port.PHY})
		}
	}
	return ends
}
