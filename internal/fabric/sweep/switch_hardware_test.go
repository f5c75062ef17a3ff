package sweep

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// withHardware runs a test on an exporter whose leaves each have a healthy chassis. The test gets that of leaf-1.
func withHardware(t *testing.T, leaves int, test func(*phyFabric, registers.Chassis)) {
	withRegisters(t, leaves, func(f *phyFabric) {
		f.memory = fabric.Memory{Exporter: true, Confirm: incident.DefaultConfirm}
		f.sweeper.Interval = time.Minute
		for _, n := range f.nodes {
			if n.registers != nil {
				n.registers.Chassis = registers.HealthyChassis("SN-" + n.name)
			}
		}
		test(f, f.named("leaf-1").registers.Chassis)
	})
}

// sweeps passes some sweeps, and returns what the last one gives.
func (f *phyFabric) sweeps(count int) *monitor.Status {
	for range count {
		f.next()
	}
	var e monitor.Evidence
	f.sweeper.AddTo(&e)
	verdict, _ := f.memory.Assess(e.Fabric.Sweep, time.Now())
	return &monitor.Status{Host: &host.Host{}, Gathered: e.OfSources(), Fabric: &verdict}
}

func faultsIn(status *monitor.Status) string {
	var messages []string
	for _, p := range status.Fabric.SwitchProblems {
		message, _, _ := strings.Cut(p.Message, "; the switch is")
		messages = append(messages, strings.TrimPrefix(message, "switch leaf-1: "))
	}
	return strings.Join(messages, "\n")
}

func nodeIn(status *monitor.Status, name string) *graph.Node {
	nodes := status.Fabric.Subnets[0].Nodes
	return nodes[slices.IndexFunc(nodes, func(n *graph.Node) bool { return n.Name == name })]
}

func (f *phyFabric) hardwareIncidents() (open []incident.Incident) {
	for _, i := range f.memory.Incidents.Incidents {
		if i.Open() && i.Kind == "switch_degraded" {
			open = append(open, i)
		}
	}
	return open
}

func TestWhatIsAFaultOfASwitch(t *testing.T) {
	type chassis = registers.Chassis
	for name, c := range map[string]struct {
		change func(chassis)
		want   string
	}{
		"supplies that share unevenly": {func(chassis) {}, ""},
		"a pulled cord":                {func(c chassis) { c.PullCord(1) }, "power supply 1 gives no power (supply 0 is the only one left)"},
		"an empty bay":                 {func(c chassis) { clear(c[registers.Supplies][80:]) }, ""},
		"no supply says it has power":  {func(c chassis) { c.PullCord(0); c.PullCord(1) }, ""},
		"a supply's fan":               {func(c chassis) { c[registers.Supplies][87] = 0 }, "the fan of power supply 1 has failed (it still gives power)"},
		"no supply tells of its fan":   {func(c chassis) { c[registers.Supplies][7], c[registers.Supplies][87] = 0, 0 }, ""},
		"a supply's fan is unknown":    {func(c chassis) { c[registers.Supplies][87] = 3 }, ""},
		"water cooling":                {func(c chassis) { clear(c[registers.Supplies]); clear(c[registers.FansFitted]) }, ""},
		"a flag at full speed":         {func(c chassis) { c.SlowFan(3, 7000) }, ""},
		"slow without a flag":          {func(c chassis) { registers.Put[uint16](c, registers.FanSpeed(3), 6, 2000) }, ""},
		"just under its limit":         {func(c chassis) { c.SlowFan(3, 4499) }, "fan 3 is too slow (4499 rpm, and the fastest runs at 7400)"},
		"a dead drawer": {
			func(c chassis) { c.SlowFan(13, 0); c.SlowFan(14, 0) },
			"fans 13 and 14 are too slow (0 and 0 rpm, and the fastest runs at 7200)",
		},
		"a dead fan with no limit": {
			func(c chassis) { c.SlowFan(3, 0); delete(c, registers.FanLimits(3)) },
			"fan 3 is too slow (0 rpm, and the fastest runs at 7400)",
		},
		"a flag with no limit":   {func(c chassis) { c.SlowFan(3, 6000); delete(c, registers.FanLimits(3)) }, ""},
		"a flag with no speed":   {func(c chassis) { c.SlowFan(3, 0); delete(c, registers.FanSpeed(3)) }, ""},
		"a degree below":         {func(c chassis) { c.Heat(104) }, ""},
		"at its level":           {func(c chassis) { c.Heat(105) }, "its chip is too hot (105 °C, and it warns at 105 °C)"},
		"a peak in the past":     {func(c chassis) { registers.Put[int16](c, registers.Temperature, 0x0a, 110*8) }, ""},
		"no level":               {func(c chassis) { clear(c[registers.Temperature][0x0c:]) }, ""},
		"frost":                  {func(c chassis) { c.Heat(-3) }, ""},
		"a cord, and few others": {func(c chassis) { c.PullCord(0); delete(c, registers.Temperature); delete(c, registers.Nameplate) }, "power supply 0 gives no power (supply 1 is the only one left)"},
	} {
		withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
			c.change(leaf)
			if got := faultsIn(f.sweeps(1)); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestASwitchThatOffersNothingIsNoFaultAndKeepsItsPorts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fakeNode)
		gap    cable.Gap
	}{
		"refusals": {func(n *fakeNode) { n.registers.Chassis = nil }, cable.GapUnsupported},
		"zeros": {func(n *fakeNode) {
			for _, register := range n.registers.Chassis {
				clear(register)
			}
		}, cable.GapUnsupported},
		"silence": {func(n *fakeNode) { n.dropsRegister = func(id uint16) bool { return id >= 0x9000 } }, cable.GapSilent},
	} {
		withHardware(t, 2, func(f *phyFabric, _ registers.Chassis) {
			leaf := f.named("leaf-1")
			c.change(leaf)
			for range 100 {
				if read, _ := f.next(); read != 6 {
					t.Fatalf("%s: %d ports were read", name, read)
				}
			}
			status := f.sweeps(0)
			if node := nodeIn(status, "leaf-1"); node.HardwareGap != c.gap || !node.Hardware.Blank() || status.Fabric.Level != "ok" {
				t.Errorf("%s: level %s, gap %q, %+v", name, status.Fabric.Level, node.HardwareGap, node.Hardware)
			}
			if rest := f.sweeper.PHY.switches[leaf.guid].hardware.rest; rest != 30*time.Minute {
				t.Errorf("%s: it rests for %s", name, rest)
			}
		})
	}
}

