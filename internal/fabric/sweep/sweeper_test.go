package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// swept is a fabric of three leaves and two spines, with a sweeper.
type swept struct {
	*fakeFabric
	sweeper *Sweeper
	memory  state.Memory
	writes  int
	// exporter makes the memory follow incidents, and turns lists those that have opened or closed.
	exporter bool
	turns    []string
	holds    incident.Holds
}

func sweeping(t *testing.T, test func(*swept)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &swept{fakeFabric: fatTree(t, 3, 2)}
		s.sweeper = &Sweeper{Access: s.access(), Host: s.fakeFabric, Counters: true, Interval: time.Minute}
		test(s)
	})
}

func (s *swept) port(name string, number int) *fakePort { return &s.named(name).ports[number] }

// expect sweeps, and compares the level and all that is not in order.
func (s *swept) expect(level problem.Level, want ...string) *judged {
	s.t.Helper()
	if err := s.sweeper.Once(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	return s.expectUnswept(level, want...)
}

func (s *swept) expectUnswept(level problem.Level, want ...string) *judged {
	s.t.Helper()
	status := s.judge()
	var got []string
	for _, subnet := range status.Subnets {
		for _, problem := range subnet.Problems {
			got = append(got, problem.Message)
		}
	}
	for _, l := range status.Links {
		if l.State == link.NoState {
			got = append(got, fmt.Sprintf("%s: unknown", l.Ends[0]))
		}
		for _, problem := range l.Problems {
			got = append(got, fmt.Sprintf("%s: %s %s", l.Ends[0], problem.Severity, problem.Kind))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || status.Level != level {
		s.t.Errorf("level %s, want %s; findings (-want +got):\n%s", status.Level, level, diff)
	}
	return status
}

// restart keeps only what the state file would.
func (s *swept) restart() {
	stored, err := json.Marshal(s.memory)
	if s.memory = (state.Memory{}); err != nil || json.Unmarshal(stored, &s.memory) != nil {
		s.t.Fatalf("cannot store %s: %v", stored, err)
	}
}

func firstProblem(status *judged) string {
	for _, l := range status.Links {
		for _, problem := range l.Problems {
			return problem.Message + ". " + problem.Advice
		}
	}
	return ""
}

func TestSlowLinks(t *testing.T) {
	for name, test := range map[string]struct {
		edits   edits
		level   problem.Level
		problem string
		words   []string
	}{
		"NDR trained at HDR": {edits{62: 0x4f, 63: 0x0f}, problem.LevelCritical, "critical link_degraded", []string{
			"the link from spine-1 port 2 to leaf-1 port 4 runs at 200 Gb/s (4X HDR), expected 400 Gb/s (4X NDR), which both ends have enabled",
			"--fabric.expect=0x0000000000000101:2=200",
		}},
		"XDR on two lanes": {edits{29: 0x13, 30: 0x13, 31: 0x10, 56: 0x29, 62: 0x8f, 63: 0x0f}, problem.LevelCritical, "critical link_degraded",
			[]string{"400 Gb/s (2X XDR), expected 800 Gb/s (4X XDR)", "Lanes are missing"}},
		"1X is all that it supports": {edits{29: 1, 30: 1, 31: 1}, problem.LevelCritical, "critical link_degraded", []string{"four lanes"}},
		"held at DDR": {edits{35: 0x23}, problem.LevelWarning, "warning link_capped",
			[]string{"could run at 40 Gb/s (4X QDR)", "on spine-1 port 2 and on leaf-1 port 4"}},
	} {
		t.Run(name, func(t *testing.T) {
			sweeping(t, func(s *swept) {
				s.port("leaf-1", 4).edit(test.edits)
				status := s.expect(test.level, "spine-1 port 2: "+test.problem)
				for _, words := range test.words {
					if !strings.Contains(firstProblem(status), words) {
						t.Errorf("%q lacks %q", firstProblem(status), words)
					}
				}
				s.sweeper.Declared = []graph.DeclaredRate{{End: link.EndID{GUID: s.named("leaf-1").guid, Port: 4}, Rate: link.Rate{Gbps: status.Links[4].Rate.Gbps}}}
				s.expect(problem.LevelOK)
			})
		})
	}
}

func TestHistoryOutlivesARestartUntilForgotten(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.expect(problem.LevelOK)
		s.expect(problem.LevelOK)
		if s.writes != 1 {
			t.Errorf("%d writes for two equal sweeps", s.writes)
		}
		s.restart()
		s.port("leaf-1", 4).edit(edits{32: 0x34, 35: 0x23}) // Both ends now claim DDR at most.
		status := s.expect(problem.LevelCritical, "spine-1 port 2: critical link_degraded")
		if want := "ib_exporter forget 0x0000000000000101:2"; !strings.Contains(firstProblem(status), want) {
			t.Errorf("%q lacks %q", firstProblem(status), want)
		}
		if dropped := s.forget(state.Named(s.named("leaf-1").guid.String() + ":4")); dropped != 1 {
			t.Errorf("dropped %d cables", dropped)
		}
		s.expectUnswept(problem.LevelOK)
		s.expect(problem.LevelOK)
	})
}

func TestUnpluggedLinks(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.expect(problem.LevelOK)
		s.port("leaf-2", 2).unplug()
		s.expect(problem.LevelWarning, "leaf-2 port 2: warning link_down")
		s.port("leaf-1", 3).unplug()
		s.restart()
		status := s.expect(problem.LevelCritical, "spine-0 port 2: critical link_down", "leaf-2 port 2: warning link_down")
		if l := status.Links[1]; l.Rate.Known() || l.Expected.Rate.Gbps != 40 || l.Ends[1].Name != "leaf-1" {
			t.Errorf("the link that is down is %+v", l)
		}
		if dropped := s.forgetMissing(); dropped != 2 {
			t.Errorf("dropped %d cables", dropped)
		}
		s.expect(problem.LevelOK)
	})
}

