package node_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// reseat takes the first port down for 20 s, and brings it back at a speed.
func (s *scene) reseat(speed link.Speed, down []string, after ...string) {
	s.t.Helper()
	s.unplug(0)
	s.keeps(20*time.Second, down...)
	s.train(0, speed)
	s.keeps(20*time.Second, after...)
}

var justDown = []string{"link_down mlx5_0"}

func TestTheRunbooksRepairIsNoFlap(t *testing.T) {
	s, began := degradedScene(t)
	s.keeps(incident.DefaultConfirm, "link_degraded mlx5_0")
	s.reseat(link.HDR, justDown, "link_degraded mlx5_0")
	s.restart()
	s.want("link_degraded mlx5_0")
	s.reseat(link.HDR, justDown, "link_degraded mlx5_0")
	s.since(began)
	s.unplug(0)
	s.keeps(10*time.Minute, justDown...) // Somebody fetches a cable.
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	s.since(began)
	s.reseat(link.NDR, justDown)
	if losses := s.history.Ports[0].Losses; len(losses) > 0 {
		t.Errorf("the repair counted losses at %v", losses)
	}

	s.keeps(incident.DefaultConfirm)
	s.reseat(link.NDR, justDown)
	s.reseat(link.NDR, justDown)
	s.unplug(0)
	s.want("link_down mlx5_0", "link_flapping mlx5_0")
	s.since(s.Now)
}

// bounce counts losses that are too brief for the state to show.
func (s *scene) bounce(times uint64) {
	s.port(0).Counters = []host.Counter{{Name: "link_downed", Value: host.Find(s.port(0).Counters, "link_downed").Value + times}}
}

func TestLossesCountUnlessTheyAreTakenForARepair(t *testing.T) {
	t.Run("a young problem", func(t *testing.T) {
		s, _ := degradedScene(t)
		s.bounce(0)
		s.keeps(incident.DefaultConfirm-20*time.Second, "link_degraded mlx5_0")
		s.bounce(3)
		s.want("link_flapping mlx5_0", "link_degraded mlx5_0")
	})
	t.Run("a warning, once they have gone on for 15 minutes", func(t *testing.T) {
		s := newScene(t, card(0, "cx7", 4, link.HDR), card(1, "cx7", 4, link.NDR), card(2, "cx7", 4, link.NDR))
		s.bounce(0)
		s.keeps(10*time.Minute, "link_outlier mlx5_0")
		s.bounce(2)
		s.keeps(16*time.Minute, "link_outlier mlx5_0")
		s.bounce(1)
		s.want("link_flapping mlx5_0", "link_outlier mlx5_0")
		s.says("`ib_exporter forget --losses mlx5_0:1`")
		if forgotten := s.history.ForgetLosses(state.Named("mlx5_0:1")); len(forgotten.Ports) != 1 {
			t.Errorf("forgot %+v", forgotten)
		}
		s.command().want("link_outlier mlx5_0")
		if s.want("link_outlier mlx5_0"); !s.history.Ports[0].Best.Known() {
			t.Error("the best rate went with the losses")
		}
		s.logs("link_flapping cleared")
	})
	t.Run("flapping itself", func(t *testing.T) {
		s := newScene(t, ndrCards(1)...)
		s.bounce(0)
		s.want()
		for range 5 {
			s.bounce(3)
			s.keeps(50*time.Minute, "link_flapping mlx5_0")
		}
	})
	t.Run("the card's problem", func(t *testing.T) {
		s := newScene(t, ndrCards(1)...)
		gen5 := link.PCIe{GTps: 32, Lanes: 16}
		s.device(0).PCIe = []host.PCIeHop{{Current: link.PCIe{GTps: 32, Lanes: 4}, Max: gen5, ParentMax: gen5}}
		s.bounce(0)
		s.keeps(3*time.Minute, "pcie_degraded mlx5_0")
		s.bounce(3)
		s.want("pcie_degraded mlx5_0")
	})
}

func TestALinkThatKeepsDroppingAfterItsRepairFlapsInTheEnd(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.unplug(0)
	s.keeps(3*time.Minute, justDown...)
	repaired := s.Now
	for !s.history.Ports[0].Losses.Flapping(s.Now) {
		if s.Now.Sub(repaired) > 15*time.Minute+5*time.Minute {
			t.Fatal("it never flaps")
		}
		for _, step := range []func(){func() { s.train(0, link.NDR) }, func() { s.unplug(0) }} {
			step()
			s.Now = s.Now.Add(30 * time.Second)
			s.history.Assess(&s.Evidence)
		}
	}
	if took := s.Now.Sub(repaired); took < 15*time.Minute {
		t.Errorf("it flaps after %s", took)
	}
}

func TestShortLossesThatAddUpToAnIncidentAreStillFlaps(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	watch := func(d time.Duration) {
		const step = 5 * time.Second
		for range d / step {
			s.history.Assess(&s.Evidence)
			s.Now = s.Now.Add(step)
		}
	}
	for range 3 {
		s.unplug(0)
		watch(45 * time.Second)
		s.train(0, link.NDR)
		watch(time.Minute)
	}
	part := s.history.Ports[0].Part()
	watch(45 * time.Minute)
	if !s.history.Incidents.HasIncident(part) {
		t.Fatal("the incident has closed within an hour of three losses")
	}
	watch(20 * time.Minute)
	if s.history.Incidents.HasIncident(part) {
		t.Error("the incident has outlasted the flaps")
	}
}

func TestALinkThatBouncesAsItDiesIsSoundOnceItIsReplaced(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.reseat(link.NDR, justDown)
	s.unplug(0)
	s.keeps(20*time.Second, justDown...)
	s.train(0, link.NDR)
	s.want()
	s.unplug(0)
	s.keeps(10*time.Second, "link_down mlx5_0", "link_flapping mlx5_0")
	for range 30 {
		s.Now = s.Now.Add(10 * time.Second)
		s.history.Assess(&s.Evidence)
	}
	part := s.history.Ports[0].Part()
	if !s.history.Incidents.HasIncident(part) {
		t.Fatal("the dead link has no incident")
	}
	s.train(0, link.NDR)
	s.keeps(incident.DefaultConfirm + 30*time.Second)
	if s.history.Incidents.HasIncident(part) {
		t.Error("the incident has outlasted the repair")
	}
}
