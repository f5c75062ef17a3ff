package racksim

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack/survey"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func burnFor(d time.Duration, crossSpines bool) func(*survey.Plan) {
	return func(p *survey.Plan) { p.BurnIn, p.CrossSpines = d, crossSpines }
}

func faultsUnderLoad(c *Cluster) (findings, _ []string) {
	m := c.Machines
	m[1].Links[0].Fault, m[4].Links[1].Fault = Overheats, Noisy
	c.At(3*time.Minute, func() { m[6].Links[1].Losses += 2 })
	c.At(4*time.Minute, func() { m[9].Links[0].Fault = Dead })
	return []string{
		portFinding(m[1], 0, rack.PortSlow), portFinding(m[1], 0, rack.PortHot), portFinding(m[4], 1, rack.PortErrors),
		portFinding(m[6], 1, rack.PortErrors), portFinding(m[9], 0, rack.PortUnreachable),
	}, nil
}

func TestABurnInNamesWhatTheLoadBringsOut(t *testing.T) {
	small := Options{Hosts: 15, Rails: 2, LeafHosts: 8}
	for _, c := range []struct {
		scenario
		crossSpines bool
	}{
		{scenario{"sound, with shared PCIe and three hosts on a leaf", Options{Hosts: 11, Rails: 2, LeafHosts: 8, SharedPCIe: true}, sound}, false},
		{scenario{"sound, across thin uplinks", Options{Hosts: 16, Rails: 2, LeafHosts: 8, Uplinks: 2}, sound}, true},
		{scenario{"sound, switches unknown", Options{Hosts: 16, Rails: 2, LeafHosts: 8, UnknownSwitches: true}, sound}, true},
		{scenario{"four faults", small, faultsUnderLoad}, false},
		{scenario{"four faults, across the spines", small, faultsUnderLoad}, true},
		{scenario{"faults from the start", small, func(c *Cluster) (_, _ []string) { return breakPorts(c, HalfSpeed, Dead), nil }}, false},
		{scenario{"a leaf slows down", small, func(c *Cluster) (_, _ []string) {
			c.At(6*time.Minute, func() { c.Leaves[Leaf{1, 0}] = HalfSpeed })
			return []string{"leaf-1-00 on rail mlx5_1:1: slow"}, nil
		}}, false},
		{scenario{"one host reboots, and one dies at the very end", small, func(c *Cluster) (_, _ []string) {
			m := c.Machines
			c.At(3*time.Minute, func() { m[2].Exporter = Silent })
			c.At(3*time.Minute+40*time.Second, func() { m[2].Exporter, m[2].Restarts = Current, 1 })
			c.At(12*time.Minute, func() { m[5].Exporter = Silent })
			return []string{m[2].Name + ": restarted"}, []string{m[5].Address}
		}}, false},
		{scenario{"hosts that cannot take part", Options{Hosts: 17, Rails: 2, LeafHosts: 8}, func(c *Cluster) (_, _ []string) {
			m := c.Machines
			m[2].Exporter, m[3].Exporter = NoBurnIn, NoBurnIn
			c.At(5*time.Minute, func() { m[10].Exporter, m[11].Inhibit = Stopped, true })
			return nil, []string{m[2].Address, m[3].Address, m[10].Address, m[11].Address, m[16].Address}
		}}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := c.play(t, burnFor(12*time.Minute, c.crossSpines))
				if len(o.wrong) > 0 || o.BurnIn.Seconds < 715 || o.BurnIn.Seconds > 730 {
					t.Errorf("after %.0f s of load:\n%s\n%+v", o.BurnIn.Seconds, strings.Join(o.wrong, "\n"), o.NotMeasured)
				}
			})
		})
	}
}

