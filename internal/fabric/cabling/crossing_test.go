package cabling_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

var crossings = flag.Int("crossings", 10, "how many pairs of cables to cross in each shape and each way")

// crossingSite has a sound fabric in which some hosts have not booted, with its two plans.
type crossingSite struct {
	*site
	byGUID, byName *cabling.Plan
	// hostOf is the host that each adapter is in, whatever its description says.
	hostOf map[*graph.Node]string
}

func newCrossingSite(t *testing.T, shape treeShape, unbooted float64, random *rand.Rand) crossingSite {
	s := crossingSite{site: newSite(t, shape), hostOf: map[*graph.Node]string{}}
	s.byName = s.planOf(false, nil)
	for host := range shape.pods * shape.hosts {
		nameless := random.Float64() < unbooted
		for rail := range shape.rails {
			n := s.adapter(host+1, rail).Node
			if s.hostOf[n] = fmt.Sprint(host); nameless {
				n.Name = factoryName
			}
		}
	}
	s.byGUID = s.planOf(true, nil)
	return s
}

// isSplit is true when a crossing has cut some switches off, as it can where there are only two spines.
func (s crossingSite) isSplit() bool { return len(s.sweep().Subnets[0].Nodes) < len(s.nodes) }

// blamed counts the crossed cables that a first sweep reports. It fails the test if any other is.
func (s crossingSite) blamed(plan *cabling.Plan, crossed ...*graph.Port) (count int) {
	s.memory = state.Memory{}
	for _, found := range s.judge(plan).Cabling.Problems {
		switch {
		case slices.ContainsFunc(crossed, func(p *graph.Port) bool { return found.Cable == p.ID() || found.Cable == p.Far.ID() }):
			count++
		// A leaf that is cut off is named in place of its cable.
		case found.Reason == cabling.CableMissing && s.isSplit() && slices.ContainsFunc(crossed, func(p *graph.Port) bool {
			return found.Subject == p.Node.Name || found.Subject == p.Far.Node.Name
		}):
			count++
		// A leaf whose uplink went to another's host port has in truth lost it.
		case found.Kind != problem.UplinksMissing || !slices.ContainsFunc(crossed, func(p *graph.Port) bool {
			return found.Cable.GUID == p.Node.GUID || found.Cable.GUID == p.Far.Node.GUID
		}):
			s.t.Errorf("after crossing %s and %s: %s", crossed[0].End(), crossed[1].End(), found.Message)
		}
	}
	return count
}

