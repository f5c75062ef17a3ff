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

var (
	seeds     = flag.Int("seeds", 1, "how many seeds to play each case with")
	nodes     = flag.Int("nodes", 512, "how many nodes a cluster has")
	firstSeed = flag.Int("first-seed", 5, "the first of those; lower ones were used for tuning")
	whole     = flag.Bool("whole", false, "play every case both with and without known switches")
)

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
					if t.Log(report); len(misses) > 0 {
						t.Error(strings.Join(misses[:min(len(misses), 4)], "\n"))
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
	report, misses := c.Play(512, meshsim.Shuffled, 1)
	if t.Log(report); len(misses) > 0 {
		t.Error(strings.Join(misses, "\n"))
	}
}
