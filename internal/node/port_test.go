package node_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestDowngradeOutlivesARestartAndClears(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.restart()
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	s.says("mlx5_0 port 1 runs at 200 Gb/s (4X HDR), expected 400 Gb/s (4X NDR), its best rate so far", "`ib_exporter forget mlx5_0:1`")
	s.expects(0, 400, cable.FromHistory)
	s.level(problem.LevelCritical)
	s.train(0, link.NDR)
	s.want()
	s.level(problem.LevelOK)
}

func TestWidthRule(t *testing.T) {
	s := newScene(t, card(0, "a", 1, link.SDR), card(1, "b", 1, link.EDR), card(2, "c", 1, link.HDR), card(3, "d", 2, link.HDR), card(4, "e", 1, link.EDR))
	s.port(4).Layer = link.Ethernet
	s.want("link_degraded mlx5_0", "link_degraded mlx5_1")
	s.says("known good", "IPoIB", "rate_gbps: 2.5")
	s.expects(0, 10, cable.FromWidth)
	s.expects(1, 100, cable.FromWidth)
}

func TestConfigWinsAndFirstRuleApplies(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.want()
	s.Rules = []config.Rule{
		{Selector: config.Selector{Host: devicesNamed("other").Device}, Ignore: true},
		{Selector: devicesNamed("mlx5_0"), RateGbps: 200},
		{Selector: devicesNamed("mlx5_1"), IgnoreProblems: []problem.Kind{problem.LinkDegraded}},
		{RateGbps: 800},
	}
	s.train(0, link.HDR)
	s.train(1, link.HDR)
	s.want("link_degraded mlx5_2")
	s.expects(0, 200, cable.FromConfig)
	s.Rules = []config.Rule{{Ignore: true}}
	s.unplug(0)
	s.remove(2)
	s.want()
	if port := s.verdict.Ports[1]; port.Expected.Rate.Known() || port.Probes != probe.ModeOff {
		t.Errorf("an ignored port is judged or probed: %+v", port)
	}
}

func TestSiblingsNeedAStrictMajorityAndOnlyWarn(t *testing.T) {
	s := newScene(t, ndrCards(4)...)
	s.unplug(2)
	s.unplug(3)
	s.want() // Two of four are no majority.
	s.train(2, link.NDR)
	s.want("link_outlier mlx5_3")
	s.level(problem.LevelWarning)
	s.train(3, link.HDR)
	s.want("link_outlier mlx5_3")
	s.expects(3, 400, cable.FromSiblings)
	s.train(3, link.EDR)
	s.want("link_degraded mlx5_3")
	s.says("expected 200 Gb/s", "rate_gbps: 100") // Forgetting would leave an outlier.
}

func TestOtherBoardsLayersAndVirtualFunctionsAreNoSiblings(t *testing.T) {
	s := newScene(t, append(ndrCards(3), card(3, "cx6", 2, link.HDR), card(4, "cx7", 4, link.EDR), card(5, "cx7", 1, link.SDR))...)
	s.port(4).Layer = link.Ethernet
	s.device(5).VirtualFunction, s.device(5).Parent = true, s.device(0).PCIAddress
	s.want()
	if probes := s.verdict.Ports[5].Probes; probes != probe.ModeOff {
		t.Errorf("a virtual function beside its parent has probes %q", probes)
	}
	s.remove(5)
	s.want()
	nameless := newScene(t, card(0, "", 4, link.NDR), card(1, "", 4, link.NDR), card(2, "", 4, link.HDR))
	nameless.want()
}

func TestDownIsAProblemOnlyIfItWasActiveOrIsDeclared(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.unplug(1)
	s.Cables[s.port(0).ID] = link.Cable{Neighbor: link.Neighbor{Name: "leaf-03", GUID: 0x77, Port: 17}}
	s.want()
	clear(s.Cables)
	s.restart()
	s.unplug(0)
	s.want("link_down mlx5_0")
	s.says("down (DOWN, Polling)", "cabled to leaf-03 port 17")
	s.expects(0, 400, cable.FromHistory)
	s.Rules = []config.Rule{{RateGbps: 400}}
	s.want("link_down mlx5_0", "link_down mlx5_1")
}

func TestInitPointsAtTheSubnetManager(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.port(0).State = host.Read(link.Init)
	s.want("no_subnet_manager mlx5_0")
	s.says("INIT, LinkUp", "subnet manager")
	s.port(0).State = host.Reading[link.State]{}
	s.want("no_subnet_manager mlx5_0")
	s.train(0, link.NDR)
	s.want()
	s.port(0).State = host.Reading[link.State]{}
	s.want()
	s.level(problem.LevelUnknown)
}

