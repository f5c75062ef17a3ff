package cabling_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestFaultsAgainstAPlan(t *testing.T) {
	for name, test := range map[string]struct {
		fault func(*site)
		want  []string
	}{
		"none": {func(*site) {}, nil},
		"crossed rails, which are not told twice": {func(s *site) { cross(s.adapter(3, 0), s.adapter(3, 1)) }, []string{
			"gpu3 mlx5_0 is cabled to leaf-0-1 port 3, but the plan says leaf-0-0 port 3; swap it with the cable of gpu3 mlx5_1, which is there",
			"gpu3 mlx5_1 is cabled to leaf-0-0 port 3, but the plan says leaf-0-1 port 3; swap it with the cable of gpu3 mlx5_0, which is there",
		}},
		"uplinks crossed on their leaf": {func(s *site) { cross(s.port("leaf-0-1", 65), s.port("leaf-0-1", 66)) }, []string{
			"spine-0 port 2 is cabled to leaf-0-1 port 66, but the plan says leaf-0-1 port 65; swap it with the cable of spine-1 port 2, which is there",
			"spine-1 port 2 is cabled to leaf-0-1 port 65, but the plan says leaf-0-1 port 66; swap it with the cable of spine-0 port 2, which is there",
		}},
		"a host in a spare port": {func(s *site) { move(s.adapter(2, 1), s.port("leaf-0-1", 30)) }, []string{
			"gpu2 mlx5_1 is cabled to leaf-0-1 port 30, but the plan says leaf-0-1 port 2",
		}},
		"a host in the port of one that is off": {func(s *site) {
			unplug(s.adapter(5, 1))
			move(s.adapter(2, 1), s.port("leaf-0-1", 5))
		}, []string{
			"gpu2 mlx5_1 is cabled to leaf-0-1 port 5, but the plan says leaf-0-1 port 2",
			"the plan's cable from leaf-0-1 port 5 to gpu5 mlx5_1 is missing: that port has the cable of gpu2 mlx5_1",
		}},
		"another host in its place": {func(s *site) {
			unplug(s.adapter(2, 1))
			s.addAdapter("login1 mlx5_0", s.port("leaf-0-1", 2))
		}, []string{"leaf-0-1 port 2 is cabled to login1 mlx5_0, but the plan says gpu2 mlx5_1, which is not in the fabric"}},
		"missing cables, which make no short leaf as well": {func(s *site) {
			unplug(s.adapter(8, 3))
			unplug(s.port("leaf-0-2", 66))
		}, []string{
			"the plan's cable from leaf-0-2 port 66 to spine-1 port 3 is missing: the port is down (Polling)",
			"the plan's cable from leaf-0-3 port 8 to gpu8 mlx5_3 is missing: the port is down (Polling)",
		}},
		"extra cables": {func(s *site) {
			s.addAdapter("login1 mlx5_0", s.port("leaf-0-1", 40))
			plug(s.port("leaf-0-2", 41), s.port("spine-0", 8))
		}, []string{"the cable from leaf-0-1 port 40 to login1 mlx5_0 is not in the plan", "the cable from spine-0 port 8 to leaf-0-2 port 41 is not in the plan"}},
		"a leaf that is off": {func(s *site) { s.switchOff("leaf-0-2") }, []string{
			"leaf-0-2 is in the plan but not in the fabric, so the cables to it are missing from gpu1 mlx5_2, gpu2 mlx5_2, gpu3 mlx5_2, gpu4 mlx5_2, gpu5 mlx5_2 and 7 more",
		}},
		"a leaf that went off, which is link_down": {func(s *site) {
			s.judge(nil)
			s.switchOff("leaf-0-2")
		}, nil},
		"a leaf that does not answer": {func(s *site) {
			for i := range 4 {
				s.port("leaf-0-2", 65+i).Far.Far = nil
			}
		}, nil},
		"a card and a switch were replaced": {func(s *site) {
			s.judge(nil)
			s.adapter(1, 0).Node.GUID, s.byName["leaf-0-1"].GUID = 0xaaaa, 0xbbbb
		}, nil},
		"names as the nodes give them": {func(s *site) {
			s.byName["leaf-0-1"].Name, s.adapter(1, 0).Node.Name = "MF0;LEAF-0-1:MQM9700/U1", "GPU1.example.org mlx5_0"
			s.addAdapter("Mellanox Technologies Aggregation Node", s.port("leaf-0-1", 64))
		}, nil},
		"unmanaged switches, and a host that has not booted": {func(s *site) {
			for _, n := range s.nodes {
				if n.Role == graph.RoleSwitch {
					n.Name = "Quantum-2 Mellanox Technologies"
				} else if strings.HasPrefix(n.Name, "gpu4 ") {
					n.Name = factoryName
				}
			}
		}, nil},
	} {
		for _, withGUIDs := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", GUIDs: ", withGUIDs), func(t *testing.T) {
				s := newRack(t)
				plan := s.planOf(withGUIDs, nil)
				test.fault(s)
				s.followAdvice(plan, s.expect(plan, test.want...).Cabling.Problems)
				s.expect(plan)
			})
		}
	}
}