func TestRecablingLeavesNoGhost(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.expect(problem.LevelOK)
		s.port("leaf-1", 3).unplug()
		connect(s.named("leaf-1"), 3, s.named("spine-0"), 4)
		connect(s.named("leaf-2"), 1, s.add(host.ChannelAdapter, "replacement", 1), 1)
		if status := s.expect(problem.LevelOK); len(status.Links) != 12 || len(s.memory.Fabric.Cables) != 12 {
			t.Errorf("%d links and %d remembered, want 12", len(status.Links), len(s.memory.Fabric.Cables))
		}
	})
}

func TestWhatLiesBehindIsUnknownNotDown(t *testing.T) {
	behind := []string{"leaf-2 port 1: unknown", "leaf-2 port 2: unknown"}
	sweeping(t, func(s *swept) {
		s.expect(problem.LevelOK)
		s.named("leaf-2").silent = true
		silent := []string{"spine-0 port 3: warning neighbor_silent", "spine-1 port 3: warning neighbor_silent"}
		status := s.expect(problem.LevelUnknown, append(silent, behind...)...)
		if want := "spine-0 port 3 has a link, but leaf-2 port 3 does not answer"; !strings.Contains(firstProblem(status), want) {
			t.Errorf("%q lacks %q", firstProblem(status), want)
		}
		s.port("leaf-2", 3).unplug()
		s.port("leaf-2", 4).unplug()
		s.expect(problem.LevelCritical, append([]string{"spine-0 port 3: critical link_down", "spine-1 port 3: critical link_down"}, behind...)...)
		if dropped := s.forget(state.Named(s.named("leaf-2").guid.String())); dropped != 4 {
			t.Errorf("dropped %d of the switch's 4 cables", dropped)
		}
		s.expect(problem.LevelOK)
	})
}

func TestSilenceFromTheFirstSweep(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.named("host-1-1").silent = true
		s.expect(problem.LevelUnknown, "leaf-1 port 1: warning neighbor_silent")
		s.port("leaf-1", 1).unplug()
		s.expect(problem.LevelOK)
	})
}