func TestLinksThatComeUpLateAfterBootRaiseNothing(t *testing.T) {
	s := newScene(t, ndrCards(4)...)
	s.Rules = []config.Rule{{RateGbps: 400, Count: 4}}
	s.want()
	s.restart()
	cards := s.Host.Devices
	s.Booting, s.Host = true, &host.Host{Unattached: []host.Function{{Address: cards[0].PCIAddress, InfiniBand: true}}}
	s.want()
	s.level(problem.LevelUnknown)
	s.Host = &host.Host{Devices: cards}
	for range 4 {
		s.unplug(0)
		s.want()
		s.train(0, link.NDR)
		s.port(0).State = host.Read(link.Init)
		s.want()
		s.level(problem.LevelUnknown)
	}
	s.train(0, link.NDR)
	s.Booting = false
	s.want()
	s.level(problem.LevelOK)
	s.Booting = true
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
}

func TestNeighborEvidence(t *testing.T) {
	ddr := link.Modes{}.WithWidths(1, 4, 12).WithSpeeds(link.SDR, link.DDR)
	qdr := ddr.WithSpeeds(link.QDR)
	s := newScene(t, card(0, "a", 4, link.DDR))
	modes := link.Cable{Neighbor: link.Neighbor{Name: "edge-1", GUID: 0x77, Port: 34}, Local: link.Abilities{Supported: qdr, Enabled: qdr}, Remote: link.Abilities{Supported: qdr, Enabled: qdr}, Active: s.port(0).Rate}
	s.Cables[s.port(0).ID] = modes
	s.want("link_degraded mlx5_0")
	s.says("runs at 20 Gb/s", "expected 40 Gb/s", "cabled to edge-1 port 34")
	s.expects(0, 40, cable.FromNeighbor)

	modes.Remote.Enabled = ddr
	s.Cables[s.port(0).ID] = modes
	s.want("link_capped mlx5_0")
	s.says("could run at 40 Gb/s", "speed or width on edge-1 port 34 (")
	s.expects(0, 20, cable.FromNeighbor)
	s.Rules = []config.Rule{{RateGbps: 20}}
	s.want()

	modes.Remote.Supported = ddr
	s.Cables[s.port(0).ID], s.Rules = modes, nil
	s.want()
}

func TestFlappingCountsEachLossOnceAndClearsItself(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	downed := func(count uint64) { s.port(0).Counters = []host.Counter{{Name: "link_downed", Value: count}} }
	downed(200)
	s.want()
	for loss := range uint64(2) { // The state shows each loss first, the counter later.
		s.unplug(0)
		s.want("link_down mlx5_0")
		s.train(0, link.NDR)
		downed(201 + loss)
		s.want()
		s.want()
	}
	downed(0) // Somebody reset it.
	s.want()
	downed(1) // Too brief for the state to show.
	s.want("link_flapping mlx5_0")
	s.restart()
	s.Now = s.Now.Add(50 * time.Minute)
	s.want("link_flapping mlx5_0")
	s.Now = s.Now.Add(10 * time.Minute)
	s.want()
}

func TestFlapWindowEndsAfterTheClockIsSetBack(t *testing.T) {
	var losses cable.Losses
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	losses.Record(3, now.AddDate(1, 0, 0))
	if losses.Record(0, now); !losses.Flapping(now) || losses.Flapping(now.Add(cable.FlapWindow)) {
		t.Errorf("losses at %v", losses)
	}
}

func TestBlameIsFilteredByRules(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_0"), IgnoreProblems: []problem.Kind{problem.ProbeSlow}}}
	s.probing(probe.Blame{Kind: problem.ProbeSlow, Port: s.port(0).ID}, probe.Blame{Kind: problem.ProbeSlow, Port: s.port(1).ID})
	s.want("probe_slow mlx5_1")
}

func TestADeadPortIsCriticalOnlyOnceItsSwitchIsRuledOut(t *testing.T) {
	for inDoubt, want := range map[bool]problem.Severity{true: problem.Warning, false: problem.Critical} {
		s := newScene(t, ndrCards(1)...)
		s.probing(probe.Blame{Kind: problem.ProbeUnreachable, Port: s.port(0).ID, SwitchInDoubt: inDoubt})
		s.want("probe_unreachable mlx5_0")
		if got := s.verdict.Problems[0].Severity; got != want {
			t.Errorf("with the switch in doubt %t: got %s, want %s", inDoubt, got, want)
		}
	}
}

func TestResultsOfALinkThatHasChangedAreWithdrawnAtOnce(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.probing(probe.Blame{Kind: problem.ProbeSlow, Port: s.port(0).ID})
	s.Probes.Paths = []probe.Path{{Port: s.port(0).ID, Link: s.Probes.Ports[0].Link, Bad: true, Bandwidth: probe.PathResult{Result: probe.Result{Write: probe.Sample{BytesPerSecond: 1e9}, Read: probe.Sample{BytesPerSecond: 1e9}}}}}
	s.want("probe_slow mlx5_0")
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	if path := s.verdict.Probes.Paths[0]; path.Bad || path.Bandwidth.Result != (probe.Result{}) {
		t.Errorf("the path is %+v", path)
	}
	s.unplug(0)
	if s.want("link_down mlx5_0"); len(s.verdict.Probes.Paths)+len(s.verdict.Probes.Ports) > 0 {
		t.Errorf("a dead port has %+v", s.verdict.Probes)
	}
}