// burn starts a cluster and runs a burn-in on it. It must be called within a bubble.
func burn(ctx context.Context, t *testing.T, c *Cluster, d time.Duration, crossSpines bool) *rack.Rack {
	t.Helper()
	c.Start()
	t.Cleanup(c.Close)
	plan := c.Plan()
	burnFor(d, crossSpines)(&plan)
	rack, err := plan.Run(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return rack
}

func TestTheLoadIsSustainedAndLeavesItsSwitchOnlyWhenTold(t *testing.T) {
	for _, crossSpines := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := New(Options{Hosts: 8, Rails: 2, LeafHosts: 4})
			c.Machines[0].Links[0].LateCounters = true
			rack := burn(t.Context(), t, c, time.Hour, crossSpines)
			if crossed := c.Crossings > 0; crossed != crossSpines {
				t.Errorf("told %t, %d slices crossed the spines", crossSpines, c.Crossings)
			}
			for _, test := range rack.Tests {
				if !crossSpines && rack.Ports[test.Ends[0]].Switch != rack.Ports[test.Ends[1]].Switch {
					t.Errorf("a test before the load crossed the spines: %+v", test)
				}
			}
			for _, m := range c.Machines {
				if share := m.Links[0].loaded.Hours(); share < 0.85 {
					t.Errorf("%s moved data for %.0f%% of the time", m.Name, 100*share)
				} else if m.index == 0 {
					t.Logf("%s moved data for %.1f%% of the time", m.Name, 100*share)
				}
			}
		})
	}
}

func TestABurnInThatCouldLoadNothingIsRefused(t *testing.T) {
	for want, arrange := range map[string]func(*Cluster){
		"--probe.allow-burn-in, and 1 of the 3": func(c *Cluster) { c.Machines[0].Exporter, c.Machines[1].Exporter = NoBurnIn, NoBurnIn },
		"no exporter knows its switches":        func(c *Cluster) { c.UnknownSwitches = true },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := New(Options{Hosts: 3, Rails: 1})
			arrange(c)
			c.Start()
			defer c.Close()
			plan := c.Plan()
			plan.BurnIn = time.Hour
			if _, err := plan.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) || !c.LastLoad.IsZero() {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestTheLoadStopsWithTheCommand(t *testing.T) {
	for _, partitioned := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := New(Options{Hosts: 8, Rails: 2})
			ctx, kill := context.WithCancel(t.Context())
			var killed time.Time
			c.At(100*time.Second, func() { c.Partitioned, killed = partitioned, time.Now(); kill() })
			rack := burn(ctx, t, c, time.Hour, false)
			time.Sleep(time.Minute)
			after := c.LastLoad.Sub(killed)
			t.Logf("partitioned %t: the load ended after %s", partitioned, after)
			if verdict := rack.Judge(); after < -3*time.Second || after > 10*time.Second || verdict.Level != problem.LevelUnknown || len(verdict.Findings) > 0 {
				t.Errorf("the load ended after %s, with %+v", after, verdict.Findings)
			}
		})
	}
}

func TestTheLoadYieldsToAJobAndReturnsAfterIt(t *testing.T) {
	for name, c := range map[string]struct {
		packets float64
		most    time.Duration
	}{"a prolog": {0, 3 * time.Second}, "heavy traffic": {6e6, 10 * time.Second}, "light traffic": {2e4, 70 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := New(Options{Hosts: 4, Rails: 2})
				m, before := cluster.Machines[1], time.Duration(0)
				cluster.At(2*time.Minute, func() { m.Inhibit = c.packets == 0; m.SetTraffic(c.packets) })
				cluster.At(8*time.Minute, func() { m.Inhibit, before = false, m.Links[0].loaded; m.SetTraffic(0) })
				verdict := burn(t.Context(), t, cluster, 12*time.Minute, false).Judge()
				t.Logf("the job shared the host for %s", m.Intruded)
				if m.Intruded > c.most || m.Links[0].loaded-before < 2*time.Minute {
					t.Errorf("the job shared the host for %s, and then it was loaded for %s", m.Intruded, m.Links[0].loaded-before)
				}
				if len(verdict.Findings) > 0 || len(verdict.Omissions) != 1 || verdict.Omissions[0].Host != 1 {
					t.Errorf("got %+v and %+v", verdict.Findings, verdict.Omissions)
				}
			})
		})
	}
}

