package node_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

func TestAHotDeviceThatStopsAnsweringIsStillHot(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.device(1).Temperatures = []host.Temperature{{Celsius: 110, Critical: host.Read(105.0)}}
	s.want("device_overheating mlx5_1")
	*s.device(1) = host.Device{Name: "mlx5_1"}
	s.want("device_overheating mlx5_1", "device_unresponsive mlx5_1")
}

// heat gives a device a chip and a module, whose limits are 105 and 75.
func (s *scene) heat(i int, chip, module float64) {
	s.device(i).Temperatures = []host.Temperature{
		{Celsius: chip, Critical: host.Read(105.0)}, {Module: true, Celsius: module, Critical: host.Read(75.0)},
	}
}

func TestAChipThatCannotBeReadHasNotCooled(t *testing.T) {
	const hot = "device_overheating mlx5_0"
	s := newScene(t, ndrCards(1)...)
	s.heat(0, 120, 50)
	s.want(hot)
	s.heat(0, 127, 71)
	s.want(hot)
	s.level(problem.Level(problem.Critical))
	s.device(0).Temperatures = nil
	s.restart()
	s.want(hot)
	s.heat(0, 60, 50)
	s.want()

	// A hot module that is pulled.
	s.heat(0, 60, 80)
	s.want(hot)
	s.device(0).Temperatures = s.device(0).Temperatures[:1]
	s.want()

	// A chip that never had a reading.
	s.heat(0, 255, 80)
	s.want(hot)
	s.heat(0, 255, 50)
	s.want()

	// A boot with a card that has no sensor.
	s.heat(0, 120, 50)
	s.want(hot)
	s.device(0).Temperatures, s.Booting = nil, true
	s.want()
	s.Booting = false
	s.want()
}

func TestTheFunctionsOfAHotChipHaveOneProblem(t *testing.T) {
	const first, second = "device_overheating mlx5_0", "device_overheating mlx5_1"
	dual := func(chip, otherChip, otherModule float64) *scene {
		s := newScene(t, ndrCards(2)...)
		s.device(1).PCIAddress = "0000:00:00.1"
		s.heat(0, chip, 50)
		s.heat(1, otherChip, otherModule)
		return s
	}
	dual(110, 110, 50).want(first)
	dual(99, 100, 50).want(first) // They are read at different moments.
	dual(60, 60, 80).want(second)
	dual(110, 110, 80).want(first, second)

	for _, rule := range []config.Rule{{Ignore: true}, {Severity: problem.Warning}} {
		s := dual(110, 110, 50)
		rule.Selector = devicesNamed("mlx5_0")
		s.Rules = []config.Rule{rule}
		s.want(second)
		s.level(problem.Level(problem.Critical))
	}
	s := dual(110, 110, 50)
	s.device(1).PCIAddress = "0000:81:00.0"
	s.want(first, second)
	s.device(0).SystemGUID, s.device(1).SystemGUID = 7, 7 // Socket Direct.
	s.want(first)

	s = dual(110, 110, 50)
	s.device(0).Temperatures = nil
	s.want(first)
	s.heat(1, 60, 50)
	s.want()
}

func TestAHotModuleHasOneProblem(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	read := func(celsius, watts float64) {
		s.heat(0, 60, celsius)
		s.PHY = []node.PHYAnswer{{Port: s.port(0).ID, Reading: &phy.Reading{Time: s.Now, Module: phy.Module{Sensors: []phy.Sensor{
			{Quantity: phy.Temperature, Values: []float64{celsius}, Alarm: phy.Range{High: 75}},
			{Quantity: phy.ReceivePower, Values: []float64{watts}, Alarm: phy.Range{Low: 1e-4, High: 3e-3}},
		}}}}}
	}
	read(80, 1e-3)
	s.want("device_overheating mlx5_0")
	read(80, 1e-4)
	s.want("device_overheating mlx5_0", "optics_degraded mlx5_0")
	read(80, 1e-3)
	s.device(0).Temperatures = s.device(0).Temperatures[:1]
	s.want("optics_degraded mlx5_0")
}
