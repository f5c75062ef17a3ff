package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// settles judges the host for so long, and checks its settled rates in Gb/s and its adapters.
func (s *scene) settles(after time.Duration, want string) {
	s.t.Helper()
	for ; after > 0; after -= 10 * time.Second {
		s.step(10 * time.Second)
	}
	word := func(rate float64) float64 {
		if rate > 1 {
			return rate / link.BytesPerGigabit
		}
		return rate
	}
	var got []string
	settled := s.verdict.Settled
	for _, port := range settled.Rates {
		got = append(got, fmt.Sprint(port.Port.Device, "=", word(port.Rate)))
	}
	for _, port := range settled.AcceptedRates {
		got = append(got, fmt.Sprint("accepted ", port.Port.Device, "=", word(port.Rate)))
	}
	if settled.Adapters != nil {
		got = append(got, fmt.Sprint(*settled.Adapters))
	}
	if text := strings.Join(got, ", "); text != want {
		s.t.Fatalf("settled: %q, want %q", text, want)
	}
}

func TestARateSettlesOnlyWhileItIsSteadyAndSound(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.settles(2*time.Minute, "")
	s.settles(10*time.Second, "mlx5_0=400, {1 1 false}")
	s.train(0, link.HDR)
	s.settles(50*time.Minute, "{1 1 false}")
	s.settles(15*time.Minute, "mlx5_0=400, {1 1 false}")
	s.history.Forget(state.Named("mlx5_0"))
	s.history.Acceptances[0].Time = s.Now
	s.settles(20*time.Second, "mlx5_0=200, accepted mlx5_0=200, {1 1 false}")
	s.train(0, link.NDR)
	s.settles(time.Minute, "accepted mlx5_0=0, {1 1 false}")
	s.settles(2*time.Minute, "mlx5_0=400, accepted mlx5_0=400, {1 1 false}")
}

func TestNothingDownOrHeldSettlesEarly(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.unplug(1)
	s.Booting = true
	s.settles(5*time.Minute, "mlx5_0=400")
	s.Booting = false
	s.settles(2*time.Minute, "mlx5_0=400")
	s.settles(10*time.Second, "mlx5_0=400, mlx5_1=0, {2 2 false}")
	hold := state.Holding{HoldRequest: incident.HoldRequest{Duration: time.Hour}, Given: s.Now}
	hold.Apply(&s.history)
	s.settles(time.Minute, "")
}

func TestTheConfigAndBondsAreMarked(t *testing.T) {
	s := newScene(t, ndrCards(4)...)
	s.Rules = []config.Rule{
		{Selector: devicesNamed("mlx5_0"), RateGbps: 400},
		{Selector: devicesNamed("mlx5_1"), Ignore: true},
		{Selector: devicesNamed("mlx5_2"), Severity: problem.Warning},
	}
	s.port(3).Netdev.Members = []host.BondMember{{Name: "eth0", Up: true}}
	s.settles(3*time.Minute, "mlx5_0=-1, mlx5_1=-1, mlx5_2=400, mlx5_3=1, {4 3 false}")
}

func TestALostAdapterSettlesOnlyOnceItIsAccepted(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.device(2).VirtualFunction = true
	s.step(time.Minute)
	s.remove(2)
	s.settles(3*time.Minute, "mlx5_0=400, mlx5_1=400, {2 2 false}")
	s.remove(1)
	s.settles(5*time.Minute, "mlx5_0=400")
	s.history.Forget(state.Named("mlx5_1"))
	s.history.Acceptances[0].Time = s.Now
	s.settles(3*time.Minute, "mlx5_0=400, {1 1 true}")
}
