package fabric

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// judgedLink is a link of the fabric, with the evidence by which it is judged.
type judgedLink struct {
	*Link
	link   cable.Evidence
	losses cable.Losses
}

func newJudgedLink(l *Link, declared map[link.EndID]link.Rate) judgedLink {
	c := judgedLink{Link: l, link: cable.Evidence{
		Layer: link.InfiniBand, Rate: l.Rate, Declared: cmp.Or(declared[l.Ends[0].EndID], declared[l.Ends[1].EndID]),
	}}
	if l.history != nil {
		c.link.Best = l.history.Best
		c.losses = l.history.Losses
	}
	c.link.Cable, _ = l.modes()
	return c
}

// name reads like "the link from leaf-03 port 17 to spine-01 port 3".
func (c judgedLink) name() string {
	if c.Ends[1].GUID == 0 {
		return fmt.Sprintf("the link at %s", c.Ends[0])
	}
	return fmt.Sprintf("the link from %s to %s", c.Ends[0], c.Ends[1])
}

// lossSeverity is only a warning for a host's link, which goes down whenever the host is turned off, and often
// several times in one boot. The host's own exporter can tell whether that is a fault.
func (c judgedLink) lossSeverity() problem.Severity {
	if c.Type() == graph.HostLink {
		return problem.Warning
	}
	return problem.Critical
}

func (c judgedLink) down() problem.Finding {
	if c.State != link.Down {
		return problem.Finding{}
	}
	port := c.Ports[0]
	if port == nil || port.Up() || c.Ports[1] != nil && c.Ports[1].PhysicalState == link.Disabled {
		port = c.Ports[1]
	}
	message := fmt.Sprintf("%s is down (%s); it was up before", c.name(), port.PhysicalState)
	if c.link.Best.Known() {
		message += ", at " + c.link.Best.String()
	}
	advice := "Check the cable, and that both switches are on."
	switch {
	case port.PhysicalState == link.Disabled:
		advice = fmt.Sprintf("%s is disabled. Find out who did that and why, then enable it with ibportstate.",
			port.End())
	case c.Type() == graph.HostLink:
		advice = "If the host is on, check the cable and run `ib_exporter check` there."
	}
	return problem.Finding{
		Message:  message,
		Advice:   advice + " " + c.acceptByForgetting("If it was unplugged on purpose"),
		Severity: c.lossSeverity(),
	}
}

func (c judgedLink) wording() cable.Wording {
	return cable.Wording{
		Name:               c.name(),
		ID:                 c.Cable().String(),
		Ends:               [2]string{c.Ends[0].String(), c.Ends[1].String()},
		AcceptByForgetting: c.acceptByForgetting("If the change is deliberate"),
		AcceptByDeclaring:  c.acceptByDeclaring(),
		Swept:              true,
	}
}

func (c judgedLink) degraded() problem.Finding { return c.link.DegradedFinding(c.wording) }

func (c judgedLink) capped() problem.Finding { return c.link.CappedFinding(c.wording) }

func (c judgedLink) flapping(now time.Time) problem.Finding {
	finding := c.losses.FlappingFinding(now, c.wording)
	if finding.Message != "" {
		finding.Severity = c.lossSeverity()
	}
	return finding
}

func (c judgedLink) unconfigured() problem.Finding {
	if c.State != link.Init && c.State != link.Armed {
		return problem.Finding{}
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s has trained, but is %s: the master subnet manager has not made it ACTIVE", c.name(),
			c.State),
		Advice: "The cable works. If this lasts, look for these ports in the subnet manager's log.",
	}
}

func (c judgedLink) silent() problem.Finding {
	if !c.Unanswered(0) && !c.Unanswered(1) {
		return problem.Finding{}
	}
	near, far := c.silentEnd()
	if c.Ports[far] != nil {
		return problem.Finding{
			Message: fmt.Sprintf("%s is up and both ends answer by other routes, but no query crosses it", c.name()),
			Advice:  "The cable is losing packets. Look at the error counters of both ports, and replace it.",
		}
	}
	node := "the node at its other end"
	if c.Ends[far].GUID != 0 {
		node = c.Ends[far].String()
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s has a link, but %s does not answer", c.Ends[near], node),
		Advice: "The node is hung, overloaded or guarded by an M_Key, though it may still pass traffic. " +
			"What can only be reached through it is unknown. If it stays silent, restart it.",
	}
}

func (c judgedLink) acceptByForgetting(condition string) string {
	return fmt.Sprintf("%s, run `ib_exporter forget %s` where the sweep runs.", condition, c.Cable())
}

func (c judgedLink) acceptByDeclaring() string {
	return fmt.Sprintf("If it is deliberate, sweep with `--fabric.expect=%s=%g`.", c.Cable(), c.Rate.Gbps)
}
