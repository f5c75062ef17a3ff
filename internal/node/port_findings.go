package node

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func (c *portCase) wording() cable.Wording {
	wording := cable.Wording{
		Name:               c.ID.String(),
		ID:                 c.ID.Short(),
		Ends:               [2]string{"this port", c.link.Cable.Neighbor.String()},
		Change:             c.switched(),
		Cabling:            c.cabling(),
		AcceptByForgetting: c.acceptByForgetting("If the change is deliberate"),
		AcceptByDeclaring:  c.acceptByRule(fmt.Sprintf("rate_gbps: %g", c.link.Rate.Gbps)),
	}
	if c.MetByRateFile {
		wording.AcceptByDeclaring = wording.AcceptByForgetting
	}
	return wording
}

func (c *portCase) degraded() problem.Finding {
	return c.blameNewCard(c.link.DegradedFinding(c.wording))
}

func (c *portCase) capped() problem.Finding { return c.link.CappedFinding(c.wording) }

func (c *portCase) flapping(now time.Time) problem.Finding {
	if !c.shouldBeUp() {
		return problem.Finding{}
	}
	return c.record.Losses.FlappingFinding(now, c.wording)
}

func (c *portCase) down() problem.Finding {
	if !c.Port.Down() || !c.shouldBeUp() {
		return problem.Finding{}
	}
	why := "it was active before"
	accept := c.acceptByForgetting("If it was unplugged on purpose")
	if c.link.Declared.Known() {
		why = fmt.Sprintf("the config declares %s", c.link.Declared)
		accept = c.acceptByRule("ignore: true")
	} else if c.link.Best.Known() && !c.link.BestIsSum {
		why += ", at " + c.link.Best.String()
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s is down (%s); %s%s%s", c.ID, c.states(), why, c.switched(), c.cabling()),
		Advice:  c.downAdvice() + " " + accept,
	}
}

func (c *portCase) downAdvice() string {
	switch {
	case c.record.WasOn != "":
		return "Set the port's link type back in the card's firmware (LINK_TYPE_P1 in mlxconfig), " +
			"which a reset or a new card may have changed."
	case c.Port.Netdev.SetDown:
		return fmt.Sprintf("The host has set %s down. Bring it up with `ip link`, and find what did that.",
			c.Port.Netdev.Name)
	case c.Port.Layer == link.Ethernet:
		return "The interface is down or has no carrier. Check `ip link`, then the cable and the switch port."
	case c.Port.PhysicalState.Value == link.LinkUp:
		return "The link is up, so the cable works, but this function may not use it. On its host, " +
			"check that the virtual function has a GUID " +
			"and that its link-state policy is not down; then check that the subnet manager serves virtual ports."
	case c.Port.PhysicalState.Value == link.Disabled:
		return "The port is disabled. Enable it with ibportstate; if it stays so, " +
			"check the kernel log for a rejected cable or module."
	}
	return "The port hears nothing from the other end. Check the cable, and that the switch and its port are on."
}

func (c *portCase) outlier() problem.Finding {
	_, degraded := c.link.Degraded()
	switch {
	case c.allDown > 0:
		return c.allDownFinding()
	case c.Expected.Source != cable.FromSiblings || degraded:
		return problem.Finding{}
	case c.Port.Down() && !c.shouldBeUp():
		return problem.Finding{
			Message: fmt.Sprintf("%s is down (%s) and was never seen active; %s", c.ID, c.states(), c.Expected),
			Advice:  c.downAdvice() + " " + c.acceptByRule("ignore: true"),
		}
	case c.link.Rate.Known() && link.Slower(c.link.Rate, c.Expected.Rate):
		return problem.Finding{
			Message: fmt.Sprintf("%s runs at %s, %s%s", c.ID, c.link.Rate, c.Expected, c.cabling()),
			Advice: "Compare its cable and switch port with those of the other ports. " +
				c.wording().AcceptByDeclaring,
		}
	}
	return problem.Finding{}
}

func (c *portCase) noSubnetManager() problem.Finding {
	if !c.awaitsSubnetManager() {
		return problem.Finding{}
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s has a link (%s), but no subnet manager has made it ACTIVE%s", c.ID, c.states(),
			c.cabling()),
		Advice: "The cable works. Check with sminfo that a subnet manager runs on this fabric, and read its log. " +
			c.acceptByRule("ignore: true"),
	}
}

func (c *portCase) states() string {
	if !c.Port.PhysicalState.OK {
		return c.Port.State.Value.String()
	}
	return fmt.Sprintf("%s, %s", c.Port.State.Value, c.Port.PhysicalState.Value)
}

func (c *portCase) switched() string {
	if c.record.WasOn == "" {
		return ""
	}
	return fmt.Sprintf("; it was %s, and is now %s", c.record.WasOn, c.Port.Layer)
}

func (c *portCase) cabling() string {
	if c.Neighbor == (link.Neighbor{}) {
		return ""
	}
	return "; cabled to " + c.Neighbor.String()
}

func (c *portCase) acceptByForgetting(condition string) string {
	return fmt.Sprintf("%s, run `ib_exporter forget %s`.", condition, c.ID.Short())
}

func (c *portCase) acceptByRule(setting string) string {
	return acceptByRule(c.node, fmt.Sprintf("device: %s, port: %d, %s", literal(c.ID.Device), c.ID.Number, setting),
		c.rule)
}

// acceptByRule is the advice on adding a rule that accepts a problem. The rule names the host, because
// one config file may serve a whole fleet. It will hide current, the rule that applies now.
func acceptByRule(node, keys string, current *config.Rule) string {
	advice := fmt.Sprintf("If it is deliberate, put this first in the config's ports list: `- {host: %s, %s}`.",
		literal(node), keys)
	if current.Line > 0 {
		advice += fmt.Sprintf(" It takes the place of the rule on line %d, so copy what you still want of that.",
			current.Line)
	}
	return advice
}

// literal is a YAML string holding the pattern that matches just name.
func literal(name string) string {
	return "'" + strings.ReplaceAll(regexp.QuoteMeta(name), "'", "''") + "'"
}
