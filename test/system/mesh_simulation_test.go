//go:build system

package system

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/meshsim"
)

// TestSimulation holds a thousand nodes of eight rails to the mesh's targets.
// meshsim's benchmark runs every combination, and ten times the nodes.
func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	for seed, scenario := range []meshsim.Scenario{
		{Busy: 0, Faulty: 0.01},
		{Busy: 0, Faulty: 0.05, SwitchFaults: true},
		{Busy: 0.9, Faulty: 0.05, SwitchFaults: true},
		{Busy: 0.9, Faulty: 0.01, SwitchFaults: true, SwitchHosts: meshsim.LeafHosts},
		{Busy: 0.98, Faulty: 0.05, SwitchFaults: true},
	} {
		scenario.Machines, scenario.Seed = 1000, uint64(seed)
		t.Run(scenario.String(), func(t *testing.T) {
			report := scenario.Run()
			t.Log(report)
			if misses := scenario.Misses(report); len(misses) > 0 {
				t.Error(strings.Join(misses, "\n"))
			}
		})
	}
}