func TestHardwareIsReadThoughThePortsRefuse(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		f.named("leaf-1").registers.Ports = nil
		f.sweeps(40)
		leaf.PullCord(1)
		if status := f.sweeps(1); faultsIn(status) == "" || nodeIn(status, "leaf-1").PHYGap != cable.GapUnsupported {
			t.Errorf("got %+v", nodeIn(status, "leaf-1"))
		}
	})
}

func TestASwitchsFaultsAreOneIncidentUntilAllAreSeenMended(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		expect := func(sweeps int, when, summary string) {
			t.Helper()
			f.sweeps(sweeps)
			var got []string
			for _, open := range f.hardwareIncidents() {
				got = append(got, open.Switch+"|"+open.Page.Summary)
			}
			if strings.Join(got, "\n") != summary {
				t.Errorf("%s: got %q, want %q", when, got, summary)
			}
		}
		const cord = "leaf-1|Switch leaf-1: power supply 1 gives no power"
		const both = cord + "; its chip is too hot"
		leaf.PullCord(1)
		expect(2, "at first", "")
		expect(1, "confirmed", cord)
		if page := f.hardwareIncidents()[0].Page; !strings.HasSuffix(page.Description, "The switch is MQM9790-NS2F, serial SN-leaf-1.") {
			t.Errorf("the page says %q", page.Description)
		}
		leaf.Heat(106)
		expect(1, "hot too", both)
		leaf.Heat(95)
		expect(10, "not yet cool", both)
		leaf.Heat(94)
		expect(1, "cool", cord)

		delete(leaf, registers.Supplies)
		expect(10, "without its register", cord)
		f.named("leaf-1").registers.Silent = true
		expect(10, "without any register", cord)
		f.named("leaf-1").silent = true
		expect(10, "while it is hung", cord)
		f.named("leaf-1").silent = false
		f.named("leaf-1").registers.Silent = false
		maps.Copy(leaf, registers.HealthyChassis("SN-leaf-1"))
		expect(40, "mended", "")
	})
}

func TestAFaultThatCannotBeReadAnyMoreIsADoubtUntilItsSwitchIsForgotten(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		forget := func(picks func(graph.End) bool) {
			f.memory.Forget(func(c *fabric.CableHistory) bool { return slices.ContainsFunc(c.Ends[:], picks) })
		}
		leaf.PullCord(1)
		f.sweeps(3)
		delete(leaf, registers.Supplies)
		f.sweeps(3)
		forget(func(end graph.End) bool { return end.Name == "leaf-1" && end.Port == 1 })
		guid := f.named("leaf-1").guid.String()
		verdict := f.sweeps(3).Fabric
		told := len(verdict.Doubts) == 1 && strings.Contains(verdict.Doubts[0], "`ib_exporter forget "+guid+"`")
		if !told || verdict.Level != "unknown" || len(f.hardwareIncidents()) != 1 {
			t.Errorf("while it is unread: %s, %q, %+v", verdict.Level, verdict.Doubts, f.hardwareIncidents())
		}
		forget(func(end graph.End) bool { return end.Name == "leaf-1" })
		if verdict := f.sweeps(1).Fabric; verdict.Level != "ok" || len(f.hardwareIncidents()) != 0 {
			t.Errorf("once it is forgotten: %s, %q, %+v", verdict.Level, verdict.Doubts, f.hardwareIncidents())
		}
	})
}

