package node

import (
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const (
	anAddress     = "a routable address"
	noAddress     = "no routable address"
	addressAdvice = "Its GIDs are all link-local, so jobs that use it cannot reach their peers. " +
		"Give its interface its IP address back, and look in the log of the network manager or DHCP client for why it went."
)

// hasOwnAddress leaves out an address that is a container's, which comes and goes with that container.
func hasOwnAddress(port *host.Port) bool {
	return port.Routable.Value && port.Netdev.Up.OK && port.Netdev.Addresses != host.Read[uint64](0)
}

func addressWords(c *portCase) string {
	switch {
	case c.Moving:
		return ""
	case hasOwnAddress(c.Port):
		return anAddress
	case c.Port.Routable == host.Read(false) && c.Port.Netdev.Up.OK:
		return noAddress
	}
	return ""
}

// addAddresses finds the RoCE ports that lack an address which most of their siblings have, or which they had
// themselves while a sibling still has one. A host whose ports all give up their addresses at once may mean to.
func (j *judge) addAddresses(cases []*portCase) {
	ballot := ballotOf(addressWords)
	usual := majorities(cases, ballot)
	for _, c := range cases {
		group, own := ballot(c)
		hadOne := own != "" && c.record.Interface.HadAddress
		c.compared = c.compared || hadOne || usual[group] != nil
		if own != noAddress {
			continue
		}
		siblingHasOne := slices.ContainsFunc(cases, func(other *portCase) bool {
			theirGroup, theirs := ballot(other)
			return theirGroup == group && theirs == anAddress
		})
		switch {
		case usual[group] != nil && addressWords(usual[group]) == anAddress:
			c.oddSettings = append(c.oddSettings, problem.Finding{
				Message: noAddress + ", where most of its siblings have one", Advice: addressAdvice,
			})
		case hadOne && !j.Booting && (siblingHasOne || j.lackedAddress(c.ID)):
			c.oddSettings = append(c.oddSettings, problem.Finding{
				Message: noAddress + ", although it had one before",
				Advice:  addressAdvice + " " + c.acceptByForgetting("If it needs none now"),
			})
		}
	}
}

// lackedAddress holds while that is a problem already, which the loss of the last sibling's address must not end.
func (j *judge) lackedAddress(at host.PortID) bool {
	return slices.ContainsFunc(j.open, func(r *incident.Record) bool {
		return r.Port == at && r.Kind == problem.SettingsOutlier && strings.Contains(r.Message, noAddress)
	})
}
