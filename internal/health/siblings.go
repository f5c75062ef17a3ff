package health

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// kin groups the cables that should be alike.
type kin struct {
	// model is the board id, or the PCI ids where the driver gives none.
	model   string
	layer   link.Layer
	members int
	// network is set where the config's networks may differ.
	network string
}

// kin is the zero kin for a port that has no siblings.
func (v *PortVerdict) kin() kin {
	model := cmp.Or(v.Device.BoardID, v.Device.Model)
	if model == "" || v.Role != RoleCable || v.Device.VirtualFunction {
		return kin{}
	}
	return kin{model: model, layer: v.Port.Layer, members: len(v.Port.Netdev.Members)}
}

// majorities finds, in each group, a port that says what a strict majority of
// the group say, and at least two. A port that says "" counts but does not vote.
func majorities(cases []*portCase, ballot func(*portCase) (kin, string)) map[kin]*portCase {
	type vote struct {
		kin
		says string
	}
	totals, votes, cast := map[kin]int{}, map[vote]int{}, make([]vote, len(cases))
	for i, c := range cases {
		cast[i].kin, cast[i].says = ballot(c)
		totals[cast[i].kin]++
		votes[cast[i]]++
	}
	winners := map[kin]*portCase{}
	for i, v := range cast {
		if count := votes[v]; v.kin != (kin{}) && v.says != "" && count >= 2 && 2*count > totals[v.kin] {
			winners[v.kin] = cases[i]
		}
	}
	return winners
}

// addSiblingRates gives each cable the rate at which most of its kin are active.
func addSiblingRates(cases []*portCase) {
	usual := majorities(cases, func(c *portCase) (kin, string) {
		if !c.Port.Active() || !c.Port.Rate.Known() {
			return c.kin(), ""
		}
		return c.kin(), fmt.Sprint(fullRate(c.Port).Gbps)
	})
	for _, c := range cases {
		other := usual[c.kin()]
		switch {
		case other == nil:
		case c.Port.Netdev.Rate().Known() != other.Port.Netdev.Rate().Known() && c.Port.ReportedRate() == other.Port.ReportedRate():
			c.link.Siblings = c.link.Rate // Only their rate files can be compared.
		default:
			c.link.Siblings = fullRate(other.Port)
		}
	}
}
