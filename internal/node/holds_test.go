package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// site is a scene with two cards on two leaves, which notes each incident that opens or closes.
type site struct {
	*scene
	turned []string
}

func newSite(t *testing.T) *site {
	s := &site{scene: newScene(t, ndrCards(2)...)}
	s.Confirm = incident.DefaultConfirm
	for i, name := range []string{"MF0;leaf-3:MQM9700/U1", "leaf-4"} {
		s.Neighbors = append(s.Neighbors, node.NeighborAnswer{
			Port: s.port(i).ID, Cable: link.Cable{Neighbor: link.Neighbor{Name: name, GUID: link.GUID(0xa0 + i), Port: 17}},
		})
	}
	s.passes(time.Minute)
	return s
}

func (s *site) passes(length time.Duration) {
	for range length / (5 * time.Second) {
		s.Now = s.Now.Add(5 * time.Second)
		s.verdict, _ = s.history.Assess(&s.Evidence)
		for _, turned := range s.verdict.Turned {
			verb := map[bool]string{true: "opens ", false: "closes "}[turned.Open()]
			s.turned = append(s.turned, verb+string(turned.Kind)+" "+turned.Port.Device)
		}
	}
}

func (s *site) hold(length time.Duration, names ...string) incident.HoldReceipt {
	holding := state.Holding{HoldRequest: incident.HoldRequest{Duration: length, Names: names}, Given: s.Now}
	return holding.Apply(&s.history)
}

func (s *site) bounce(times int, down time.Duration) {
	for range times {
		s.unplug(0)
		s.passes(down)
		s.train(0, link.NDR)
		s.passes(time.Minute)
	}
}

func (s *site) hasTurned(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.turned, want) {
		s.t.Errorf("incidents: %q, want %q", s.turned, want)
	}
}

func (s *site) onHold() (devices []string) {
	s.passes(5 * time.Second)
	for _, port := range s.verdict.Ports {
		if port.OnHold {
			devices = append(devices, port.ID.Device)
		}
	}
	return devices
}

func TestTheAdviceOfAWarningIsFollowedUnderAHold(t *testing.T) {
	s := newSite(t)
	s.bounce(2, 10*time.Second) // These would make the next loss the third.
	for errors := range uint64(40) {
		s.port(0).Counters = []host.Counter{{Name: "symbol_error", Value: 12 * errors}}
		s.passes(time.Minute)
	}
	s.hasTurned("opens link_errors mlx5_0")
	s.says("Run `ib_exporter hold 1h mlx5_0:1` first.")
	s.hold(time.Hour, "mlx5_0:1")
	s.bounce(2, 20*time.Second) // Both ends are reseated.
	s.bounce(1, 20*time.Minute) // The cable is swapped.
	s.hold(0)
	s.passes(time.Minute)
	s.bounce(2, 10*time.Second)
	s.passes(2 * time.Hour)
	s.hasTurned("opens link_errors mlx5_0", "closes link_errors mlx5_0")
}

func TestALeafWithFiveHostsBounces(t *testing.T) {
	for _, held := range []bool{false, true} {
		for slowerToTrain := range 5 {
			s := newSite(t)
			if held {
				s.hold(30*time.Minute, "leaf-3")
			}
			s.bounce(3, time.Duration(45+10*slowerToTrain)*time.Second)
			s.passes(40 * time.Minute)
			if opened := len(s.turned) > 0; opened == held {
				t.Errorf("held: %t; incidents: %q", held, s.turned)
			}
		}
	}
}

func TestWhatIsStillBadOpensTwoMinutesAfterAHoldThatOutlivedAReboot(t *testing.T) {
	s := newSite(t)
	s.hold(time.Hour, "leaf-3")
	s.unplug(0)
	s.unplug(1)
	s.passes(10 * time.Minute)
	s.restart()
	s.Now = s.Now.Add(20 * time.Minute)
	s.passes(31 * time.Minute)
	s.hasTurned("opens link_down mlx5_1")
	s.passes(65 * time.Second)
	s.hasTurned("opens link_down mlx5_1", "opens link_down mlx5_0")
}

