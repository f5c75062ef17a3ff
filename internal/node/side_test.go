package node_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func firstIsSide() []config.Rule {
	return []config.Rule{{Selector: devicesNamed("mlx5_0"), Severity: problem.Warning}}
}

func firstSlot() config.Selector {
	address, _ := new(pattern.Set).Expression("0000:00:00.0")
	return config.Selector{PCIAddress: address}
}

// Each fault is critical, unless the rule for the first card makes it a warning.
func TestEveryFaultOfASidePortIsAWarning(t *testing.T) {
	for problemName, spoil := range map[string]func(*scene){
		"link_degraded mlx5_0":       func(s *scene) { s.train(0, link.HDR) },
		"link_down mlx5_0":           func(s *scene) { s.unplug(0) },
		"no_subnet_manager mlx5_0":   func(s *scene) { s.port(0).State = host.Read(link.Init) },
		"device_missing mlx5_0":      func(s *scene) { s.remove(0) },
		"device_unresponsive mlx5_0": func(s *scene) { s.device(0).Responsive = false },
		"verbs_missing mlx5_0":       func(s *scene) { s.Host.VerbsLoaded, s.device(0).LacksVerbs = true, true },
		"probe_unreachable mlx5_0":   func(s *scene) { s.probing(probe.Blame{Port: s.port(0).ID, Kind: problem.ProbeUnreachable}) },
		"device_missing rule 1":      func(s *scene) { s.Rules[0].Count = 2 },
		"device_failed 0000:00:00.0": func(s *scene) {
			s.remove(0)
			s.history, s.Host.Unattached = state.Memory{}, []host.Function{{Address: "0000:00:00.0", InfiniBand: true, Driver: "mlx5_core"}}
		},
	} {
		for _, severity := range []problem.Severity{problem.Critical, problem.Warning} {
			t.Run(problemName+" "+string(severity), func(t *testing.T) {
				s := newScene(t, ndrCards(2)...)
				s.Rules = []config.Rule{{Number: 1, Selector: firstSlot(), Severity: severity}}
				s.want()
				spoil(s)
				s.keeps(20*time.Second, problemName)
				s.level(problem.Level(severity))
				if advice := s.verdict.Problems[0].Advice; strings.HasSuffix(advice, "because the config says `severity: warning`.") != (severity == problem.Warning) {
					t.Errorf("the advice is %q", advice)
				}
			})
		}
	}
}

func TestASidePortHidesNoOtherPortsFault(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.Rules = firstIsSide()
	s.want()
	for i, want := range []problem.Severity{problem.Warning, problem.Critical} {
		if got := s.verdict.SeverityOf(node.Check{problem.LinkDown, s.port(i).ID}); got != want {
			t.Errorf("link_down on %s would be %s", s.port(i).ID, got)
		}
	}
	s.unplug(0)
	s.unplug(1)
	s.want("link_down mlx5_1", "link_down mlx5_0")
	s.level(problem.LevelCritical)
}

func TestACardIsOnlyASideDeviceIfNoOtherPortNeedsIt(t *testing.T) {
	first, _ := new(pattern.Set).Expression("1")
	for level, second := range map[problem.Level]config.Rule{problem.LevelCritical: {}, problem.LevelWarning: {Ignore: true}} {
		s := newScene(t, ndrCards(1)...)
		other := *s.port(0)
		other.ID.Number = 2
		s.device(0).Ports = append(s.device(0).Ports, other)
		s.Rules = []config.Rule{{Selector: config.Selector{Port: first}, Severity: problem.Warning}, second}
		s.want()
		s.remove(0)
		s.want("device_missing mlx5_0")
		s.level(level)
	}
}

func TestAHeldProblemFollowsTheConfig(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.want()
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	began := s.verdict.Problems[0]
	s.port(0).Rate = link.Rate{}
	s.Rules = firstIsSide()
	s.keeps(20*time.Second, "link_degraded mlx5_0")
	s.level(problem.LevelWarning)
	s.restart()
	s.Rules = nil
	s.want("link_degraded mlx5_0")
	s.level(problem.LevelCritical)
	if now := s.verdict.Problems[0]; now.Basis != problem.Held || now.Advice != began.Advice || !now.Since.Equal(began.Since) {
		t.Errorf("the problem began as %+v, and is now %+v", began, now)
	}
}

func TestACommandKeepsTheExportersWarning(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.Rules = firstIsSide()
	s.probing(probe.Blame{Port: s.port(0).ID, Kind: problem.ProbeUnreachable})
	s.want("probe_unreachable mlx5_0")
	command := s.command()
	command.want("probe_unreachable mlx5_0")
	command.level(problem.LevelWarning)
}

func TestASidePortsRepairIsNoFlap(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.Rules = firstIsSide()
	s.want()
	s.train(0, link.HDR)
	s.keeps(incident.DefaultConfirm+10*time.Second, "link_degraded mlx5_0")
	s.restart()
	for range cable.FlapLosses {
		s.reseat(link.HDR, justDown, "link_degraded mlx5_0")
	}
	s.reseat(link.NDR, justDown)
}

func TestTheProbeCommandOnlyWarnsOfADeadSidePort(t *testing.T) {
	check := probe.PeerCheck{Paths: []probe.PathCheck{{Reason: probe.Unreachable, Side: true}}}
	if got := check.Level(); got != problem.LevelWarning {
		t.Errorf("the level is %s", got)
	}
}

func TestAPageBecomesAWarningWhenItsPortBecomesASidePort(t *testing.T) {
	for problemName, spoil := range map[string]func(*scene){
		"link_down mlx5_0":      func(s *scene) { s.unplug(0) },
		"device_missing mlx5_0": func(s *scene) { s.remove(0) },
	} {
		t.Run(problemName, func(t *testing.T) {
			s := newScene(t, ndrCards(2)...)
			s.want()
			spoil(s)
			expectOpen := func(want problem.Severity) {
				t.Helper()
				s.keeps(3*incident.DefaultConfirm, problemName)
				var open []problem.Severity
				for _, logged := range s.verdict.Incidents.Incidents {
					if logged.Open() {
						open = append(open, logged.Severity)
					}
				}
				if len(open) != 1 || open[0] != want {
					t.Errorf("the open incidents are %v, want one that is %s", open, want)
				}
			}
			expectOpen(problem.Critical)
			s.Rules = firstIsSide()
			expectOpen(problem.Warning)
		})
	}
}
