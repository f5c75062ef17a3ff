package meshsim

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/mesh"
)

// BenchmarkSimulation gives the large rows of the table in docs/mesh.md, at about
// two minutes a row.
func BenchmarkSimulation(b *testing.B) {
	var scenarios []Scenario
	for _, busy := range []float64{0, 0.9, 0.98} {
		for _, faulty := range []float64{0.01, 0.05} {
			scenarios = append(scenarios, Scenario{Machines: 10_000, Busy: busy, Faulty: faulty, SwitchFaults: true})
		}
	}
	scenarios = append(scenarios,
		Scenario{Machines: 10_000, Busy: 0.9, Faulty: 0.05, SwitchFaults: true, SwitchHosts: LeafHosts},
		Scenario{Machines: 1000, Faulty: 0.05, SwitchFaults: true, FullRate: true},
	)
	for seed, scenario := range scenarios {
		scenario.Seed = uint64(seed)
		b.Run(fmt.Sprintf("nodes=%d,%s", scenario.Machines, scenario), func(b *testing.B) {
			var report Report
			for b.Loop() {
				report = scenario.Run()
			}
			b.Log(report)
			b.ReportMetric(100*report.FoundShare(), "%found")
			b.ReportMetric(float64(len(report.Wrong)+len(report.Alone)), "sound-blamed")
			if misses := scenario.Misses(report); len(misses) > 0 {
				b.Error(strings.Join(misses, "\n"))
			}
		})
	}
}

// BenchmarkLongList is what a list of 10,000 costs one node of eight rails: the
// time to take in a new one, and the memory that it keeps.
func BenchmarkLongList(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	c := New(Options{Machines: 10_000, Rails: 8, Settings: mesh.DefaultSettings()})
	defer c.Close()
	before := heap()
	c.Hosts[0].Start()
	for b.Loop() {
		entries := c.Addresses()
		for i := range entries {
			entries[i] = strings.Clone(entries[i])
		}
		c.Hosts[0].Node.SetPeers(mesh.NewRoster(entries))
		c.Run(5 * time.Second)
	}
	b.ReportMetric((heap()-before)/1e6, "MB-kept")
}