func TestAHoldClosesNoIncident(t *testing.T) {
	s := newSite(t)
	s.bounce(3, 10*time.Second)
	s.train(1, link.HDR)
	s.passes(3 * time.Minute)
	s.hold(time.Hour)
	s.passes(30 * time.Minute)
	opened := []string{"opens link_flapping mlx5_0", "opens link_degraded mlx5_1"}
	s.hasTurned(opened...)
	s.train(1, link.NDR)
	s.passes(3 * time.Minute)
	s.hasTurned(append(opened, "closes link_degraded mlx5_1")...)
	s.passes(30 * time.Minute)
	s.hasTurned(append(opened, "closes link_degraded mlx5_1", "closes link_flapping mlx5_0")...)
}

func TestLossesThatAreFirstReadAfterAHoldDoNotCount(t *testing.T) {
	s := newSite(t)
	s.port(0).Counters = []host.Counter{{Name: "link_downed"}}
	s.hold(time.Hour)
	s.passes(time.Minute)
	s.port(0).Counters = []host.Counter{{Name: "link_downed", Value: 3}}
	s.hold(0)
	s.passes(time.Minute)
	s.hasTurned()
	s.port(0).Counters = []host.Counter{{Name: "link_downed", Value: 6}}
	s.passes(time.Minute)
	s.hasTurned("opens link_flapping mlx5_0")
}

func TestWhatANameHolds(t *testing.T) {
	for name, want := range map[string][]string{
		"mlx5_1": {"mlx5_1"}, "mlx5_1:1": {"mlx5_1"}, "01:00.0": {"mlx5_1"}, "0x0000000000001001": {"mlx5_1"},
		"LEAF-3": {"mlx5_0"}, "MF0;leaf-3:MQM9700/U1": {"mlx5_0"}, "0x00000000000000a0": {"mlx5_0"}, "leaf-3:17": {"mlx5_0"},
		"row-b": {"mlx5_1"}, "gpu017": {"mlx5_0", "mlx5_1"},
		"mlx5_1:2": nil, "leaf-3:18": nil, "leaf": nil, "gpu018": nil,
	} {
		s := newSite(t)
		s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_1"), Switch: "row-b"}}
		s.passes(5 * time.Second)
		s.restart()
		if receipt, got := s.hold(time.Hour, name), s.onHold(); !slices.Equal(got, want) || receipt.Matched != (want != nil) {
			t.Errorf("%s holds %v, want %v; the receipt is %+v", name, got, want, receipt)
		}
	}
}

func TestAnAdapterMayBePulledOnlyIfItIsHeldItself(t *testing.T) {
	for name, want := range map[string][]string{"mlx5_1": nil, "mlx5_1:1": {"opens device_missing mlx5_1"}} {
		s := newSite(t)
		s.hold(time.Hour, name)
		s.remove(1)
		s.passes(10 * time.Minute)
		s.hasTurned(want...)
	}
}

func TestHoldsAreShortenedAndEndedByAnyOfTheirNames(t *testing.T) {
	s := newSite(t)
	s.hold(10*time.Hour, "mlx5_0:1", "mlx5_1:1")
	s.hold(time.Minute, "leaf-4")
	s.passes(time.Minute)
	if got := s.onHold(); !slices.Equal(got, []string{"mlx5_0"}) {
		t.Errorf("%v are on hold", got)
	}
	s.hold(time.Hour)
	if receipt := s.hold(0, "leaf-3"); receipt.Ended != 1 || !slices.Equal(receipt.Remaining, []string{"the whole host"}) {
		t.Errorf("the receipt is %+v", receipt)
	}
	if s.hold(0); s.onHold() != nil {
		t.Errorf("%v are on hold", s.onHold())
	}
}
