package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// MemberState is how one member of a bond is doing.
type MemberState string

// The states.
const (
	MemberUp            MemberState = "up"
	MemberStandby       MemberState = "standby"
	MemberSlow          MemberState = "slow"
	MemberNotAggregated MemberState = "not aggregated"
	MemberDown          MemberState = "down"
	MemberLeft          MemberState = "left the bond"
)

// HasLink reports whether the member's cable is up.
func (s MemberState) HasLink() bool { return s != MemberDown && s != MemberLeft }

// Sound reports whether the member does all that its bond asks of it.
func (s MemberState) Sound() bool { return s == MemberUp || s == MemberStandby }

func stateOf(member host.BondMember, bond *host.Netdev) MemberState {
	switch {
	case !member.Up:
		return MemberDown
	case member.Gbps > 0 && member.Gbps < bond.FastestMember():
		return MemberSlow
	case member.Idle && bond.OneAtATime:
		return MemberStandby
	case member.Idle:
		return MemberNotAggregated
	}
	return MemberUp
}

// MemberHistory is what is remembered of a bond's member, so that it can be named once it has left.
type MemberHistory struct {
	Name       string `json:"name" anonymize:"keep"`
	PCIAddress string `json:"pci_address,omitempty" anonymize:"keep"`
}

func (m MemberHistory) is(member host.BondMember) bool {
	return m == MemberHistory{member.Name, member.PCIAddress}
}

func (p *PortHistory) observeBond(bond *host.Netdev) (changed bool) {
	if len(bond.Members) < p.Members || slices.EqualFunc(p.Bond, bond.Members, MemberHistory.is) {
		return false
	}
	p.Bond = nil
	for _, member := range bond.Members {
		p.Bond = append(p.Bond, MemberHistory{member.Name, member.PCIAddress})
	}
	return true
}

// MemberVerdict is a member of a bond, present or remembered.
type MemberVerdict struct {
	host.BondMember
	State MemberState
}

// BondMembers lists the members of the port's bond, and then those that have left it.
func (v *PortVerdict) BondMembers() (members []MemberVerdict) {
	if v.Port == nil || len(v.Port.Netdev.Members) == 0 {
		return nil
	}
	bond := &v.Port.Netdev
	for _, member := range bond.Members {
		members = append(members, MemberVerdict{member, stateOf(member, bond)})
	}
	for _, former := range v.bond {
		// A member keeps its function when it is renamed.
		isPresent := slices.ContainsFunc(bond.Members, former.is) || bond.HasMemberOn(former.PCIAddress)
		if !isPresent && len(members) < len(v.bond) {
			left := host.BondMember{Name: former.Name, PCIAddress: former.PCIAddress}
			members = append(members, MemberVerdict{left, MemberLeft})
		}
	}
	return members
}

// bondFaults returns one clause for each thing that is wrong with a bond's members.
func (b *BestRates) bondFaults(netdev *host.Netdev) (faults []string) {
	for _, member := range netdev.Members {
		switch stateOf(member, netdev) {
		case MemberDown:
			faults = append(faults, "no link on "+member.String())
		case MemberSlow:
			faults = append(faults,
				fmt.Sprintf("%s runs at %g Gb/s, not %g", member, member.Gbps, netdev.FastestMember()))
		case MemberNotAggregated:
			faults = append(faults, member.String()+" has a link but is not aggregated")
		case MemberUp, MemberStandby, MemberLeft:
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
	var left []string
	for _, member := range c.BondMembers() {
		if member.Up {
			up++
		}
		if member.State == MemberLeft {
			left = append(left, member.String())
		}
		if member.Up && member.Idle && !netdev.OneAtATime {
			advice = "Check that member's cable, and that its switch port is in the same LACP group as the others."
		}
	}
	// The clause on the members that have left comes last.
	seen := text.Join(": ", strings.Join(faults, "; "), text.List(left, len(left)))
	accept := c.acceptByRule("ignore_problems: [bond_degraded]")
	if len(faults) == 1 && c.record.Members > len(netdev.Members) {
		advice = "Check `ip link` for the missing interface, and the bond's configuration."
		accept = c.acceptByForgetting("If the change is deliberate")
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s is up, but its bond %s has %d of %d members up: %s",
			c.ID, netdev.Name, up, max(len(netdev.Members), c.record.Members), seen),
		Advice: advice + " " + accept,
	}
}
