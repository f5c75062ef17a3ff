package meshsim

import (
	"flag"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
)

var firstSeed = flag.Int("first-seed", 0, "the first seed that BenchmarkSimulation plays each case with")

// BenchmarkSimulation plays the cases on 10,000 nodes. Choose among them with -bench. Each iteration
// takes the next seed, so -benchtime=3x plays three.
func BenchmarkSimulation(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	for i, c := range Cases() {
		for _, cabling := range []Cabling{Known, Shuffled} {
			b.Run(c.Name+"/"+cabling.Name, func(b *testing.B) {
				for round := *firstSeed; b.Loop(); round++ {
					report, misses := c.Play(10_000, cabling, uint64(1000*round+i))
					if b.Log(report); len(misses) > 0 {
						b.Error(strings.Join(misses[:min(len(misses), 4)], "\n"))
					}
				}
			})
		}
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
		c.Hosts[0].Node.SetPeers(roster.New(entries))
		c.Run(5 * time.Second)
	}
	b.ReportMetric((heap()-before)/1e6, "MB-kept")
}

// BenchmarkFindingMates is how long it takes until each of 10,000 ports, which
// start within a minute and know only their own switches, has found all its mates and probes one.
func BenchmarkFindingMates(b *testing.B) {
	for b.Loop() {
		c := New(Options{Machines: 10_000, Rails: 1, LeafHosts: 25, Settings: mesh.DefaultSettings(), KnownSwitches: true, ShuffledNames: true})
		for _, m := range c.Hosts {
			c.After(c.Within(time.Minute), m.Start)
		}
		searching := func(m *Machine) bool {
			view := m.Node.View()
			return view.Ports[0].Mates < 24 || !slices.ContainsFunc(view.Paths, func(path probe.Path) bool { return path.Switch == path.PeerSwitch })
		}
		for c.Run(time.Minute); slices.ContainsFunc(c.Hosts, searching); c.Run(10 * time.Second) {
			if c.Elapsed() > 15*time.Minute {
				b.Fatal("some ports have not found their mates in 15 minutes")
			}
		}
		b.ReportMetric(c.Elapsed().Seconds(), "virtual-s")
		b.ReportMetric(float64(c.Hellos)/10_000, "greetings/port")
		c.Close()
	}
}