// Half of the hosts stay out of it, and go on probing those that are under load.
func TestABurnInMakesTheMeshBlameNobody(t *testing.T) {
	t.Run("within each switch", func(t *testing.T) { testMeshBesideBurnIn(t, false) })
	// Their paths between switches then meet congestion, as they would beside a job.
	t.Run("across thin uplinks", func(t *testing.T) { testMeshBesideBurnIn(t, true) })
}

func testMeshBesideBurnIn(t *testing.T, crossSpines bool) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Options{Hosts: 16, Rails: 2, LeafHosts: 8, Mesh: true, SharedPCIe: true})
		if crossSpines {
			c.Uplinks = 2
		}
		c.Machines[0].Links[0].LateCounters = true
		c.Start()
		defer c.Close()
		time.Sleep(20 * time.Minute)
		latencyProbes := func() (total uint64) {
			for _, count := range c.Machines[0].Node.View().Counts {
				if count.Kind == probe.Latency && count.Reason == "" {
					total += count.Total
				}
			}
			return total
		}
		before, plan := latencyProbes(), c.Plan()
		plan.Entries, plan.BurnIn, plan.CrossSpines = slices.Concat(plan.Entries[:4], plan.Entries[8:12]), 50*time.Minute, crossSpines
		done := make(chan *rack.Rack, 1)
		go func() {
			rack, _ := plan.Run(t.Context())
			done <- rack
		}()
		for second := 0; second < 3600; second += 15 {
			time.Sleep(15 * time.Second)
			for _, m := range c.Machines {
				view := m.Node.View()
				for _, path := range view.Paths {
					if path.Bad && (!crossSpines || path.Switch == path.PeerSwitch) || len(view.Blames) > 0 {
						t.Errorf("after %d s, %s has %+v and %+v", second, m.Name, path, view.Blames)
					}
				}
			}
		}
		if verdict := (<-done).Judge(); verdict.Level != problem.LevelOK {
			t.Errorf("the burn-in found %+v and %+v", verdict.Findings, verdict.Omissions)
		}
		if made, due := latencyProbes()-before, uint64(2*3*120); made < due*9/10 {
			t.Errorf("a loaded host made %d of its %d latency probes", made, due)
		}
	})
}

func TestAnExporterEndsABurnInAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Options{Hosts: 2, Rails: 1})
		burn(t.Context(), t, c, rack.LongestBurnIn+50*time.Second, false)
		if over := c.LastLoad.Sub(c.began) - rack.LongestBurnIn; over < -time.Minute || over > 10*time.Second {
			t.Errorf("the load ended %s after a day", over)
		}
	})
}

func TestABurnInThatFindsNoPairGivesAReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := scenario{Options: Options{Hosts: 2, Rails: 1, LeafHosts: 1}, arrange: sound}.play(t, burnFor(time.Minute, false))
		if o.Document(); o.Status != problem.LevelUnknown || len(o.NotMeasured) != 2 {
			t.Errorf("the status is %s, with %+v", o.Status, o.NotMeasured)
		}
	})
}

func TestABurnInDoesNotNameThePartnerOfAFaultyPort(t *testing.T) {
	stall := func(c *Cluster, m *Machine) {
		c.At(70*time.Second, func() { m.Links[0].Fault = Dead })
		c.At(74*time.Second, func() { m.Links[0].Fault = Noisy })
	}
	for _, s := range []scenario{
		{"one of the two ports of a leaf is dead", Options{Hosts: 6, Rails: 1, LeafHosts: 4}, func(c *Cluster) (_, _ []string) {
			c.Machines[5].Links[0].Fault = Dead
			return []string{"gpu005 and gpu006 on rail mlx5_0:1: unreachable"}, nil
		}},
		{"a port with errors stalls once", Options{Hosts: 4, Rails: 1}, func(c *Cluster) (_, _ []string) {
			stall(c, c.Machines[1])
			return []string{portFinding(c.Machines[1], 0, rack.PortErrors)}, nil
		}},
	} {
		t.Run(s.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if o := s.play(t, burnFor(3*time.Minute, false)); len(o.wrong) > 0 {
					t.Error(strings.Join(o.wrong, "\n"))
				}
			})
		})
	}
}