// TestRandomCrossings logs the share of all crossings of which at least one cable is named.
func TestRandomCrossings(t *testing.T) {
	ways := []struct {
		name  string
		pairs func(s crossingSite, a, b *graph.Port) bool
	}{
		{"any two cables", func(crossingSite, *graph.Port, *graph.Port) bool { return true }},
		{"two of one host", func(s crossingSite, a, b *graph.Port) bool {
			return s.hostOf[a.Far.Node] != "" && s.hostOf[a.Far.Node] == s.hostOf[b.Far.Node]
		}},
		{"two of one switch", func(_ crossingSite, a, b *graph.Port) bool { return a.Node == b.Node }},
	}
	for _, test := range []struct {
		name string
		treeShape
		unbooted float64
		// optimized is true where every crossing of two rails must be found.
		optimized bool
	}{
		{"4 hosts of 2 rails", treeShape{pods: 1, hosts: 4, rails: 2, spines: 2}, 0, true},
		{"a rack: 8 hosts of 8 rails", treeShape{pods: 1, hosts: 8, rails: 8, spines: 4}, 0, true},
		{"4 pods of 16 hosts of 4 rails", treeShape{pods: 4, hosts: 16, rails: 4, spines: 8}, 0, true},
		{"the same, a fifth not booted", treeShape{pods: 4, hosts: 16, rails: 4, spines: 8}, 0.2, false},
		{"three tiers: 3 pods of 8 of 8", treeShape{pods: 3, hosts: 8, rails: 8, spines: 4, cores: 8}, 0, true},
		{"2 hosts to a leaf", treeShape{pods: 4, hosts: 2, rails: 4, spines: 2}, 0, false},
		{"two rails to a leaf", treeShape{pods: 2, hosts: 8, rails: 8, spines: 4, railsPerLeaf: 2}, 0, false},
		{"all rails on one leaf", treeShape{pods: 4, hosts: 8, rails: 4, spines: 4, railsPerLeaf: 4}, 0, false},
	} {
		random := rand.New(rand.NewPCG(16, 1))
		s := newCrossingSite(t, test.treeShape, test.unbooted, random)
		cables := s.cables()
		for _, way := range ways {
			var noPlan, byName, byGUID int
			for done := 0; done < *crossings; {
				a, b := cables[random.IntN(len(cables))], cables[random.IntN(len(cables))]
				if a == b || !way.pairs(s, a, b) {
					continue
				}
				_, railA, isHostA := strings.Cut(a.Far.Node.Name, " ")
				_, railB, isHostB := strings.Cut(b.Far.Node.Name, " ")
				cross(a, b)
				alone, named, exact := s.blamed(nil, a, b), s.blamed(s.byName, a, b), s.blamed(s.byGUID, a, b)
				if exact != 2 || named != 2 && test.unbooted == 0 || alone != 2 && test.optimized && isHostA && isHostB && railA != railB {
					t.Errorf("%s: of %s and %s, %d are found with no plan, %d by name and %d by GUID", test.name, a.End(), b.End(), alone, named, exact)
				}
				cross(a, b)
				done, noPlan, byName, byGUID = done+1, noPlan+min(alone, 1), byName+min(named, 1), byGUID+min(exact, 1)
			}
			t.Logf("%-30s %-17s of %d: %4d with no plan, %4d with names, %4d with GUIDs", test.name, way.name, *crossings, noPlan, byName, byGUID)
		}
	}
}

// BenchmarkCabling judges a new sweep of 8 rails in which one host in a hundred is crossed, links included.
// The simulated subnet has more nodes than a real one has addresses.
func BenchmarkCabling(b *testing.B) {
	for _, pods := range []int{40, 80, 160, 313} {
		s := newSite(b, treeShape{pods: pods, hosts: 32, rails: 8, spines: 32})
		s.memory.Fabric.Exporter = true
		right, wrong := s.planOf(false, nil), s.planOf(false, nil)
		for i := range wrong.Cables {
			wrong.Cables[i][0].Port++
		}
		for host := 1; host <= 32*pods; host += 100 {
			cross(s.adapter(host, 0), s.adapter(host, 1))
		}
		sweep := s.sweep()
		for _, test := range []struct {
			name  string
			plan  *cabling.Plan
			isNew bool
		}{{"no plan", nil, true}, {"plan", right, true}, {"wrong plan", wrong, true}, {"scrape with plan", right, false}} {
			b.Run(fmt.Sprintf("hosts=%d/%s", 32*pods, test.name), func(b *testing.B) {
				s.memory.Fabric.Plan, sweep.New = test.plan, true
				s.memory.Fabric.Assess(sweep, s.now)
				before := userTime()
				for sweep.New = test.isNew; b.Loop(); {
					s.memory.Fabric.Assess(sweep, s.now)
				}
				b.ReportMetric((userTime()-before).Seconds()/float64(b.N), "cpu-s/op")
			})
		}
	}
}

// BenchmarkAllHostsOff judges a sweep in which each cable of 10,016 hosts has an incident.
func BenchmarkAllHostsOff(b *testing.B) {
	const pods, hosts, rails = 313, 32, 8
	s := newSite(b, treeShape{pods: pods, hosts: hosts, rails: rails, spines: 32})
	s.memory.Fabric.Exporter = true
	s.judge(nil)
	for i := range pods * hosts * rails {
		unplug(s.adapter(1+i/rails, i%rails))
	}
	if open := len(s.judge(nil).Incidents); open != pods*hosts*rails {
		b.Fatalf("%d incidents", open)
	}
	sweep := s.sweep()
	before := userTime()
	for b.Loop() {
		s.memory.Fabric.Assess(sweep, s.now)
	}
	b.ReportMetric((userTime()-before).Seconds()/float64(b.N), "cpu-s/op")
}

func userTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail for this process.
	return time.Duration(usage.Utime.Nano())
}