func TestAPlanOfOneRackLeavesTheRestToThePattern(t *testing.T) {
	s := newSite(t, treeShape{pods: 2, hosts: 8, rails: 4, spines: 4})
	inPod := func(n *graph.Node) bool { return strings.HasPrefix(n.Name, "leaf-1-") }
	plans := []*cabling.Plan{
		s.planOf(false, func(near, far *graph.Node) bool { return inPod(near) || inPod(far) }),
		s.planOf(false, func(near, _ *graph.Node) bool { return inPod(near) }),
		s.planOf(false, func(_, far *graph.Node) bool { return far.Role == graph.RoleSwitch }),
	}
	cross(s.adapter(3, 0), s.adapter(3, 1))
	for _, plan := range plans {
		s.expect(plan, crossedAtHost()...)
	}
}

func TestACopyOfTheFabricMakesANewSwitchExtra(t *testing.T) {
	s := newRack(t)
	plan := s.planOf(true, func(near, far *graph.Node) bool { return near.Name != "leaf-0-3" && far.Name != "leaf-0-3" })
	s.followAdvice(plan, s.expect(plan, "the switch leaf-0-3 and its 12 cables are not in the plan").Cabling.Problems)
	s.expect(plan)
}

func TestAbsentChipsOfOneDirectorAreToldApart(t *testing.T) {
	s := newRack(t)
	s.byName["spine-1"].Name, s.byName["spine-2"].Name = "MF0;core:CS8500/S01/U1", "MF0;core:CS8500/S02/U1"
	plan := s.planOf(false, nil)
	s.switchOff("spine-1")
	s.switchOff("spine-2")
	s.judge(plan)
	if again := s.judge(plan); len(again.Cabling.Problems) != 2 || len(again.Changes) > 0 {
		t.Errorf("%d problems, and the changes %v", len(again.Cabling.Problems), again.Changes)
	}
}

func TestAHostNamedAloneStandsForAnyOfItsAdapters(t *testing.T) {
	s := newRack(t)
	plan := &cabling.Plan{Nodes: []cabling.PlannedNode{{Name: "leaf-0-0"}, {Name: "leaf-0-1"}}}
	for host := range 8 {
		plan.Nodes = append(plan.Nodes, cabling.PlannedNode{Name: fmt.Sprint("gpu", host+1)})
		for leaf := range 2 {
			plan.Cables = append(plan.Cables, cabling.PlannedCable{{Node: leaf, Port: host + 1}, {Node: 2 + host}})
		}
	}
	s.expect(plan)
	cross(s.adapter(1, 0), s.adapter(2, 0))
	s.expect(plan,
		"gpu1 mlx5_0 is cabled to leaf-0-0 port 2, but the plan says leaf-0-0 port 1; swap it with the cable of gpu2 mlx5_0, which is there",
		"gpu2 mlx5_0 is cabled to leaf-0-0 port 1, but the plan says leaf-0-0 port 2; swap it with the cable of gpu1 mlx5_0, which is there")
}

