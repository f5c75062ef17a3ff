package node

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// siblingGroup identifies a group of siblings: cables that should be alike.
type siblingGroup struct {
	// model is the board id, or the PCI ids where the driver gives none.
	model   string
	layer   link.Layer
	members int
	// network is set where the config's networks may differ.
	network string
}

// siblingGroup returns the port's group of siblings, or the zero value if the port can have none.
func (v *PortVerdict) siblingGroup() siblingGroup {
	model := cmp.Or(v.Device.BoardID, v.Device.Model)
	if model == "" || v.Role != host.RoleCable || v.Device.VirtualFunction {
		return siblingGroup{}
	}
	return siblingGroup{model: model, layer: v.Port.Layer, members: len(v.Port.Netdev.Members)}
}

// majorities finds, in each group, a port whose value is shared by a strict majority of the group, and
// by at least two ports. A port whose value is "" counts toward the group's size, but cannot win.
func majorities(cases []*portCase, ballot func(*portCase) (siblingGroup, string)) map[siblingGroup]*portCase {
	type vote struct {
		siblingGroup
		says string
	}
	totals := map[siblingGroup]int{}
	votes := map[vote]int{}
	cast := make([]vote, len(cases))
	for i, c := range cases {
		cast[i].siblingGroup, cast[i].says = ballot(c)
		totals[cast[i].siblingGroup]++
		votes[cast[i]]++
	}
	winners := map[siblingGroup]*portCase{}
	for i, v := range cast {
		hasMajority := votes[v] >= 2 && 2*votes[v] > totals[v.siblingGroup]
		if v.siblingGroup != (siblingGroup{}) && v.says != "" && hasMajority {
			winners[v.siblingGroup] = cases[i]
		}
	}
	return winners
}

// addSiblingRates gives each cable the rate at which most of its siblings are active.
func addSiblingRates(cases []*portCase) {
	usual := majorities(cases, func(c *portCase) (siblingGroup, string) {
		if !c.Port.Active() || !c.Port.Rate.Known() {
			return c.siblingGroup(), ""
		}
		return c.siblingGroup(), fmt.Sprint(fullRate(c.Port).Gbps)
	})
	for _, c := range cases {
		other := usual[c.siblingGroup()]
		switch {
		case other == nil:
		case c.Port.Netdev.Rate().Known() != other.Port.Netdev.Rate().Known() &&
			c.Port.ReportedRate() == other.Port.ReportedRate():
			c.link.Siblings = c.link.Rate // Only their rate files can be compared.
		default:
			c.link.Siblings = fullRate(other.Port)
		}
	}
}
