package node_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestHistoryChangesOnlyWhenTheHostDoes(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	if s.want(); !s.changed {
		t.Error("the first sight changed nothing")
	}
	s.restart()
	if s.want(); s.changed {
		t.Error("a second sight of the same host changed the history")
	}
}

func TestSamePortAfter(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"a rename":              func(s *scene) { s.rename(0, "ibp25s0") },
		"a replaced card":       func(s *scene) { s.device(0).NodeGUID = 0x9999 },
		"a move to a free slot": func(s *scene) { s.device(0).PCIAddress = "0000:77:00.0" },
		"cards that swap slots": func(s *scene) { s.device(0).NodeGUID, s.device(1).NodeGUID = 0x1001, 0x1000 },
		"a renamed host":        func(s *scene) { s.Node = "gpu018" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, card(0, "cx7", 4, link.NDR), card(1, "cx6", 2, link.HDR))
			s.want()
			s.restart()
			change(s)
			s.train(0, link.HDR)
			s.want("link_degraded " + s.device(0).Name)
			if ports := s.verdict.Ports; len(ports) != 2 || ports[0].Rail != "mlx5_0/1/InfiniBand" {
				t.Errorf("want two ports, the first on its old rail: %+v", ports)
			}
		})
	}
}

func TestRenumberedBusesLeaveNoGhost(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.want()
	for i, address := range []string{"0000:01:00.0", "0000:02:00.0", "0000:03:00.0"} {
		s.device(i).PCIAddress = address
	}
	s.want()
}

func TestMissingDeviceWhoseNameWasTaken(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.want()
	lost := *s.device(0)
	s.remove(0)
	s.want("device_missing mlx5_0")
	s.expects(0, 400, cable.FromHistory)
	s.rename(0, "mlx5_0")
	s.want("device_missing 0000:00:00.0")
	s.says("the card at PCI 0000:00:00.0 (board cx7, GUID 0x0000000000001000), formerly mlx5_0, is gone", "`ib_exporter forget 0000:00:00.0`")
	if rail := s.verdict.Ports[1].Rail; rail != "mlx5_1/1/InfiniBand" {
		t.Errorf("the renamed port is on rail %s", rail)
	}
	s.rename(0, "mlx5_1")
	s.Host.Devices = append([]host.Device{lost}, s.Host.Devices...)
	s.want()
}

func TestNotMissingWhen(t *testing.T) {
	address := card(1, "", 0, 0).PCIAddress
	for name, change := range map[string]func(*scene){
		"handed to VFIO":       func(s *scene) { s.Host.Unattached = []host.Function{{Address: address, Driver: "vfio-pci"}} },
		"moved to a container": func(s *scene) { s.Host.Unattached = []host.Function{{Address: address, InOtherNamespace: true}} },
		"excluded":             func(s *scene) { s.Allows = func(device string) bool { return device != "mlx5_1" } },
		"forgotten":            func(s *scene) { s.history.Forget(state.Missing(s.history.MissingPorts(&s.Evidence))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, ndrCards(2)...)
			s.want()
			s.remove(1)
			change(s)
			if s.want(); len(s.verdict.Ports) != 1 || len(s.history.Ports) == 0 {
				t.Errorf("ports %+v", s.verdict.Ports)
			}
		})
	}
}

func TestHistoryOfAnotherMachineIsDropped(t *testing.T) {
	for node, cards := range map[string][]host.Device{
		"clone":            {card(0, "cx6", 4, link.HDR)},
		"clone-of-no-rdma": nil,
	} {
		s := newScene(t, ndrCards(3)...)
		s.want()
		s.restart()
		for i := range cards {
			cards[i].NodeGUID += 0x5000
		}
		s.Node, s.Host = node, &host.Host{Devices: cards}
		s.want()
	}
}

func TestRenamedHostKeepsItsHistoryWhileItsDevicesAreLate(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.Node, s.Booting, s.Host = "gpu018", true, &host.Host{}
	s.want()
	s.Host.Devices = []host.Device{card(0, "cx7", 4, link.HDR)}
	s.want("link_degraded mlx5_0")
}

func TestPortSwitchedToEthernetIsTheSamePort(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.want()
	s.port(0).Layer = link.Ethernet
	s.unplug(0)
	s.want("link_down mlx5_0")
	s.restart()
	s.train(0, link.EDR)
	s.want("link_degraded mlx5_0")
	s.says("it was InfiniBand, and is now Ethernet")
	s.train(0, link.NDR)
	if s.want(); s.verdict.Ports[0].Rail != "mlx5_0/1/Ethernet" {
		t.Errorf("rail %s", s.verdict.Ports[0].Rail)
	}
}

func TestReadingsThatArriveOutOfOrderCountNoLoss(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	start := s.Now
	s.unplug(0)
	s.want("link_outlier mlx5_0")
	for round := range 4 {
		s.train(0, link.NDR)
		s.device(0).ReadAt = start.Add(time.Duration(round+1) * time.Second)
		s.want()
		s.unplug(0)
		s.device(0).ReadAt = start
		s.want("link_down mlx5_0")
	}
}

func TestDevicesThatShareAGUIDAreToldApartByName(t *testing.T) {
	s := newScene(t, card(0, "", 4, link.NDR), card(1, "", 4, link.EDR))
	for i := range 2 {
		s.device(i).PCIAddress, s.device(i).NodeGUID = "", 0x1000
	}
	s.want()
	s.remove(0)
	s.want("device_missing mlx5_0")
}

func TestNewCardInAnotherSlotGetsTheRailOnceTheOldOneIsForgotten(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.want()
	s.device(1).PCIAddress, s.device(1).NodeGUID = "0000:77:00.0", 0x9999
	s.want("device_missing 0000:01:00.0")
	if s.want("device_missing 0000:01:00.0"); s.changed {
		t.Error("a second sight changed the history")
	}
	s.history.Forget(state.Missing(s.history.MissingPorts(&s.Evidence)))
	if s.want(); s.verdict.Ports[1].Rail != "mlx5_1/1/InfiniBand" || !s.changed {
		t.Errorf("rail %s, stored: %t", s.verdict.Ports[1].Rail, s.changed)
	}
}

func TestDeviceThatJoinsABondIsNotMissing(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.device(1).PCIAddress = "0000:00:00.1"
	s.want()
	s.rename(0, "mlx5_bond_0")
	for i, name := range []string{"ens1f0", "ens1f1"} {
		s.port(0).Netdev.Members = append(s.port(0).Netdev.Members, host.BondMember{Name: name, Up: true, PCIAddress: s.device(i).PCIAddress})
	}
	s.remove(1)
	s.want()
	s.remove(1)
	s.want("device_missing mlx5_2")
}

func TestIgnoredDeviceStaysIgnoredWhenItsNameIsTaken(t *testing.T) {
	s := newScene(t, ndrCards(3)...)
	s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_1"), IgnoreProblems: []problem.Kind{problem.DeviceMissing}}}
	s.want()
	s.remove(1)
	s.want()
	s.rename(1, "mlx5_1")
	s.want()
}