func TestAnIncidentOfHardwareEndsWithItsSource(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		leaf.PullCord(1)
		f.sweeps(3)
		before := len(f.hardwareIncidents())
		f.sweeper.PHY = nil
		f.sweeps(4)
		if after := len(f.hardwareIncidents()); before != 1 || after != 0 {
			t.Errorf("%d incidents, and then %d", before, after)
		}
	})
}

func TestTheChipsOfOneChassisShareItsSupplies(t *testing.T) {
	withHardware(t, 3, func(f *phyFabric, leaf registers.Chassis) {
		leaf.PullCord(1)
		f.named("leaf-2").registers.Chassis = leaf
		f.named("leaf-0").registers.Chassis.PullCord(1)
		if problems := f.sweeps(1).Fabric.SwitchProblems; len(problems) != 2 {
			t.Errorf("got %+v", problems)
		}
	})
}

func TestInALargeFabricEverySwitchHasItsTurnAndOneReadingOpensNothing(t *testing.T) {
	withHardware(t, 40, func(f *phyFabric, leaf registers.Chassis) {
		for fan := uint8(1); fan <= 14; fan++ { // The most queries that a switch can take.
			f.named("leaf-0").registers.Chassis.SlowFan(fan, 7000)
		}
		leaf.PullCord(1)
		if faultsIn(f.sweeps(1)) == "" {
			t.Fatal("the first sweep did not read leaf-1")
		}
		maps.Copy(leaf, registers.HealthyChassis("SN-leaf-1"))
		for range 7 {
			before := f.queries()
			f.next()
			if sent := f.queries() - before; sent > MinPHYBudget || len(f.hardwareIncidents()) > 0 {
				t.Errorf("a sweep sent %d queries, and left %+v", sent, f.hardwareIncidents())
			}
		}
		status := f.sweeps(0)
		for i := range 40 {
			if node := nodeIn(status, fmt.Sprint("leaf-", i)); node.Hardware.Blank() || node.Hardware.Nameplate.Serial != "SN-"+node.Name {
				t.Errorf("%s has %+v", node.Name, node.Hardware)
			}
		}
	})
}

func TestHardwareSurvivesJSON(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		leaf.PullCord(0)
		leaf.SlowFan(2, 4400)
		leaf.Heat(110)
		live := f.sweeps(1)
		data, err := json.Marshal(live.Gathered.Sweep)
		harness.Must(t, err)
		var saved graph.Sweep
		harness.Must(t, json.Unmarshal(data, &saved))
		replayed, _ := new(fabric.Memory).Assess(&saved, time.Now())
		if got := faultsIn(&monitor.Status{Fabric: &replayed}); got != faultsIn(live) || strings.Count(got, "; ") != 2 {
			t.Errorf("got %q, want %q", got, faultsIn(live))
		}
	})
}

func TestTheSeriesOfASwitchsHardware(t *testing.T) {
	withHardware(t, 2, func(f *phyFabric, leaf registers.Chassis) {
		f.named("leaf-0").registers.Chassis = nil
		leaf.PullCord(1)
		registers.Put[uint16](leaf, registers.FansFitted, 4, 1<<1|1<<14)
		leaf.SlowFan(14, 0)
		var samples collector.Samples
		samples.Scrape(f.sweeps(1), collector.Sources())
		families, err := samples.Gather()
		harness.Must(t, err)
		var got []string
		for _, family := range families {
			name, isHardware := strings.CutPrefix(family.GetName(), "ib_fabric_switch_")
			for _, series := range family.Metric {
				line := name
				for _, label := range series.Label {
					if label.GetName() != "guid" && label.GetValue() != "" {
						line += " " + label.GetName() + "=" + label.GetValue()
					}
				}
				if isHardware {
					got = append(got, fmt.Sprintf("%s %.0f", line, series.GetGauge().GetValue()))
				}
			}
		}
		slices.Sort(got)
		want := []string{
			"fan_flag_info fan=14 flag=too_slow 1",
			"fan_rpm fan=1 6100",
			"fan_rpm fan=14 0",
			"info name=leaf-1 part=MQM9790-NS2F product=Quantum-2 Unmanaged revision=A4 serial=SN-leaf-1 1",
			"missing_info name=leaf-0 reason=unsupported 1",
			"problem problem=switch_degraded severity=warning 1",
			fmt.Sprint("read_timestamp_seconds ", time.Now().Unix()),
			"supply_fan_ok supply=0 1",
			"supply_fan_ok supply=1 0",
			"supply_info part=MTEF-PSF-AC-I serial=PSU-SN0 supply=0 1",
			"supply_info part=MTEF-PSF-AC-I serial=PSU-SN1 supply=1 1",
			"supply_power_watts supply=0 236",
			"supply_powered supply=0 1",
			"supply_powered supply=1 0",
			"supply_present supply=0 1",
			"supply_present supply=1 1",
			"temperature_celsius 66",
			"temperature_limit_celsius 105",
			"temperature_peak_celsius 71",
			"uptime_seconds 259200",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