func TestCableThatLosesEverything(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.expect(problem.LevelOK)
		port := s.port("leaf-1", 4)
		port.drops = func(mad.Attribute) bool { return true }
		port.far.drops = port.drops
		status := s.expect(problem.LevelUnknown, "spine-1 port 2: warning neighbor_silent")
		if !strings.Contains(firstProblem(status), "The cable is losing packets") {
			t.Errorf("got %q", firstProblem(status))
		}
	})
}

func TestFlappingClearsItself(t *testing.T) {
	sweeping(t, func(s *swept) {
		for range cable.FlapLosses {
			s.expect(problem.LevelOK)
			s.port("leaf-1", 4).downed++ // Both ends count each loss.
			s.port("spine-1", 2).downed++
			s.port("leaf-2", 1).downed++
		}
		s.expect(problem.LevelCritical, "spine-1 port 2: critical link_flapping", "leaf-2 port 1: warning link_flapping")
		time.Sleep(cable.FlapWindow)
		s.expect(problem.LevelOK)
	})
}

func TestSubnetManagers(t *testing.T) {
	const initState, standby = 0x72, 2
	sweeping(t, func(s *swept) {
		s.port("leaf-1", 4).edit(edits{32: initState})
		s.expect(problem.LevelCritical, "spine-1 port 2: critical no_subnet_manager")
		s.local["mlx5_0"].manager = 0
		s.expect(problem.LevelCritical, "subnet 0x0000000000000100 has no master subnet manager (none is running)")
		s.named("spine-1").manager = standby
		dead := "subnet 0x0000000000000100 has no master subnet manager (spine-1 is standby)"
		s.expect(problem.LevelCritical, dead)

		s.named("host-2-2").silent = true
		silent := "leaf-2 port 2: warning neighbor_silent"
		s.port("host-0-1", 1).info[19] = byte(s.named("host-2-2").lid())
		s.expect(problem.LevelUnknown, silent)
		s.port("host-0-1", 1).info[19] = byte(s.named("host-2-1").lid())
		s.expect(problem.LevelCritical, dead, silent)
	})
}

func TestAnotherSubnetIsLeftAlone(t *testing.T) {
	sweeping(t, func(s *swept) {
		storage := s.add(host.Switch, "storage", 4)
		storage.manager = 3
		connect(s.local["mlx5_0"], 2, storage, 1)
		s.port("host-0-1", 2).info[23] = 0 // The host's manager runs on its first port.
		s.expect(problem.LevelOK)
		s.sweeper.From = []host.PortID{{Device: "mlx5_0", Number: 2}}
		if status := s.expect(problem.LevelOK); len(status.Links) != 1 || s.forgetMissing() != 0 || len(s.memory.Fabric.Cables) != 13 {
			t.Errorf("%d links and %d remembered, want 1 and 13", len(status.Links), len(s.memory.Fabric.Cables))
		}
	})
}

func TestFailedSweepsKeepTheLastResult(t *testing.T) {
	sweeping(t, func(s *swept) {
		var logged bytes.Buffer
		if s.judge().sweep.Current() {
			t.Error("there is a status before any sweep")
		}
		s.sweeper.Logger = log.NewLogfmtLogger(&logged)
		go s.sweeper.Run(s.t.Context()) //nolint:errcheck // It is always nil.
		synctest.Wait()
		first := s.expectUnswept(problem.LevelOK)
		s.change(func() { s.openErr = mad.ErrNoAccess })
		time.Sleep(10*time.Minute + time.Second)
		synctest.Wait()
		if stale := s.expectUnswept(problem.LevelUnknown); stale.sweep.Current() || !stale.sweep.Time.Equal(first.sweep.Time) || strings.Count(logged.String(), "\n") != 1 {
			t.Errorf("current %v, swept at %v and not %v, with this log:\n%s", stale.sweep.Current(), stale.sweep.Time, first.sweep.Time, &logged)
		}
		s.change(func() { s.openErr = nil })
		time.Sleep(time.Minute)
		if fresh := s.expectUnswept(problem.LevelOK); !fresh.sweep.Current() || time.Since(fresh.sweep.Time) > time.Minute {
			t.Errorf("current %v, swept at %v", fresh.sweep.Current(), fresh.sweep.Time)
		}
	})
}

