package cabling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

func missingOf(verdict cabling.Verdict) (cables []string) {
	for _, found := range verdict.Problems {
		for _, cable := range found.Missing {
			cables = append(cables, fmt.Sprint(cable.Ends[0], " to ", cable.Ends[1]))
		}
	}
	return cables
}

func TestEachMissingCableHasTheEndsThatCanBeTold(t *testing.T) {
	for name, test := range map[string]struct {
		fault func(*site)
		want  []string
	}{
		"a regular tree": {func(*site) {}, []string{"leaf-0-2 port 66 to spine-1 port 3", "leaf-0-2 port 68 to spine-3 port 3"}},
		"the spine's port is taken": {
			func(s *site) { move(s.port("leaf-0-0", 66), s.port("spine-1", 3)) },
			[]string{"leaf-0-2 port 66 to spine-1", "leaf-0-2 port 68 to spine-3 port 3"},
		},
		"leaves that agree on no order": {func(s *site) {
			cross(s.port("leaf-0-0", 65), s.port("leaf-0-0", 66))
			cross(s.port("leaf-0-0", 67), s.port("leaf-0-0", 68))
			cross(s.port("leaf-0-1", 66), s.port("leaf-0-1", 68))
		}, []string{"leaf-0-2 port 66 to ", "leaf-0-2 port 68 to "}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRack(t)
			unplug(s.port("leaf-0-2", 66))
			unplug(s.port("leaf-0-2", 68))
			test.fault(s)
			verdict := s.judge(nil).Cabling
			if diff := cmp.Diff(test.want, missingOf(verdict)); diff != "" || !slices.Contains(verdict.Notes, "2 cables are missing in all.") {
				t.Errorf("notes %q; (-want +got):\n%s", verdict.Notes, diff)
			}
		})
	}
}

func TestAPlansMissingCablesHaveBothEnds(t *testing.T) {
	s := newRack(t)
	plan := s.planOf(false, nil)
	s.switchOff("spine-3")
	unplug(s.adapter(8, 3))
	want := []string{
		"leaf-0-0 port 68 to spine-3 port 1", "leaf-0-1 port 68 to spine-3 port 2", "leaf-0-2 port 68 to spine-3 port 3",
		"leaf-0-3 port 68 to spine-3 port 4", "leaf-0-3 port 8 to gpu8 mlx5_3 port 1",
	}
	if diff := cmp.Diff(want, missingOf(s.judge(plan).Cabling)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestANamelessShortLeafIsAcceptedByEitherOfItsNames(t *testing.T) {
	const label = "Quantum-2 Mellanox Technologies (0x0000000000000106)"
	for _, typed := range []string{label, "0x0000000000000106"} {
		s := newSite(t, treeShape{pods: 1, rails: 4, spines: 4})
		for i := range 4 {
			leaf := s.byName[fmt.Sprint("leaf-0-", i)]
			leaf.Name = "Quantum-2 Mellanox Technologies"
			s.addAdapter(dgx(i)+" mlx5_0", &leaf.Ports[1])
		}
		unplug(s.port("leaf-0-2", 66))
		s.expect(nil, label+" has 3 uplinks, where 3 leaves like it have 4; it lacks 1 to spine-1")
		s.forget(typed)
		s.expect(nil)
	}
}

func TestAdviceNamesTheNodeThatSharesAModule(t *testing.T) {
	const leaf = leafName
	s := newLeaf(t, quantum2, 65, "mlx5_0")
	s.judge(nil)
	for _, number := range []int{1, 3} {
		for _, port := range []*graph.Port{s.port(leafName, number), s.port(leafName, number).Far} {
			port.Rate = link.NewRate(1, link.NDR)
		}
	}
	links := s.judge(nil).Links
	shared, alone := links[0].Problems[0], links[2].Problems[0]
	warning := "Careful: pulling the module in cage 1 of " + leaf + " also takes down the link from 1/2 to " +
		dgx(2) + " mlx5_0 port 1. Drain that node first. "
	if !strings.HasPrefix(shared.Advice, warning) || !strings.Contains(shared.Message, leaf+" port 1/1 (IB port 1)") {
		t.Errorf("with a shared module: %s. %s", shared.Message, shared.Advice)
	}
	if strings.Contains(alone.Advice, "module") {
		t.Errorf("with a module of its own: %s", alone.Advice)
	}
}

func TestASwitchKeepsItsGUIDWhileItsNamesakeIsOff(t *testing.T) {
	s := newRack(t)
	kept, lost := s.byName["leaf-0-1"], s.byName["leaf-0-2"]
	lost.Name = kept.Name
	name := func() string {
		sweep := s.sweep()
		graph.MarkNamesakes(sweep.Subnets)
		verdict, _ := s.memory.Fabric.Assess(sweep, s.now)
		return verdict.Link(kept.Ports[1].ID()).Ends[0].NodeName()
	}
	names := []string{name()}
	s.switchOff("leaf-0-2")
	names = append(names, name(), name())
	s.forget(lost.GUID.String())
	withGUID := "leaf-0-1 (" + kept.GUID.String() + ")"
	if diff := cmp.Diff([]string{withGUID, withGUID, withGUID, "leaf-0-1"}, append(names, name())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
