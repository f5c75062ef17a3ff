package node_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// since checks the start of the first problem.
func (s *scene) since(want time.Time) {
	s.t.Helper()
	if got := s.verdict.Problems[0].Since; !got.Equal(want) {
		s.t.Errorf("%s began at %s, want %s", s.verdict.Problems[0].Kind, got, want)
	}
}

// logs checks the changes of the last verdict. Each reads "kind event".
func (s *scene) logs(want ...string) {
	s.t.Helper()
	var got []string
	for _, change := range s.verdict.Changes {
		got = append(got, fmt.Sprint(change.Kind, " ", change.Event))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the changes are %q, want %q", got, want)
	}
}

// degradedScene is a host whose first port has just slowed down.
func degradedScene(t *testing.T) (s *scene, began time.Time) {
	s = newScene(t, ndrCards(1)...)
	s.want()
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	return s, s.Now
}

func TestAProblemKeepsItsStartThroughARestartAndABoot(t *testing.T) {
	s, began := degradedScene(t)
	s.logs("link_degraded opened")
	s.restart()
	s.want("link_degraded mlx5_0")
	s.since(began)
	s.logs()

	s.restart()
	s.Booting = true
	s.unplug(0)
	s.keeps(3 * time.Minute)
	s.command().want()
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	s.since(began)
	s.logs()

	s.train(0, link.NDR)
	s.want()
	s.logs("link_degraded cleared")
	s.keeps(incident.DefaultConfirm)
	if len(s.history.Problems) > 0 || s.history.Service != (node.ServiceReport{}) {
		t.Errorf("a healthy host remembers %+v and %+v", s.history.Problems, s.history.Service)
	}
}

func TestAChangeOfSeverityIsOneEventAndKeepsTheStart(t *testing.T) {
	s := newScene(t, card(0, "cx6", 4, link.HDR))
	gen5 := link.PCIe{GTps: 32, Lanes: 16}
	s.device(0).PCIe = []host.PCIeHop{{Current: link.PCIe{GTps: 32, Lanes: 8}, Max: gen5, ParentMax: gen5}}
	s.want("pcie_degraded mlx5_0")
	began := s.Now
	s.device(0).PCIe[0].Current.Lanes = 4
	s.want("pcie_degraded mlx5_0")
	s.logs("pcie_degraded changed severity")
	s.since(began)
}

func TestAStartIsNeverInTheFuture(t *testing.T) {
	s, _ := degradedScene(t)
	s.Now = s.Now.AddDate(-1, 0, 0)
	s.want("link_degraded mlx5_0")
	s.since(s.Now)
}

func TestProblemsAreHeldWhileTheirEvidenceCannotBeHad(t *testing.T) {
	for name, test := range map[string]struct {
		blind func(*host.Device)
		want  []string
	}{
		"a stalled read": {func(d *host.Device) {
			d.Responsive, d.Ports = false, []host.Port{{ID: d.Ports[0].ID, Layer: link.InfiniBand}}
		}, []string{"device_unresponsive mlx5_0", "link_degraded mlx5_0"}},
		"a stall before the ports are listed": {func(d *host.Device) { d.Responsive, d.Ports = false, nil }, []string{"device_unresponsive mlx5_0", "link_degraded mlx5_0"}},
		"an unreadable state":                 {func(d *host.Device) { d.Ports[0].State.OK = false }, []string{"link_degraded mlx5_0"}},
		"an unreadable rate":                  {func(d *host.Device) { d.Ports[0].Rate = link.Rate{} }, []string{"link_degraded mlx5_0"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, began := degradedScene(t)
			test.blind(s.device(0))
			s.want(test.want...)
			s.restart()
			s.want(test.want...)
			s.Host.Devices[0] = card(0, "cx7", 4, link.HDR)
			s.want("link_degraded mlx5_0")
			s.since(began)
		})
	}
}

