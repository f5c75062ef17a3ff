package cabling_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// troubledRack has two crossed cables and an uplink that flaps. It returns its last sweep, and the verdict on that.
func troubledRack(t *testing.T) (*site, *graph.Sweep, fabric.Verdict) {
	s := newRack(t)
	uplink := s.port("leaf-0-3", firstUplink+1)
	spine := uplink.Far
	s.judge(nil)
	for range 3 {
		unplug(uplink)
		s.judge(nil)
		plug(uplink, spine)
		s.judge(nil)
	}
	cross(s.adapter(1, 0), s.adapter(1, 1))
	sweep := s.sweep()
	verdict, _ := s.memory.Fabric.Assess(sweep, s.now)
	sweep.New = false
	return s, sweep, verdict
}

// summary lists what a verdict finds wrong, and since when.
func summary(verdict fabric.Verdict) []string {
	lines := slices.Clone(verdict.Doubts)
	for _, l := range verdict.Links {
		for _, p := range l.Problems {
			lines = append(lines, fmt.Sprint(p.Message, " since ", p.Since.Unix()))
		}
	}
	for _, p := range verdict.Cabling.Problems {
		lines = append(lines, fmt.Sprint(p.Message, " since ", p.Since.Unix()))
	}
	return lines
}

func TestScrapesShareOneVerdict(t *testing.T) {
	s, sweep, first := troubledRack(t)
	later := s.now.Add(time.Minute)
	second, changed := s.memory.Fabric.Assess(sweep, later)
	if &second.Links[0] != &first.Links[0] || changed {
		t.Error("the same sweep was judged again")
	}
	if len(first.Changes) != 2 || len(second.Changes) != 0 {
		t.Errorf("the changes were %v, and then %v", first.Changes, second.Changes)
	}
	if !second.Time.Equal(later) {
		t.Errorf("the verdict is of %v, not %v", second.Time, later)
	}
}

func TestAKeptVerdictEndsWithWhatItRestsOn(t *testing.T) {
	for name, change := range map[string]func(*site, *graph.Sweep){
		"the flapping ends":     func(s *site, _ *graph.Sweep) { s.now = s.now.Add(55 * time.Minute) },
		"the clock is set back": func(s *site, _ *graph.Sweep) { s.now = s.now.Add(-time.Hour) },
		"a sweep fails":         func(_ *site, sweep *graph.Sweep) { sweep.Failure = "no port" },
		"a plan is given":       func(s *site, _ *graph.Sweep) { s.memory.Fabric.Plan = s.planOf(true, nil) },
		"forget":                func(s *site, _ *graph.Sweep) { s.memory.Forget(state.Named("leaf-0-3")) },
		"forget --losses":       func(s *site, _ *graph.Sweep) { s.memory.ForgetLosses(state.Everything()) },
		"forget --cabling":      func(s *site, _ *graph.Sweep) { s.memory.AcceptCabling(state.Everything()) },
		"a rate is declared": func(s *site, sweep *graph.Sweep) {
			sweep.Declared = []graph.DeclaredRate{{End: s.adapter(2, 0).ID(), Rate: link.Rate{Gbps: 800}}}
		},
		"another sweep was not marked as new": func(s *site, sweep *graph.Sweep) {
			unplug(s.adapter(2, 0))
			sweep.Subnets = s.sweep().Subnets
		},
	} {
		s, sweep, before := troubledRack(t)
		change(s, sweep)
		after, _ := s.memory.Fabric.Assess(sweep, s.now)
		if slices.Equal(summary(after), summary(before)) {
			t.Errorf("%s: the verdict is still %q", name, summary(after))
		}
	}
}
