package node_test

import (
	"math"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestStuckDeviceIsNeitherMissingNorDown(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.Rules = []config.Rule{{Count: 2}}
	s.want()
	s.restart()
	*s.device(1) = host.Device{Name: "mlx5_1"}
	s.want("device_unresponsive mlx5_1")
	s.expects(1, 400, cable.FromHistory)
}

func TestCount(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.device(2).VirtualFunction, s.device(2).Parent = true, s.device(0).PCIAddress
	s.Rules = []config.Rule{{Number: 1, Line: 4, Count: 3}}
	s.want("device_missing rule 1")
	s.says("config line 4", "wants 3 ports, and this host has 2")
	s.Rules[0].Count = 2
	s.want()
	s.remove(1)
	s.want("device_missing mlx5_1") // Once, by name.
}

func TestHostWithoutRDMA(t *testing.T) {
	s := newScene(t)
	s.want()
	s.level(problem.LevelUnknown)
	s.Host.Unattached = []host.Function{{Address: "0000:04:00.0", InfiniBand: true}, {Address: "0000:05:00.0"}}
	s.want("driver_missing 0000:04:00.0")
	s.level(problem.LevelWarning)
}

func TestPCIe(t *testing.T) {
	gen4, gen5, gen5x8 := link.PCIe{GTps: 16, Lanes: 16}, link.PCIe{GTps: 32, Lanes: 16}, link.PCIe{GTps: 32, Lanes: 8}
	s := newScene(t, ndrCards(1)...)
	ceiling := func(gbps float64) {
		t.Helper()
		if got := s.verdict.Ports[0].Ceiling / link.BytesPerGigabit; math.Abs(got-gbps) > 0.1 {
			t.Errorf("the ceiling is %g Gb/s, want %g", got, gbps)
		}
	}
	s.device(0).PCIe = []host.PCIeHop{{Current: gen4, Max: gen5, ParentMax: gen4}}
	s.want()
	ceiling(201.6)

	s.device(0).PCIe = []host.PCIeHop{{Current: gen4, Max: gen5}} // The slot's limit is unknown.
	s.want()

	s.device(0).PCIe = []host.PCIeHop{
		{Current: gen5, Max: gen5, ParentMax: gen5},
		{Address: "0000:31:00.0", ParentAddress: "0000:30:01.0", Current: gen5x8, Max: gen5, ParentMax: gen5},
	}
	s.want("pcie_degraded mlx5_0")
	s.says("between 0000:31:00.0 and 0000:30:01.0 runs at 32 GT/s x8, expected 32 GT/s x16", "252 Gb/s, less than the port's 400")
	s.level(problem.LevelCritical)

	s.Host.Virtual = true
	s.want()
	ceiling(400)

	s.Host.Virtual, s.history = false, state.Memory{}
	s.train(0, link.HDR)
	s.want("pcie_degraded mlx5_0")
	s.level(problem.LevelWarning)
}