func TestAnOutlierIsHeldWhileItsSiblingsStall(t *testing.T) {
	s := newScene(t, append(ndrCards(2), card(2, "cx7", 4, link.HDR))...)
	s.want("link_outlier mlx5_2")
	s.device(0).Responsive, s.port(0).State = false, host.Reading[link.State]{}
	s.want("device_unresponsive mlx5_0", "link_outlier mlx5_2")
}

func TestWhatOnlyASourceKnewIsHeldUntilItKnowsAgain(t *testing.T) {
	qdr := link.Abilities{Supported: link.Modes{}.WithWidths(4).WithSpeeds(link.DDR, link.QDR)}
	qdr.Enabled = qdr.Supported
	s := newScene(t, card(0, "a", 4, link.DDR), card(1, "b", 4, link.DDR))
	s.Cables[s.port(0).ID] = link.Cable{Neighbor: link.Neighbor{Name: "edge-1", GUID: 0x77, Port: 34}, Local: qdr, Remote: qdr, Active: s.port(0).Rate}
	s.probing(probe.Blame{Kind: problem.ProbeSlow, Port: s.port(1).ID})
	s.want("link_degraded mlx5_0", "probe_slow mlx5_1")

	s.restart()
	clear(s.Cables)
	s.Neighbors = []node.NeighborAnswer{{Port: s.port(0).ID, Gap: cable.GapPending}}
	s.probing()
	s.Probes.Ports[1].Untested = true
	s.want("link_degraded mlx5_0", "probe_slow mlx5_1")
	s.logs()

	s.Neighbors[0].Gap, s.Probes.Ports[1].Untested = cable.GapNoAccess, false
	s.want()
}

func TestTheStateFileIsDueOnAChangeAndOnceAMinute(t *testing.T) {
	s, _ := degradedScene(t)
	writes := 0
	for range 60 {
		if s.want("link_degraded mlx5_0"); s.changed {
			writes++
		}
	}
	if writes != 10 {
		t.Errorf("%d writes in ten minutes, want 10", writes)
	}
}

func TestACommandReportsWhatTheExporterKnows(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_0"), RateGbps: 800}}
	s.probing(probe.Blame{Kind: problem.ProbeSlow, Port: s.port(1).ID})
	s.want("link_degraded mlx5_0", "probe_slow mlx5_1")
	began := s.Now
	s.keeps(10*time.Minute, "link_degraded mlx5_0", "probe_slow mlx5_1")

	c := s.command()
	c.want("link_degraded mlx5_0", "probe_slow mlx5_1")
	c.since(began)
	c.Rules = []config.Rule{{IgnoreProblems: []problem.Kind{problem.ProbeSlow}}}
	c.want("link_degraded mlx5_0")

	c.Rules, c.Now = nil, c.Now.Add(node.ReportLifetime)
	if c.want(); c.verdict.StaleReport.IsZero() {
		t.Error("nothing says that the exporter's word is too old")
	}
	c.level(problem.LevelOK)

	s.train(0, link.XDR) // Repaired since the exporter last looked.
	s.command().want("probe_slow mlx5_1")
	s.history.Forget(state.Named("mlx5_1"))
	s.command().want()
}

func TestACommandAgreesOnBadPathsAndARefusedToken(t *testing.T) {
	for name, spoil := range map[string]func(*probe.Evidence){
		"a bad path": func(p *probe.Evidence) { p.Paths = []probe.Path{{Bad: true}} },
		"a refused token": func(p *probe.Evidence) {
			p.Unreached = probe.Unreached([]probe.UnreachedPeer{{Reason: probe.Unauthorized}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, ndrCards(1)...)
			s.probing()
			s.want()
			for _, level := range []problem.Level{problem.LevelWarning, problem.LevelOK} {
				if s.probing(); level == problem.LevelWarning {
					spoil(s.Probes)
				}
				if s.want(); !s.changed {
					t.Errorf("turning %s is not stored", level)
				}
				c := s.command()
				c.want()
				s.level(level)
				c.level(level)
			}
		})
	}
}
