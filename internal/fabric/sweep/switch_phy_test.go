package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// phyFabric has NVIDIA leaves, whose chips number their ports backwards, and a spine of another vendor.
type phyFabric struct {
	*fakeFabric
	sweeper *Sweeper
	memory  fabric.Memory
}

func withRegisters(t *testing.T, leaves int, test func(*phyFabric)) {
	synctest.Test(t, func(t *testing.T) {
		f := &phyFabric{fakeFabric: fatTree(t, leaves, 1)}
		for _, n := range f.nodes[1:] {
			if n.kind != host.Switch {
				continue
			}
			n.registers = &registers.Device{Ports: map[uint8]registers.Port{}, Numbers: map[uint8]uint8{}}
			for number := uint8(1); int(number) < len(n.ports); number++ {
				port := registers.Healthy()
				port.PutText(0x3c, fmt.Sprint(n.name, "/", number))
				n.registers.Ports[9-2*number], n.registers.Numbers[9-2*number] = port, number
			}
		}
		f.sweeper = &Sweeper{Access: f.access(), Host: f.fakeFabric, Counters: true, PHY: &SwitchPHY{Budget: MinPHYBudget, Interval: time.Minute}}
		test(f)
	})
}

func (f *phyFabric) registersOf(name string, number uint8) registers.Port {
	return f.named(name).registers.Ports[9-2*number]
}

func (f *phyFabric) queries() (sum int) {
	for _, n := range f.nodes {
		if n.registers != nil {
			sum += n.registers.Queries()
		}
	}
	return sum
}

// next sweeps a minute later. It returns how many ports have counts, and the problems.
func (f *phyFabric) next() (read int, problems string) {
	f.t.Helper()
	time.Sleep(time.Minute)
	var e monitor.Evidence
	if failure := f.sweeper.sweep(f.t.Context()); failure != "" {
		f.t.Fatal(failure)
	}
	f.sweeper.AddTo(&e)
	verdict, _ := f.memory.Assess(e.Fabric.Sweep, time.Now())
	for _, l := range verdict.Links {
		for _, port := range l.Ports {
			if port != nil && port.PHY != nil && len(port.PHY.Counts) > 0 {
				if read++; port.PHY.Module.Serial != fmt.Sprint(port.Node.Name, "/", port.Number) {
					f.t.Errorf("%s has the module of %s", port.End(), port.PHY.Module.Serial)
				}
			}
		}
		for _, problem := range l.Problems {
			problems += fmt.Sprintf("%s: %s. %s\n", problem.Kind, problem.Message, problem.Advice)
		}
	}
	return read, problems
}

func TestSwitchPortsAreFoundByEitherNumber(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		f.named("leaf-1").registers.Spoil = func(page registers.Page, reply []byte) []byte {
			if page.Register == 0x500a {
				return nil
			}
			return reply
		}
		if read, problems := f.next(); read != 6 || problems != "" {
			t.Errorf("%d ports were read, with %q", read, problems)
		}
	})
}

func TestTheBudgetIsKeptAndEveryPortHasItsTurn(t *testing.T) {
	withRegisters(t, 40, func(f *phyFabric) {
		read := 0
		for range 6 { // Four, if the hardware did not take up to a third.
			before := f.queries()
			if read, _ = f.next(); f.queries()-before > MinPHYBudget {
				t.Errorf("a sweep sent %d queries", f.queries()-before)
			}
		}
		if read != 120 {
			t.Errorf("%d ports of 120 were read", read)
		}
		// The port that was read last goes first once its link changes.
		registers.Put[uint8](f.registersOf("leaf-39", 2), registers.LastDown, 0x07, 23)
		registers.Put[uint8](f.registersOf("leaf-39", 2), registers.Module, 0x04, 0x40)
		f.named("leaf-39").ports[2].unplug()
		if _, problems := f.next(); !strings.Contains(problems, "; the cable is ACME AOC-400, serial leaf-39/2, 30 m; last down: cable unplugged.") {
			t.Errorf("got %q", problems)
		}
	})
}

func TestASwitchThatRefusesIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		refuse func(*registers.Device)
		gap    cable.Gap
		most   int
	}{
		"silence":  {func(d *registers.Device) { d.Silent = true }, cable.GapSilent, 30},
		"refusals": {func(d *registers.Device) { d.Ports = nil }, cable.GapUnsupported, 450},
	} {
		withRegisters(t, 2, func(f *phyFabric) {
			f.next()
			leaf := f.named("leaf-1")
			c.refuse(leaf.registers)
			before := leaf.registers.Queries()
			for range 240 {
				if read, problems := f.next(); read != 3 || problems != "" {
					t.Fatalf("%s: %d ports were read, with %q", name, read, problems)
				}
			}
			if sent, gap := leaf.registers.Queries()-before, f.sweeper.PHY.switches[leaf.guid].gap; sent > c.most || gap != c.gap {
				t.Errorf("%s: %d queries in four hours, and the gap %q", name, sent, gap)
			}
		})
	}
}

func TestOpticsOfASwitchPort(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x72, 6000)
		const want = "optics_degraded: high laser bias on lane 1 at leaf-1 port 3: 12.0 mA, at or past the module's alarm of 12.0 mA; the cable is"
		if _, problems := f.next(); !strings.HasPrefix(problems, want) {
			t.Errorf("got %q", problems)
		}
		// While the switch does not answer, the problem neither clears nor starts anew.
		since := f.memory.Problems[0].Since
		for _, f.named("leaf-1").registers.Silent = range []bool{true, false, false} {
			if _, problems := f.next(); !strings.HasPrefix(problems, "optics_degraded") || !f.memory.Problems[0].Since.Equal(since) {
				t.Errorf("got %q", problems)
			}
		}
		registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x72, 4000)
		if _, problems := f.next(); problems != "" {
			t.Errorf("got %q", problems)
		}
	})
}

func TestAPageAboutOpticsNamesItsLaneItsEndAndItsCable(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		f.memory.Exporter = true
		registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x72, 6000)
		f.next()
		page := f.memory.Incidents.Incidents[0].Page
		const summary = "Cable 0x0000000000000100:2 has a module at or near its limits; " +
			"high laser bias on lane 1 at leaf-1 port 3"
		namesCable := strings.Contains(page.Description, ". The cable is ") &&
			strings.Contains(page.Description, "serial leaf-1/3")
		if page.Summary != summary || !namesCable {
			t.Errorf("got %+v", page)
		}
	})
}

func TestPortsThatRefuseCostOnlyThemselves(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		leaf := f.named("leaf-1")
		leaf.ports = append(leaf.ports[:4:4], fakePort{node: leaf, number: 4}, fakePort{node: leaf, number: 5}, fakePort{node: leaf, number: 6})
		for i := 1; i <= 3; i++ {
			leaf.ports[i].far.far = &leaf.ports[i]
		}
		for range 100 {
			if read, _ := f.next(); read != 6 {
				t.Fatalf("%d ports were read", read)
			}
		}
		if refused := leaf.registers.Queries() - f.named("leaf-0").registers.Queries(); refused > 150 {
			t.Errorf("three ports that refuse took %d queries in 100 sweeps", refused)
		}
	})
}

