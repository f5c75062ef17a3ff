package node

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// markAllDown finds the host on which every cable is down and none was ever seen active. Each port alone would pass
// for a spare, and has no sibling to say otherwise. The first that the config does not excuse gets the warning.
func (j *judge) markAllDown(cases []*portCase, missing []*PortHistory) {
	cables := slices.DeleteFunc(slices.Clone(cases), func(c *portCase) bool { return c.Role != host.RoleCable })
	anyInUse := slices.ContainsFunc(cases, func(c *portCase) bool {
		return c.Role.Wired() && (!c.Port.Down() || c.shouldBeUp())
	})
	anyLost := slices.ContainsFunc(missing, func(record *PortHistory) bool { return record.WasActive })
	// A function that a guest or a container holds may be the one that is in use.
	anyUnseen := j.stalled || slices.ContainsFunc(j.Host.Unattached, host.Function.HandedOver)
	if anyInUse || anyLost || anyUnseen {
		return
	}
	first := slices.IndexFunc(cables, func(c *portCase) bool { return !c.rule.Ignores(problem.LinkOutlier) })
	if first >= 0 {
		cables[first].allDown = len(cables)
	}
}

func (c *portCase) allDownFinding() problem.Finding {
	others := "it is the host's only cable"
	if c.allDown > 1 {
		others = fmt.Sprintf("the same holds for all %d of the host's cables", c.allDown)
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s is down (%s) and was never seen active; %s", c.ID, c.states(), others),
		Advice:  c.downAdvice() + " " + acceptByRule(c.node, "ignore: true", c.rule),
	}
}
