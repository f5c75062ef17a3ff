package cabling_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

const factoryName = "MT4129 ConnectX7   Mellanox Technologies"

func crossedAtHost() []string {
	return []string{
		"gpu3 mlx5_0 is cabled to leaf-0-1 port 3, but that leaf serves mlx5_1; swap it with the cable of gpu3 mlx5_1, in leaf-0-0 port 3",
		"gpu3 mlx5_1 is cabled to leaf-0-0 port 3, but that leaf serves mlx5_0; swap it with the cable of gpu3 mlx5_0, in leaf-0-1 port 3",
	}
}

func TestFaultsThatNeedNoPlan(t *testing.T) {
	for name, test := range map[string]struct {
		fault func(*site)
		want  []string
	}{
		"two cables of a host": {func(s *site) { cross(s.adapter(3, 0), s.adapter(3, 1)) }, crossedAtHost()},
		"and a third is out": {func(s *site) {
			cross(s.adapter(3, 0), s.adapter(3, 1))
			unplug(s.adapter(3, 3))
		}, crossedAtHost()},
		"cables of two hosts in two pods": {func(s *site) { cross(s.adapter(2, 0), s.adapter(13, 3)) }, []string{
			"gpu2 mlx5_0 is cabled to leaf-1-3 port 5, but that leaf serves mlx5_3; swap it with the cable of gpu13 mlx5_3, in leaf-0-0 port 2",
			"gpu13 mlx5_3 is cabled to leaf-0-0 port 2, but that leaf serves mlx5_0; swap it with the cable of gpu2 mlx5_0, in leaf-1-3 port 5",
		}},
		"one cable in a spare port": {func(s *site) { move(s.adapter(10, 2), s.port("leaf-1-0", 20)) }, []string{
			"gpu10 mlx5_2 is cabled to leaf-1-0 port 20, but that leaf serves mlx5_0; it belongs on leaf-1-2",
		}},
		"three cables in a ring, which no swap mends": {func(s *site) {
			cross(s.adapter(1, 0), s.adapter(1, 1))
			cross(s.adapter(1, 1), s.adapter(1, 2))
		}, []string{
			"gpu1 mlx5_0 is cabled to leaf-0-1 port 1, but that leaf serves mlx5_1; it belongs on leaf-0-0",
			"gpu1 mlx5_1 is cabled to leaf-0-2 port 1, but that leaf serves mlx5_2; it belongs on leaf-0-1",
			"gpu1 mlx5_2 is cabled to leaf-0-0 port 1, but that leaf serves mlx5_0; it belongs on leaf-0-2",
		}},
		"a short leaf": {func(s *site) {
			s.byName["leaf-1-2"].Name = "MF0;rack7-leaf2:MQM9700/U1"
			unplug(s.port("leaf-1-2", firstUplink+1))
			unplug(s.port("leaf-1-2", firstUplink+3))
		}, []string{"rack7-leaf2 has 2 uplinks, where 7 leaves like it have 4; it lacks 1 to spine-1 and 1 to spine-3"}},
		"half of the leaves short": {func(s *site) {
			s.switchOff("leaf-1-0")
			s.switchOff("leaf-1-1")
			s.switchOff("leaf-1-2")
			s.switchOff("leaf-1-3")
			unplug(s.port("leaf-0-1", firstUplink+1))
			unplug(s.port("leaf-0-2", firstUplink+2))
		}, []string{
			"leaf-0-1 has 3 uplinks, where 2 leaves like it have 4; it lacks 1 to spine-1",
			"leaf-0-2 has 3 uplinks, where 2 leaves like it have 4; it lacks 1 to spine-2",
		}},
		"firmware": {func(s *site) {
			for _, n := range s.nodes {
				n.Firmware = graph.Firmware{BoardID: "MT_" + string(n.Role), Version: "28.41.1000"}
			}
			s.byName["spine-2"].Firmware.Version = "28.39.1002"
			s.adapter(1, 0).Node.Firmware = graph.Firmware{BoardID: "DEL_7", Version: "20.1.0001"}
			s.adapter(2, 0).Node.Firmware = graph.Firmware{}
		}, []string{"the switches with board MT_switch run different firmware: 28.41.1000 on 11 of them; 28.39.1002 on spine-2"}},
		"MTU": {func(s *site) {
			s.adapter(4, 1).MTU, s.adapter(12, 1).Far.MTU = 2048, 2048
			s.adapter(5, 2).State, s.adapter(5, 2).MTU = link.Init, 256
			for host := range 16 { // A whole rail may differ from the others.
				s.adapter(host+1, 3).MTU = 1024
			}
		}, []string{"the MTUs differ on rail mlx5_1: 4096 on 14 of them; 2048 on gpu4 mlx5_1 and gpu12 mlx5_1"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, treeShape{pods: 2, hosts: 8, rails: 4, spines: 4})
			test.fault(s)
			s.followAdvice(nil, s.expect(nil, test.want...).Cabling.Problems)
			if accepted := s.expect(nil).Cabling.Accepted; len(accepted) != len(test.want) {
				t.Errorf("%d problems are accepted, want %d", len(accepted), len(test.want))
			}
		})
	}
}

