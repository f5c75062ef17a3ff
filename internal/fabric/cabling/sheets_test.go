package cabling_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/fabric/plan"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

const (
	quantum, quantum2 = 0xd2f0, 0xd2f2

	ufmHeader   = "Rack,U,Name,HCA/Port,Rack,U,Name,Port\n"
	plainHeader = "Rack,U,Host,Port,Rack,U,Switch,Port\n"
	leafName    = "A09-P1-IBLEAF-04-04"
)

func dgx(number int) string { return fmt.Sprintf("a08-p1-dgx-04-c%02d", number) }

// newLeaf has three hosts with these devices, on its ports in order.
func newLeaf(t testing.TB, model uint32, ports int, devices ...string) *site {
	s := newSite(t, treeShape{})
	leaf := s.add(graph.RoleSwitch, "MF0;"+leafName+":MQM9701/U1", ports)
	leaf.DeviceID, s.byName[leafName] = model, leaf
	for i := range 3 * len(devices) {
		s.addAdapter(dgx(1+i/len(devices))+" "+devices[i%len(devices)], &leaf.Ports[1+i])
	}
	return s
}

// sheetOf plans newLeaf's cables. Each host has these numbers, and the leaf has these ports.
func sheetOf(t testing.TB, header string, numbers []string, ports ...string) *cabling.Plan {
	t.Helper()
	for i, port := range ports {
		header += fmt.Sprintf("R1,10,%s,%s,R2,30,%s,%s\n", dgx(1+i/len(numbers)), numbers[i%len(numbers)], leafName, port)
	}
	path := filepath.Join(t.TempDir(), "plan.csv")
	if err := os.WriteFile(path, []byte(header), 0o644); err != nil {
		t.Fatal(err)
	}
	read, err := plan.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func (s *site) expectNotes(plan *cabling.Plan, level problem.Level, want ...string) {
	s.t.Helper()
	verdict := s.expect(plan)
	if verdict.Level != level {
		s.t.Errorf("the level is %s, want %s", verdict.Level, level)
	}
	notes := strings.Join(slices.Concat(verdict.Cabling.Notes, verdict.Doubts), "\n")
	for _, words := range want {
		if !strings.Contains(notes, words) {
			s.t.Errorf("the notes lack %q:\n%s", words, notes)
		}
	}
}

var oneToSix = strings.Fields("1 2 3 4 5 6")

func TestAHostsNumberNamesItsAdapter(t *testing.T) {
	for _, header := range []string{ufmHeader, plainHeader, "Rack,U,Name,HCA/Port,Rack,Name,Name,Port\n", "Rack,U,Host,HCA,Rack,U,Switch,Port\n"} {
		for _, devices := range [][]string{{"mlx5_0", "mlx5_1"}, {"HCA-1", "HCA-2"}} {
			s := newLeaf(t, 0, 8, devices...)
			sheet := sheetOf(t, header, []string{"1", "2"}, oneToSix...)
			s.expectNotes(sheet, problem.LevelOK, "6 are up and in place", "For 3 hosts, the plan's numbers were read as adapters")
			cross(s.port(leafName, 3), s.port(leafName, 4))
			first, second := dgx(2)+" "+devices[0], dgx(2)+" "+devices[1]
			const crossed = "%s is cabled to %s port %d, but the plan says %[2]s port %[4]d; swap it with the cable of %s, which is there"
			s.followAdvice(sheet, s.expect(sheet,
				fmt.Sprintf(crossed, first, leafName, 4, 3, second), fmt.Sprintf(crossed, second, leafName, 3, 4, first),
			).Cabling.Problems)
			s.expect(sheet)
		}
	}
}

func TestANumberedAdapterThatIsNotThere(t *testing.T) {
	s := newLeaf(t, 0, 8, "mlx5_0", "mlx5_1")
	unplug(s.port(leafName, 1))
	s.port(leafName, 4).Far.Node.Name = dgx(2) + " mlx5_2"
	s.expect(sheetOf(t, ufmHeader, []string{"1", "2"}, oneToSix...),
		leafName+" port 4 is cabled to "+dgx(2)+" mlx5_2, but the plan says "+dgx(2)+" mlx5_1, which is not in the fabric",
		"the plan's cable from "+leafName+" port 1 to "+dgx(1)+" mlx5_0 is missing: the port is down (Polling)")
}

func TestAHostWithOneAdapter(t *testing.T) {
	s := newLeaf(t, 0, 8, "mlx5_0")
	s.port(leafName, 2).Far.Node.Name = dgx(2) + " mlx5_1"
	s.expectNotes(sheetOf(t, plainHeader, []string{"1"}, "1", "2", "3"), problem.LevelOK, "3 are up and in place")
	s.expect(sheetOf(t, ufmHeader, []string{"1"}, "1", "2", "3"),
		leafName+" port 2 is cabled to "+dgx(2)+" mlx5_1, but the plan says "+dgx(2)+" mlx5_0, which is not in the fabric")
}

func TestAdaptersThatCannotBeToldAreSaidNotToBeCompared(t *testing.T) {
	for name, devices := range map[string][]string{
		"named by their slots": {"ibp24s0", "ibp64s0"}, "counted in another way": {"mlx5_0", "mlx5_3"}, "not booted": {"a", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLeaf(t, 0, 8, devices...)
			if name == "not booted" {
				for _, n := range s.nodes[1:] {
					n.Name = factoryName
				}
			}
			cross(s.port(leafName, 3), s.port(leafName, 4))
			s.expectNotes(sheetOf(t, ufmHeader, []string{"1", "2"}, oneToSix...), problem.LevelUnknown,
				"0 are up and in place", "For 6 cables of the plan", "the adapter or port was not compared")
		})
	}
}

