package listing

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// rank gives each switch its tier: 0 for a leaf, and otherwise its distance from the nearest leaf.
func rank(switches []*drawnSwitch) {
	leaves := slices.DeleteFunc(slices.Clone(switches), func(s *drawnSwitch) bool { return !s.hasLeafsHosts() })
	spread(switches, leaves)
	pods := stats.DisjointSets[*drawnSwitch]{}
	for _, leaf := range leaves {
		for _, spine := range leaf.neighbors {
			pods.Join(spine, leaf.neighbors[0])
		}
	}
	// A core joins pods. A switch beyond the spines of just one pod is a leaf that has no hosts yet.
	for _, s := range switches {
		inOtherPod := func(spine *drawnSwitch) bool { return pods.Root(spine) != pods.Root(s.neighbors[0]) }
		if s.tier == 2 && !slices.ContainsFunc(s.neighbors, inOtherPod) {
			leaves = append(leaves, s)
		}
	}
	spread(switches, leaves)
	for _, leaf := range leaves {
		if len(leaf.neighbors) > 0 {
			leaf.pod = pods.Root(leaf.neighbors[0]).Name
		}
	}
}

// hasLeafsHosts is false for a spine with a server or two on it, since most of its neighbors have far more.
func (s *drawnSwitch) hasLeafsHosts() bool {
	fuller := 0
	for _, neighbor := range s.neighbors {
		if neighbor.hosts > 2*s.hosts {
			fuller++
		}
	}
	return s.hosts > 0 && 2*fuller <= len(s.neighbors)
}

// spread sets the tiers outwards from the leaves. A switch that no leaf leads to is drawn among them.
func spread(switches, leaves []*drawnSwitch) {
	for _, s := range switches {
		s.tier = 0
	}
	reached := map[*drawnSwitch]bool{}
	for _, leaf := range leaves {
		reached[leaf] = true
	}
	for queue := slices.Clone(leaves); len(queue) > 0; queue = queue[1:] {
		for _, neighbor := range queue[0].neighbors {
			if !reached[neighbor] {
				reached[neighbor] = true
				neighbor.tier = queue[0].tier + 1
				queue = append(queue, neighbor)
			}
		}
	}
}
