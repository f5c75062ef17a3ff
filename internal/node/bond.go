package node

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// bondFaults returns one clause for each thing that is wrong with a bond's members.
func (b *BestRates) bondFaults(netdev *host.Netdev) (faults []string) {
	fastest := netdev.FastestMember()
	for _, member := range netdev.Members {
		switch {
		case !member.Up:
			faults = append(faults, "no link on "+member.Name)
		case member.Gbps > 0 && member.Gbps < fastest:
			faults = append(faults, fmt.Sprintf("%s runs at %g Gb/s, not %g", member.Name, member.Gbps, fastest))
		case member.Idle && !netdev.OneAtATime:
			faults = append(faults, member.Name+" has a link but is not aggregated")
		}
	}
	if gone := b.Members - len(netdev.Members); gone > 0 && len(netdev.Members) > 0 {
		faults = append(faults, text.Counted(gone, "member")+" left it")
	}
	return faults
}

func (c *portCase) bond(faults []string) problem.Finding {
	if len(faults) == 0 || c.Port.Down() {
		return problem.Finding{}
	}
	netdev := &c.Port.Netdev
	up := 0
	advice := "Check that member's cable and switch port."
	for _, member := range netdev.Members {
		if member.Up {
			up++
		}
		if member.Up && member.Idle && !netdev.OneAtATime {
			advice = "Check that member's cable, and that its switch port is in the same LACP group as the others."
		}
	}
	accept := c.acceptByRule("ignore_problems: [bond_degraded]")
	if len(faults) == 1 && c.record.Members > len(netdev.Members) {
		advice = "Check `ip link` for the missing interface, and the bond's configuration."
		accept = c.acceptByForgetting("If the change is deliberate")
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s is up, but its bond %s has %d of %d members up: %s",
			c.ID, netdev.Name, up, max(len(netdev.Members), c.record.Members), strings.Join(faults, "; ")),
		Advice: advice + " " + accept,
	}
}
