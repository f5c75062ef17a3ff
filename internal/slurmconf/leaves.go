package slurmconf

import (
	"slices"
	"strings"
)

const (
	// maxLeafNodes is what the largest leaves hold: 144 ports, of which some lead up.
	maxLeafNodes = 128
	// maxLoneNodes is what fits on the smallest common switch. More under one name may well be on several.
	maxLoneNodes = 36
)

// placeholders are the switches on which Topograph and Soperator put the nodes whose place they do not know.
var placeholders = []string{"no-topology", "unknown"}

// markLeaves judges the groups of one topology. Slurm's topology serves to place jobs, and need not be the network's: a
// block is often an NVLink rack, and a flat cluster is often written as one switch. To take those for leaves would
// blame the cables of a leaf that fails, since nodes that seem to share it would do well.
func markLeaves(groups []Group) {
	var switches []*Group
	for i := range groups {
		if group := &groups[i]; !group.isBlock && !slices.Contains(placeholders, strings.ToLower(group.Name)) {
			switches = append(switches, group)
		}
	}
	most := maxLeafNodes
	if len(switches) == 1 {
		most = maxLoneNodes
	}
	for _, group := range switches {
		group.isLeaf = len(group.Nodes) <= most
	}
}