func TestWhatIsNoFault(t *testing.T) {
	servers := func(s *site, names string, count int, leaves ...int) {
		for host := range count {
			for device, leaf := range leaves {
				s.addAdapter(fmt.Sprintf(names+" mlx5_%d", host, device), s.port(fmt.Sprint("leaf-0-", leaf), 20+4*host+device))
			}
		}
	}
	for name, change := range map[string]func(*site){
		"nothing":                                     func(*site) {},
		"login nodes with one adapter":                func(s *site) { servers(s, "login%d", 5, 3) },
		"storage on the last two leaves":              func(s *site) { servers(s, "gpu10%d", 5, 2, 3) },
		"storage with both cables on one leaf":        func(s *site) { servers(s, "gpu10%d", 3, 1, 1) },
		"storage with as many adapters as a GPU host": func(s *site) { servers(s, "oss%d", 2, 2, 2, 3, 3) },
		"a host with adapters of another model": func(s *site) {
			servers(s, "gpu10%d", 1, 3, 2, 1, 0)
			for _, n := range s.nodes[len(s.nodes)-4:] {
				n.DeviceID = 0x101b
			}
		},
		"crossed adapters with factory names": func(s *site) {
			cross(s.adapter(3, 0), s.adapter(3, 1))
			s.adapter(3, 0).Node.Name, s.adapter(3, 1).Node.Name = factoryName, factoryName
		},
		"a host that has no name yet": func(s *site) {
			for rail := range 4 {
				s.adapter(3, rail).Node.Name = fmt.Sprint("localhost.localdomain mlx5_", 3-rail)
			}
		},
		"two hosts of one name": func(s *site) {
			cross(s.adapter(3, 0), s.adapter(3, 1))
			s.adapter(4, 3).Node.Name = "gpu3 mlx5_3"
		},
		"a dead card that renumbers the later ones": func(s *site) {
			unplug(s.adapter(3, 1))
			s.adapter(3, 2).Node.Name, s.adapter(3, 3).Node.Name = "gpu3 mlx5_1", "gpu3 mlx5_2"
		},
		"a leaf that is off":   func(s *site) { s.switchOff("leaf-0-2") },
		"a spine that is off":  func(s *site) { s.switchOff("spine-3") },
		"a manager on a spine": func(s *site) { s.addAdapter("ufm mlx5_0", s.port("spine-1", 8)) },
		"a small leaf with uplinks in proportion": func(s *site) {
			leaf := s.add(graph.RoleSwitch, "leaf-storage", firstUplink+4)
			for i := range 2 {
				plug(&leaf.Ports[firstUplink+i], s.port(fmt.Sprint("spine-", i), 8))
				s.addAdapter(fmt.Sprintf("oss%d mlx5_0", i), &leaf.Ports[1+i])
			}
		},
		"two leaves with a second cable to every spine": func(s *site) {
			for i := range 8 {
				plug(s.port(fmt.Sprint("leaf-0-", i/4), 50+i), s.port(fmt.Sprint("spine-", i%4), 5+i/4))
			}
		},
		"an uplink across which nothing answers": func(s *site) {
			port := s.port("leaf-0-1", firstUplink+1)
			port.Far.Far, port.Far = nil, nil
		},
		"an uplink that was up before": func(s *site) {
			s.judge(nil)
			unplug(s.port("leaf-0-1", firstUplink+1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRack(t)
			change(s)
			s.expect(nil)
		})
	}
}

func TestFabricsWithNoPatternStaySilent(t *testing.T) {
	for _, perLeaf := range []int{2, 4} {
		s := newSite(t, treeShape{pods: 3, hosts: 8, rails: 4, spines: 2, railsPerLeaf: perLeaf})
		unplug(s.adapter(1, 1))
		unplug(s.adapter(2, 1))
		s.expect(nil)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		for _, shape := range []treeShape{{pods: 16, hosts: 4, rails: 2, spines: 2}, {pods: 2, hosts: 16, rails: 2, spines: 2}, {pods: 1, hosts: 8, rails: 4, spines: 2}} {
			s := newSite(t, shape)
			at := func(i int) *graph.Port { return s.adapter(1+i/shape.rails, i%shape.rails) }
			random.Shuffle(shape.pods*shape.hosts*shape.rails, func(i, k int) { cross(at(i), at(k)) })
			s.expect(nil)
		}
	}
	chain := newSite(t, treeShape{})
	for i, leaf := range chain.addSwitches("leaf-", 5, 8) {
		chain.addAdapter(fmt.Sprintf("n%d mlx5_0", i), &leaf.Ports[1])
		if i > 0 {
			plug(&leaf.Ports[7], chain.port(fmt.Sprint("leaf-", i-1), 8))
		}
	}
	chain.expect(nil)
}

func TestASpineWithAServerIsNoShortLeaf(t *testing.T) {
	s := newSite(t, treeShape{pods: 2, hosts: 8, rails: 4, spines: 1, cores: 6})
	for _, leaf := range []string{"leaf-0-3", "leaf-1-2", "leaf-1-3"} { // The second pod is smaller.
		s.switchOff(leaf)
	}
	s.addAdapter("ufm0 mlx5_0", s.port("spine-0-0", 4))
	s.addAdapter("ufm1 mlx5_0", s.port("spine-1-0", 4))
	s.expect(nil)
}
