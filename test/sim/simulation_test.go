//go:build simulation

// Package sim plays the mesh's cases in virtual time, so its results do
// not depend on how loaded the machine is.
package sim

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

const fullSize = 512

var (
	seeds     = flag.Int("seeds", 1, "how many seeds to play each case with")
	nodes     = flag.Int("nodes", fullSize, "how many nodes a cluster has")
	firstSeed = flag.Int("first-seed", 11, "the first of those; lower ones were used for tuning")
	whole     = flag.Bool("whole", false, "play every case both with and without known switches")
)

// knownMisses are where the runs on 512 nodes fall short, by seed. Each must miss in just that way, so the list cannot
// go stale. None blames a sound port where switches are known, or makes one critical.
var knownMisses = map[uint64]string{
	11130: "of the 2 alerts, these name no faulty port: [IBPathBad gpu352/mlx5_0 gpu80/mlx5_0 IBRailPathsBad mlx5_0:1]",
	11421: "of the 3 alerts, these name no faulty port: [IBPathBad gpu41/mlx5_0 gpu182/mlx5_0 " +
		"IBPortUnreachable gpu38/mlx5_0 (page) IBPortUnreachable gpu54/mlx5_0 (page)]",
	11510: "of the 8 alerts, these name no faulty port: [IBPathBad gpu381/mlx5_0 gpu73/mlx5_0 " +
		"IBRailPathsBad mlx5_0:1 IBSwitchPathsBad leaf-000 IBSwitchPathsBad leaf-005 IBSwitchPathsBad leaf-006 " +
		"IBSwitchPathsBad leaf-007 IBSwitchPathsBad leaf-008 IBSwitchPathsBad leaf-014]",
}

// TestSimulation plays every case on 512 nodes, with switches known and unknown.
// Where they are unknown, the names follow the cabling in every other case and seed. To save CPU, the cases
// beyond the core take turns between known and unknown switches, unless -whole is given.
func TestSimulation(t *testing.T) {
	percent := debug.SetGCPercent(400)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
	for round := *firstSeed; round < *firstSeed+*seeds; round++ {
		for i, c := range meshsim.Cases() {
			unknown := []meshsim.Cabling{meshsim.Shuffled, meshsim.InOrder}[(round+i)%2]
			for j, cabling := range []meshsim.Cabling{meshsim.Known, unknown} {
				if i >= meshsim.CoreCases() && !*whole && (round+i/2)%2 != j {
					continue
				}
				seed := uint64(1000*round + 10*i + j)
				t.Run(fmt.Sprintf("%s/%s,seed=%d", c.Name, cabling.Name, seed), func(t *testing.T) {
					t.Parallel()
					report, misses := c.Play(*nodes, cabling, seed)
					t.Log(report)
					known := ""
					if *nodes == fullSize {
						known = knownMisses[seed]
					}
					if missed := strings.Join(misses[:min(len(misses), 4)], "\n"); missed != known {
						t.Errorf("it missed by %q, where %q is known", missed, known)
					} else if known != "" {
						t.Log("a known miss:", known)
					}
				})
			}
		}
	}
}

// TestManySmallNetworks has each port share its network with one peer in 500, as on 10,000 nodes whose
// leaves no spine joins. Most ports then search for long before they reach anyone.
func TestManySmallNetworks(t *testing.T) {
	t.Parallel()
	cases := meshsim.Cases()
	c := cases[slices.IndexFunc(cases, func(c meshsim.Case) bool { return c.Name == "leaves with no spine" })]
	c.Scenario.LeafHosts = 2
	report, misses := c.Play(fullSize, meshsim.Shuffled, 1)
	if t.Log(report); len(misses) > 0 {
		t.Error(strings.Join(misses, "\n"))
	}
}