func TestTheSeriesOfASwitchPort(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		registers.Put[uint16](f.registersOf("leaf-0", 3), registers.Module, 0x50, 100)
		f.named("leaf-1").registers.Silent = true
		f.next()
		var e monitor.Evidence
		f.sweeper.AddTo(&e)
		verdict, _ := f.memory.Assess(e.Fabric.Sweep, time.Now())
		var samples collector.Samples
		samples.Scrape(&monitor.Status{Host: &host.Host{}, Gathered: e.OfSources(), Fabric: &verdict}, collector.Sources())
		families, _ := samples.Gather()
		got := map[string]int{}
		for _, family := range families {
			if name := family.GetName(); strings.HasSuffix(name, "phy_cause_info") || strings.HasSuffix(name, "phy_missing_info") {
				got[name] = len(family.Metric)
			} else if strings.HasPrefix(name, "ib_fabric_phy_") || strings.HasPrefix(name, "ib_fabric_module_") {
				got["of ports"] += len(family.Metric)
			}
		}
		// docs/tasks/fabric.md states the 59.
		if want := map[string]int{"of ports": 3 * 59, "ib_fabric_phy_cause_info": 1, "ib_fabric_phy_missing_info": 1}; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestALostReplyDoesNotClearAnOpticsProblem(t *testing.T) {
	for _, lost := range []registers.Page{registers.Module, registers.ModuleInDBm} {
		withRegisters(t, 2, func(f *phyFabric) {
			registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x50, 100)
			f.next()
			f.named("leaf-1").registers.Spoil = func(page registers.Page, reply []byte) []byte {
				if page == lost {
					return nil
				}
				return reply
			}
			if _, problems := f.next(); !strings.Contains(problems, "was near its limits, and cannot be read now") {
				t.Errorf("without %+v: got %q", lost, problems)
			}
		})
	}
}

func TestASilentFarEndDoesNotKeepAnOpticsProblemOpen(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		f.named("spine-0").registers = &registers.Device{Silent: true}
		for number := uint8(1); number <= 3; number++ {
			registers.Put[uint16](f.registersOf("leaf-1", number), registers.Module, 0x72, 6000)
		}
		if _, problems := f.next(); strings.Count(problems, "optics_degraded") != 3 {
			t.Errorf("at first: got %q", problems)
		}
		for number := uint8(1); number <= 3; number++ {
			registers.Put[uint16](f.registersOf("leaf-1", number), registers.Module, 0x72, 4000)
		}
		if _, problems := f.next(); problems != "" {
			t.Errorf("after the repair: got %q", problems)
		}
	})
}

func TestMappingASwitchSurvivesALostQuery(t *testing.T) {
	withRegisters(t, 2, func(f *phyFabric) {
		sent := 0
		f.named("leaf-1").losesVendorQuery = func() bool {
			sent++
			return sent == 3
		}
		if read, _ := f.next(); read != 6 {
			t.Errorf("%d ports were read", read)
		}
	})
}

func TestACommandClearsOnlyWhatItLookedFor(t *testing.T) {
	withRegisters(t, 3, func(f *phyFabric) {
		for _, name := range []string{"leaf-0", "leaf-1", "leaf-2"} {
			f.named(name).registers.BoardID = "MT_1"
			f.named(name).registers.Firmware = [3]uint32{31, 2012, 1000}
		}
		f.named("leaf-2").registers.Firmware[2] = 7
		registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x72, 6000)
		f.sweeper.Firmware = &FirmwareReader{}
		f.next()
		afterCommand := func(command *Sweeper) (active []problem.Kind) {
			command.Access = f.access()
			command.Host = f.fakeFabric
			command.sweep(f.t.Context())
			var e monitor.Evidence
			command.AddTo(&e)
			f.memory.AssessOnce(e.Fabric.Sweep, time.Now())
			for _, record := range f.memory.Problems {
				if record.Active() {
					active = append(active, record.Kind)
				}
			}
			slices.Sort(active)
			return active
		}
		if got := afterCommand(&Sweeper{}); !slices.Equal(got, []problem.Kind{problem.FirmwareDrift, problem.OpticsDegraded}) {
			t.Errorf("a command with no source leaves %v", got)
		}
		registers.Put[uint16](f.registersOf("leaf-1", 3), registers.Module, 0x72, 4000)
		withPHY := &Sweeper{PHY: &SwitchPHY{Budget: MinPHYBudget, Interval: time.Minute}}
		if got := afterCommand(withPHY); !slices.Equal(got, []problem.Kind{problem.FirmwareDrift}) {
			t.Errorf("a command that sees the repair leaves %v", got)
		}
	})
}