func TestParseExpectation(t *testing.T) {
	for _, text := range []string{"0x0002c90300000100:17=2.5", "0002:C903:0000:0100:17=2.5"} {
		declared, err := ParseExpectation(text)
		end, rate := declared.End, declared.Rate
		if end != (link.EndID{GUID: 0x0002c90300000100, Port: 17}) || rate != (link.Rate{Gbps: 2.5}) || err != nil {
			t.Errorf("%s: got %v, %v, %v", text, end, rate, err)
		}
	}
	for _, rest := range []string{"", "=100", ":0=100", ":256=100", ":1", ":1=0", ":1=-1", ":1=NaN", ":1=Inf", ":1=100G"} {
		if _, err := ParseExpectation("0x0002c90300000100" + rest); err == nil {
			t.Errorf("a GUID followed by %q was accepted", rest)
		}
	}
}

// judged is a verdict with its evidence.
type judged struct {
	fabric.Verdict
	sweep *graph.Sweep
}

func (s *swept) judge() *judged {
	var evidence monitor.Evidence
	s.sweeper.AddTo(&evidence)
	s.memory.Fabric.Exporter = s.exporter
	s.memory.Fabric.Confirm = incident.DefaultConfirm
	s.memory.Fabric.Held = s.holds.Held()
	verdict, changed := s.memory.Fabric.Assess(evidence.Fabric.Sweep, time.Now())
	if changed {
		s.writes++
	}
	return &judged{verdict, evidence.Fabric.Sweep}
}

func (s *swept) forget(choice state.Choice) int { return len(s.memory.Forget(choice).Cables) }

func (s *swept) forgetMissing() int {
	return s.forget(state.Missing(nil))
}

func TestASweepSurvivesJSON(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.port("leaf-1", 4).edit(edits{62: 0x4f, 63: 0x0f})
		s.named("host-2-2").silent = true
		want := s.expect(problem.LevelCritical, "spine-1 port 2: critical link_degraded", "leaf-2 port 2: warning neighbor_silent")
		data, err := json.Marshal(want.sweep)
		var saved graph.Sweep
		if err := errors.Join(err, json.Unmarshal(data, &saved)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.sweep.Subnets, saved.Subnets, cmpopts.EquateComparable(link.Modes{})); diff != "" {
			t.Errorf("(-swept +saved):\n%s", diff)
		}
	})
}

func TestASwitchPortThatCountsErrors(t *testing.T) {
	sweeping(t, func(s *swept) {
		run := func(minutes int, errors uint16) {
			for range minutes {
				time.Sleep(time.Minute)
				s.port("leaf-1", 3).symbolErrors += errors
				if err := s.sweeper.Once(t.Context()); err != nil {
					t.Fatal(err)
				}
				s.judge()
			}
		}
		run(2, 0)
		run(2, 600) // 2.5e-10 at QDR.
		s.expectUnswept(problem.LevelWarning, "spine-0 port 2: warning link_errors")
		run(12, 600)
		s.restart()
		run(2, 600)
		if words := firstProblem(s.expectUnswept(problem.LevelCritical, "spine-0 port 2: critical link_errors")); !strings.Contains(words, "leaf-1 port 3 has had") {
			t.Error(words)
		}
		run(8, 0)
		s.expectUnswept(problem.LevelOK)

		port := s.port("leaf-1", 3)
		run(1, math.MaxUint16-3-port.symbolErrors) // The fake adds the port's number.
		s.restart()
		run(20, 0)
		filled := s.expectUnswept(problem.LevelCritical, "spine-0 port 2: critical link_errors")
		if !slices.ContainsFunc(filled.Links, func(l fabric.Link) bool { return l.Problems != nil && l.ErrorsUnknown() }) {
			t.Error("a full counter can be judged")
		}
		port.symbolErrors = 0
		run(1, 0)
		s.expectUnswept(problem.LevelOK)
	})
}
