package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// setting is something that must be the same on sibling ports, or jobs fail on the port that differs.
type setting struct {
	// words describes a port's value. It returns "" for a port that has no such setting.
	words  func(*portCase) string
	advice string
}

var settings = []setting{
	{
		words: mtuWords,
		advice: "Jobs between it and other ports may hang, while probes take the lower MTU and pass. " +
			"Set the interface's MTU, and check its switch port's.",
	},
	{
		words: partitionWords,
		advice: "Jobs in a partition that it lacks cannot use it. " +
			"Check that the subnet manager's partitions list its port GUID.",
	},
}

func mtuWords(c *portCase) string {
	netdev := &c.Port.Netdev
	// An IPoIB interface that nobody has set up keeps its defaults, and RDMA does not use it.
	unused := c.Port.Layer == link.InfiniBand &&
		(!netdev.Up.Value || netdev.Addresses.OK && netdev.Addresses.Value == 0)
	if !netdev.MTU.OK || unused {
		return ""
	}
	return fmt.Sprintf("an MTU of %d", netdev.MTU.Value)
}

func partitionWords(c *portCase) string {
	keys := make([]string, len(c.Port.Partitions))
	for i, key := range c.Port.Partitions {
		keys[i] = key.String()
	}
	if len(keys) == 0 {
		return ""
	}
	return "the P_Keys " + strings.Join(keys, " ")
}

// ballotOf has each active cable vote its setting among its siblings on the same network.
func ballotOf(setting func(*portCase) string) func(*portCase) (siblingGroup, string) {
	return func(c *portCase) (siblingGroup, string) {
		group := c.siblingGroup()
		if group == (siblingGroup{}) || !c.Port.Active() || c.Ignored {
			return siblingGroup{}, ""
		}
		words := setting(c)
		if words == "" {
			return siblingGroup{}, ""
		}
		group.network = c.Network
		return group, words
	}
}

// addSettings compares the settings of each active cable with those of its siblings on the same network.
func addSettings(cases []*portCase) {
	for _, setting := range settings {
		ballot := ballotOf(setting.words)
		usual := majorities(cases, ballot)
		for _, c := range cases {
			group, own := ballot(c)
			if usual[group] == nil {
				continue
			}
			c.compared = true
			if others := setting.words(usual[group]); own != others {
				c.oddSettings = append(c.oddSettings, problem.Finding{
					Message: fmt.Sprintf("%s, where most of its siblings have %s", own, others), Advice: setting.advice,
				})
			}
		}
	}
}

func (c *portCase) settingsOutlier() (finding problem.Finding) {
	var clauses, advice []string
	for _, odd := range c.oddSettings {
		clauses = append(clauses, odd.Message)
		advice = append(advice, odd.Advice)
	}
	if clauses == nil {
		return problem.Finding{}
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s has %s", c.ID, strings.Join(clauses, ", and ")),
		Advice:  strings.Join(append(advice, c.acceptByRule("ignore_problems: [settings_outlier]")), " "),
	}
}

// UnlikeGIDs lists the groups of sibling ports whose RoCE v2 GIDs are not all at the same index. That
// is not a problem, because most programs look the index up.
func (v *Verdict) UnlikeGIDs() (groups [][]*PortVerdict) {
	places := map[siblingGroup]int{}
	for i := range v.Ports {
		port := &v.Ports[i]
		if port.Port == nil || !port.Port.GIDIndex.OK || port.Ignored || port.siblingGroup() == (siblingGroup{}) {
			continue
		}
		group := port.siblingGroup()
		group.network = port.Network
		if _, known := places[group]; !known {
			places[group] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[group]] = append(groups[places[group]], port)
	}
	return slices.DeleteFunc(groups, func(ports []*PortVerdict) bool {
		return !slices.ContainsFunc(ports, func(p *PortVerdict) bool {
			return p.Port.GIDIndex != ports[0].Port.GIDIndex
		})
	})
}