func TestAWrongPlanCostsLittle(t *testing.T) {
	s := newSite(t, treeShape{pods: 8, hosts: 32, rails: 8, spines: 2})
	foreign := &cabling.Plan{Nodes: []cabling.PlannedNode{{Name: "sw1"}, {Name: "n1"}}, Cables: []cabling.PlannedCable{{{Port: 1}, {Node: 1, Port: 1}}}}
	s.expect(foreign, `none of the plan's 2 nodes is in the fabric: the plan has names like "sw1", and the fabric has names like "spine-0"`)

	shifted := s.planOf(false, nil)
	for i := range shifted.Cables {
		shifted.Cables[i][0].Port++
	}
	if problems := s.judge(shifted).Cabling.Problems; len(problems) != len(shifted.Cables) || len(s.memory.Fabric.Problems) > 1000 {
		t.Errorf("%d problems for %d wrong cables, and %d on record", len(problems), len(shifted.Cables), len(s.memory.Fabric.Problems))
	}
}

func TestAnAcceptanceHoldsForOneFault(t *testing.T) {
	s := newRack(t)
	cross(s.adapter(3, 0), s.adapter(3, 1))
	s.expect(nil, crossedAtHost()...)
	if forgotten := s.forget("leaf-0-0"); len(forgotten.Accepted) > 0 {
		t.Errorf("a switch's name accepted %v", forgotten.Accepted)
	}
	s.expect(nil, crossedAtHost()...)
	if forgotten := s.forget("GPU3"); len(forgotten.Cables) != 4 || len(forgotten.Accepted) != 2 {
		t.Errorf("a host's name picked %d cables and %d problems", len(forgotten.Cables), len(forgotten.Accepted))
	}
	s.expect(nil)

	name := &s.adapter(3, 0).Node.Name
	*name = factoryName // It reboots.
	s.expect(nil)
	*name, s.now = "gpu3 mlx5_0", s.now.Add(20*24*time.Hour)
	s.expect(nil)
	s.now = s.now.Add(20 * 24 * time.Hour)
	s.expect(nil)

	move(s.adapter(3, 0), s.port("leaf-0-2", 30))
	s.expect(nil, "gpu3 mlx5_0 is cabled to leaf-0-2 port 30, but that leaf serves mlx5_2; it belongs on leaf-0-0")
	s.now = s.now.Add(31 * 24 * time.Hour)
	if s.judge(nil); len(s.memory.Fabric.Accepted) != 1 {
		t.Errorf("%d acceptances outlast their faults by a month, want that of mlx5_1", len(s.memory.Fabric.Accepted))
	}
}

func TestOneCommandAcceptsAnUplinkThatWasRemoved(t *testing.T) {
	for _, planned := range []bool{false, true} {
		s := newRack(t)
		var plan *cabling.Plan
		if planned {
			plan = s.planOf(true, nil)
		}
		s.expect(plan)
		unplug(s.port("leaf-0-1", 66))
		s.expect(plan)
		s.forget("spine-1:2")
		if verdict := s.expect(plan); verdict.Level != problem.LevelOK || len(verdict.Cabling.Accepted) != 1 {
			t.Errorf("the fabric is %s with %d accepted", verdict.Level, len(verdict.Cabling.Accepted))
		}
	}
}

func TestACommandWithoutThePlanKeepsTheExportersStartTimes(t *testing.T) {
	s := newRack(t)
	plan := s.planOf(false, nil)
	cross(s.adapter(1, 0), s.adapter(2, 0))
	since := s.judge(plan).Cabling.Problems[0].Since
	s.restart()
	s.expect(nil)
	s.restart()
	if again := s.judge(plan).Cabling.Problems[0].Since; !again.Equal(since) {
		t.Errorf("the problem began at %s, and now at %s", since, again)
	}
}

func TestARenamedAggregationNodeIsNoMissingCable(t *testing.T) {
	for _, withGUIDs := range []bool{false, true} {
		s := newRack(t)
		s.addAdapter("leaf-0-1-sharp", s.port("leaf-0-1", 64))
		s.byName["leaf-0-1-sharp"].DeviceID = 0xcf09
		s.expect(s.planOf(withGUIDs, nil))
	}
}