func TestAColumnThatIsNotUnderstoodIsNotOK(t *testing.T) {
	for _, header := range []string{"Rack,U,Host,Interface,Rack,U,Switch,Port\n", "Rack,U,Host,Port,Rack,U,Switch,Port (IB)\n"} {
		s := newLeaf(t, 0, 8, "mlx5_0", "mlx5_1")
		cross(s.port(leafName, 3), s.port(leafName, 4))
		s.expectNotes(sheetOf(t, header, []string{"1", "2"}, oneToSix...), problem.LevelUnknown, "was not compared")
	}
}

func TestAPlanThatTellsNoAdapterHidesNoCrossedRails(t *testing.T) {
	s := newRack(t)
	byHost := s.planOf(false, func(_, far *graph.Node) bool { return far.Role == graph.RoleHost })
	for i, cable := range byHost.Cables {
		host, _, _ := graph.SplitDescription(byHost.Nodes[cable[1].Node].Name)
		byHost.Nodes[cable[1].Node].Name = host
		byHost.Cables[i][1].Port = 0
	}
	cross(s.adapter(3, 0), s.adapter(3, 1))
	s.expect(byHost, crossedAtHost()...)
}

func TestMarkingsAreReadByTheSwitchsFaceplate(t *testing.T) {
	for _, test := range []struct {
		model    uint32
		ports    int
		markings string
		// numbers are the ports that they mean. 0 is none.
		numbers []int
	}{
		{quantum2, 65, "1/1 1/2 32/2", []int{1, 2, 64}},
		{quantum2, 65, "1/1/1 1/2/1 1/17/2", []int{1, 3, 34}},
		{quantum2, 65, "IB1/2/1 sw2p2 17", []int{3, 4, 17}},
		{quantum2, 65, "33/1 1/17 sw1p1s2", []int{0, 0, 0}},
		{quantum2, 129, "1/2/1 2/2/2 3/2", []int{3, 8, 11}},
		{quantum2, 129, "1/2/1 1/3/2/2 IB1/4/1", []int{5, 12, 13}},
		{quantum, 41, "1/2 1/17 IB1/40", []int{2, 17, 40}},
		{quantum, 41, "2/1 3/2 7", []int{0, 0, 7}},
		{quantum, 81, "1/2 5/1 21", []int{2, 9, 41}},
		{quantum, 81, "1/2 1/5/2 1/21", []int{3, 10, 41}},
		{0, 148, "sw1p1 SW1P2 sw72p2", []int{1, 2, 144}},
		{0, 36, "1/3 1/4 1/1", []int{3, 4, 1}},
	} {
		t.Run(fmt.Sprint(test.ports, " ports: ", test.markings), func(t *testing.T) {
			s := newLeaf(t, test.model, test.ports)
			for i, number := range test.numbers {
				if number != 0 {
					s.addAdapter(dgx(1+i)+" mlx5_0", s.port(leafName, number))
				}
			}
			s.addAdapter("login1 mlx5_0", s.port(leafName, 30))
			verdict := s.judge(sheetOf(t, ufmHeader, []string{"1"}, strings.Fields(test.markings)...)).Cabling
			lacked := 0
			for _, found := range verdict.Problems {
				if strings.HasSuffix(found.Message, "has no such port") {
					lacked++
				} else if !strings.Contains(found.Message, "login1") {
					t.Errorf("unexpected: %s", found.Message)
				}
			}
			if want := len(test.numbers) - len(slices.DeleteFunc(test.numbers, func(n int) bool { return n == 0 })); lacked != want {
				t.Errorf("%d ports are said not to exist, want %d: %v", lacked, want, verdict.Problems)
			}
		})
	}
}

// However a sheet spells its ports, it finds just the cables that are not where it says.
func TestNoSpellingHidesAMovedCable(outer *testing.T) {
	spellings := []func(cage, port int) string{
		func(cage, port int) string { return fmt.Sprint(2*cage + port - 2) },
		func(cage, port int) string { return fmt.Sprintf("%d/%d", cage, port) },
		func(cage, port int) string { return fmt.Sprintf("1/%d/%d", cage, port) },
		func(cage, port int) string { return fmt.Sprintf("IB1/%d/%d", cage, port) },
		func(cage, port int) string { return fmt.Sprintf("sw%dp%d", cage, port) },
		func(cage, port int) string { return fmt.Sprintf("%d/%d (IB port %d)", cage, port, 2*cage+port-2) },
	}
	property.Check(outer, func(t *rapid.T) {
		spell := rapid.SampledFrom(spellings).Draw(t, "spelling")
		numbers := rapid.SampledFrom([][]string{{"1", "2"}, {"1/1", "2/1"}, {"mlx5_0", "mlx5_1:1"}}).Draw(t, "numbers")
		planned := rapid.SliceOfNDistinct(rapid.IntRange(1, 8), 6, 6, rapid.ID).Draw(t, "planned")
		var ports []string
		moved := 0
		for i, number := range planned {
			ports = append(ports, spell((number+1)/2, 2-number%2))
			if number != i+1 {
				moved++
			}
		}
		sheet := sheetOf(outer, rapid.SampledFrom([]string{ufmHeader, plainHeader}).Draw(t, "header"), numbers, ports...)
		verdict := newLeaf(outer, quantum2, 65, "mlx5_0", "mlx5_1").judge(sheet).Cabling
		if len(verdict.Problems) != moved || !strings.Contains(verdict.Notes[0], fmt.Sprintf("which %d are", 6-moved)) {
			t.Fatalf("%v has %d moved cables, but the verdict is %+v", ports, moved, verdict)
		}
	})
}
