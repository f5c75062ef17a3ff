package sweep

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

// The edits of a link that has trained at HDR though both ends have NDR enabled, and of one that is at NDR.
var (
	atHDR = edits{62: 0x4f, 63: 0x0f}
	atNDR = edits{62: 0x8f, 63: 0x0f}
)

const (
	uplinkDown = "critical link_down: The link from leaf-1 port 4 to spine-1 port 2 is down"
	uplinkSlow = "critical link_degraded: leaf-1 port 4 runs at 200 Gb/s, expected 400 Gb/s (neighbor); " +
		"cabled to spine-1 port 2"
	uplinkFlaps = "critical link_flapping: The link from leaf-1 port 4 to spine-1 port 2 was lost three times " +
		"within an hour"
)

// exporting runs a test on an exporter that has swept five leaves for a while.
func exporting(t *testing.T, test func(*swept)) {
	t.Helper()
	sweeping(t, func(s *swept) {
		s.fakeFabric = fatTree(s.t, 5, 2)
		s.sweeper.Access = s.access()
		s.sweeper.Host = s.fakeFabric
		s.exporter = true
		s.pass(20)
		test(s)
	})
}

// pass sweeps once a minute, and returns the last verdict.
func (s *swept) pass(minutes int) (verdict *judged) {
	for range minutes {
		time.Sleep(time.Minute)
		if err := s.sweeper.Once(s.t.Context()); err != nil {
			s.t.Fatal(err)
		}
		verdict = s.judge()
		for _, turned := range verdict.Turned {
			s.turns = append(s.turns, describe(turned))
		}
	}
	return verdict
}

func describe(i incident.Incident) string {
	if !i.Open() {
		return fmt.Sprint("closed ", i.Kind)
	}
	if i.Switch != "" {
		return fmt.Sprintf("%s %s at %s: %s", i.Severity, i.Kind, i.Switch, i.Page.Summary)
	}
	return fmt.Sprintf("%s %s: %s", i.Severity, i.Kind, i.Page.Summary)
}

// after lets the minutes pass, and compares the incidents that have opened or closed since the last call.
func (s *swept) after(minutes int, want ...string) *judged {
	s.t.Helper()
	verdict := s.pass(minutes)
	if diff := cmp.Diff(want, s.turns); diff != "" {
		s.t.Errorf("incidents (-want +got):\n%s", diff)
	}
	s.turns = nil
	return verdict
}

func (s *swept) uplink() *fakePort { return s.port("leaf-1", 4) }

func (s *swept) plugUplink() { connect(s.named("leaf-1"), 4, s.named("spine-1"), 2) }

// switchOff unplugs all cables of a node, and returns a function that plugs them in again.
func (s *swept) switchOff(name string) (switchOn func()) {
	ports := s.named(name).ports
	before := slices.Clone(ports)
	for i := range ports {
		if ports[i].far != nil {
			ports[i].unplug()
		}
	}
	return func() {
		for i, port := range before {
			if port.far != nil {
				connect(port.node, i, port.far.node, port.far.number)
			}
		}
	}
}

func TestACableIsOneIncidentThroughItsRepair(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().edit(atHDR)
		s.after(2)
		s.after(1, uplinkSlow)
		s.restart()
		for range cable.FlapLosses + 1 {
			s.uplink().unplug()
			if page := s.after(5).Incidents[0].Page; !strings.HasSuffix(page.Summary, "is down") {
				t.Errorf("the page does not follow the symptom: %+v", page)
			}
			s.plugUplink()
			s.after(1)
		}
		s.uplink().edit(atNDR)
		if mended := s.after(2).Incidents[0]; !mended.Open() || mended.Seen {
			t.Errorf("a cable that is just mended has %+v", mended)
		}
		s.after(1, "closed link_degraded")
		s.after(70)
	})
}

func TestACableThatBouncedAsItDiedIsNotFlappingAfterItsRepair(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().downed += cable.FlapLosses - 1
		s.after(1)
		s.uplink().unplug()
		s.after(10, uplinkDown)
		s.plugUplink()
		s.after(70, "closed link_down")

		s.uplink().downed += cable.FlapLosses
		s.after(1, uplinkFlaps)
	})
}

func TestACableThatKeepsFlappingIsOneIncident(t *testing.T) {
	exporting(t, func(s *swept) {
		for range 20 {
			s.uplink().downed++
			s.pass(10)
		}
		s.after(0, uplinkFlaps)
		s.memory.ForgetLosses(state.Everything())
		s.after(1, "closed link_flapping")
	})
}

func TestACableThatFlapsSlowlyIsOneIncident(t *testing.T) {
	for _, minutesApart := range []int{21, 25, 28} {
		exporting(t, func(s *swept) {
			for range 7 {
				s.uplink().downed++
				s.pass(minutesApart)
			}
			s.after(0, uplinkFlaps)
			s.after(30, "closed link_flapping")
		})
	}
}

const uplinkCorrupts = "critical link_errors: The link from leaf-1 port 4 to spine-1 port 2 corrupts data"

// corrupt gives the uplink a critical rate of errors for so many minutes.
func (s *swept) corrupt(minutes int) {
	for range minutes {
		s.uplink().symbolErrors += 600
		s.pass(1)
	}
}

func TestACorruptingCableThatIsPutBackIsOneIncident(t *testing.T) {
	for _, minutesOut := range []int{5, 20, 70} {
		exporting(t, func(s *swept) {
			s.corrupt(20)
			s.after(0, uplinkCorrupts)
			s.uplink().unplug()
			s.pass(minutesOut)
			s.plugUplink()
			s.corrupt(30)
			s.after(0)
			s.after(10, "closed link_errors")
		})
	}
}

func TestASweptCounterThatIsFoundFullClosesNoIncident(t *testing.T) {
	for _, end := range []func(*swept){
		func(s *swept) { s.uplink().symbolErrors = 0 },
		func(s *swept) { s.memory.ForgetLosses(state.Everything()) },
	} {
		exporting(t, func(s *swept) {
			s.corrupt(20)
			s.after(0, uplinkCorrupts)
			s.restart()
			time.Sleep(2 * time.Hour)
			s.uplink().symbolErrors = math.MaxUint16 - 4 // The fake adds the port's number.
			s.after(60)
			end(s)
			s.after(3, "closed link_errors")
		})
	}
}

func TestACommandsSweepsCloseNoIncident(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().unplug()
		s.after(3, uplinkDown)
		s.plugUplink()
		s.restart()
		before := s.memory.Fabric.Incidents.Summary()
		s.exporter = false
		s.after(30)
		if after := s.memory.Fabric.Incidents.Summary(); !reflect.DeepEqual(before, after) {
			t.Errorf("a command has turned %+v into %+v", before, after)
		}
		s.restart()
		s.exporter = true
		s.after(2)
		s.after(1, "closed link_down")
	})
}

func TestWhatASweepCannotSeeIsNeitherBadNorSound(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().edit(atHDR)
		s.after(1)
		s.openErr = mad.ErrNoAccess
		s.after(30)
		s.openErr = nil
		s.after(2)
		s.after(1, uplinkSlow)

		s.uplink().edit(atNDR)
		s.after(1)
		s.openErr = mad.ErrNoAccess
		s.after(30)
		s.openErr = nil
		s.after(2)
		s.after(1, "closed link_degraded")
	})
	exporting(t, func(s *swept) {
		s.port("leaf-2", 1).edit(atNDR)
		s.after(1)
		s.port("leaf-2", 1).edit(atHDR)
		s.after(3, "critical link_degraded at leaf-2: leaf-2 port 1 runs at 200 Gb/s, expected 400 Gb/s (neighbor); "+
			"cabled to host-2-1 port 1")
		s.named("leaf-2").silent = true
		s.after(30, "warning neighbor_silent: leaf-2 behind spine-0 port 3 does not answer management queries")
		s.named("leaf-2").silent = false
		s.after(3, "closed neighbor_silent")

		s.port("leaf-2", 1).unplug()
		s.port("leaf-3", 1).unplug()
		verdict := s.after(30, "warning link_down at leaf-3: The link from leaf-3 port 1 to host-3-1 port 1 is down")
		if got, want := verdict.Incidents[0].Host, (link.EndID{GUID: s.named("host-3-1").guid, Port: 1}); got != want {
			t.Errorf("the cable leads to %s, want %s", got, want)
		}
	})
}

func TestADeadSwitchIsNamedByItsCables(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().unplug()
		s.after(10, uplinkDown)
		switchOn := s.switchOff("spine-1")
		var want []string
		for _, leaf := range []int{0, 2, 3, 4} {
			want = append(want, fmt.Sprintf(
				"critical link_down at spine-1: The link from leaf-%d port 4 to spine-1 port %d is down", leaf, leaf+1))
		}
		if stranded := s.after(3, want...).Stranded; len(stranded) > 0 {
			t.Errorf("a spine strands %v", stranded)
		}
		switchOn()
		s.after(3, slices.Repeat([]string{"closed link_down"}, 4)...)

		s.switchOff("leaf-2")
		verdict := s.after(3,
			"critical link_down at leaf-2: The link from leaf-2 port 3 to spine-0 port 3 is down",
			"critical link_down at leaf-2: The link from leaf-2 port 4 to spine-1 port 3 is down")
		leaf := s.named("leaf-2").guid
		stranded := []fabric.StrandedAdapter{
			{Switch: leaf, Adapter: s.named("host-2-1").guid}, {Switch: leaf, Adapter: s.named("host-2-2").guid},
		}
		if !slices.Equal(verdict.Stranded, stranded) {
			t.Errorf("the leaf strands %v, want %v", verdict.Stranded, stranded)
		}
		if advice := verdict.Incidents[0].Page.Description; !strings.HasPrefix(advice, "leaf-2 has no live link left.") {
			t.Error(advice)
		}
	})
}

func TestALiveSwitchIsNamedOnlyForWhatItLosesTogether(t *testing.T) {
	for name, test := range map[string]struct {
		lose         func(*fakePort)
		minutesApart int
		want         int
	}{
		"dead at once":        {(*fakePort).unplug, 0, 4},
		"flapping at once":    {func(p *fakePort) { p.downed += cable.FlapLosses }, 0, 4},
		"dead one by one":     {(*fakePort).unplug, 10, 0},
		"flapping one by one": {func(p *fakePort) { p.downed += cable.FlapLosses }, 10, 0},
	} {
		exporting(t, func(s *swept) {
			for port := 2; port <= 5; port++ {
				test.lose(s.port("spine-1", port))
				s.pass(test.minutesApart)
			}
			incidents := s.pass(3).Incidents
			named := slices.DeleteFunc(slices.Clone(incidents), func(i fabric.Incident) bool { return i.Switch == "" })
			if len(incidents) != 4 || len(named) != test.want || len(named) > 0 && named[0].Switch != "spine-1" {
				t.Errorf("%s: want 4 incidents of which %d name spine-1, got %q", name, test.want, s.turns)
			}
		})
	}
}

func TestALeafThatBouncesIsNamedByItsUplinks(t *testing.T) {
	exporting(t, func(s *swept) {
		for range cable.FlapLosses {
			switchOn := s.switchOff("leaf-2")
			s.pass(1)
			switchOn()
			s.pass(11)
		}
		const flaps = "critical link_flapping at leaf-2: The link from leaf-2 port %d to spine-%d port 3 " +
			"was lost three times within an hour"
		s.after(0, fmt.Sprintf(flaps, 3, 0), fmt.Sprintf(flaps, 4, 1))
	})
}

func TestASubnetWithoutAMasterIsOneIncident(t *testing.T) {
	const master = 3
	exporting(t, func(s *swept) {
		s.local["mlx5_0"].manager = 0
		s.after(1)
		s.local["mlx5_0"].manager = master
		s.after(11)
		s.local["mlx5_0"].manager = 0
		verdict := s.after(3, "critical no_subnet_manager: Subnet 0x0000000000000100 has no master subnet manager")
		if !verdict.Incidents[0].IsSubnet() {
			t.Errorf("%+v is no subnet's", verdict.Incidents[0])
		}
		s.local["mlx5_0"].manager = master
		s.after(3, "closed no_subnet_manager")
	})
}

func TestAnIncidentOfASubnetThatIsNotSweptStaysOpen(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().unplug()
		s.local["mlx5_0"].manager = 0
		s.pass(3)
		s.turns = nil
		storage := s.add(host.Switch, "storage", 4)
		storage.manager = 3
		connect(s.local["mlx5_0"], 2, storage, 1)
		s.sweeper.From = []host.PortID{{Device: "mlx5_0", Number: 2}}
		if incidents := s.after(30).Incidents; len(incidents) != 2 || incidents[0].Seen || incidents[1].Seen {
			t.Errorf("want two incidents that are out of sight, got %+v", incidents)
		}
	})
}

func TestAHoldCoversACableAndItsLosses(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().downed += cable.FlapLosses - 1
		s.after(1)
		s.holds = incident.Holds{{What: "leaf-1:4", Parts: []incident.Part{
			{Cable: link.EndID{GUID: s.named("leaf-1").guid, Port: 4}},
		}}}
		verdict := s.judge()
		if !verdict.OnHold(verdict.Link(link.EndID{GUID: s.named("spine-1").guid, Port: 2})) {
			t.Error("the hold does not show before the next sweep")
		}
		s.uplink().unplug()
		s.port("leaf-3", 3).unplug()
		s.after(10, "critical link_down: The link from leaf-3 port 3 to spine-0 port 4 is down")
		s.plugUplink()
		s.after(1)
		s.uplink().downed += cable.FlapLosses
		s.holds = nil
		s.after(5)
		s.uplink().unplug()
		s.after(3, uplinkDown)
	})
}

func TestForgettingADeadCableClosesItsIncident(t *testing.T) {
	exporting(t, func(s *swept) {
		s.uplink().unplug()
		s.after(3, uplinkDown)
		s.forgetMissing()
		s.after(1, "closed link_down")
	})
}

func TestAProblemFromBeforeIncidentsOpensOneAtOnce(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.pass(1)
		s.uplink().unplug()
		began := s.pass(1).Links[4].Problems[0].Since
		if verdict := s.pass(30); len(verdict.Incidents) > 0 || s.memory.Fabric.Incidents.Age > 0 {
			t.Errorf("a command has followed incidents: %+v", s.memory.Fabric.Incidents)
		}
		s.restart()
		s.exporter = true
		verdict := s.after(1, uplinkDown)
		if since := verdict.Incidents[0].Since; !since.Equal(began) || verdict.IncidentsComplete {
			t.Errorf("it began at %s, want %s; complete: %v", since, began, verdict.IncidentsComplete)
		}
		if !s.after(3).IncidentsComplete {
			t.Error("the incidents are still incomplete")
		}
	})
}

func TestAHostAtHalfRateFromTheStartIsAWarningThatSaysWhy(t *testing.T) {
	exporting(t, func(s *swept) {
		s.port("leaf-2", 1).edit(atHDR)
		verdict := s.after(3, "warning link_degraded at leaf-2: leaf-2 port 1 runs at 200 Gb/s, "+
			"expected 400 Gb/s (neighbor); cabled to host-2-1 port 1")
		if advice := verdict.Incidents[0].Page.Description; !strings.Contains(advice, "HDR100 or NDR200") {
			t.Error(advice)
		}
	})
}

func TestEveryProblemOfALinkHasItsPage(t *testing.T) {
	const initState = 0x72
	dropAll := func(p *fakePort) {
		p.drops = func(mad.Attribute) bool { return true }
		p.far.drops = p.drops
	}
	for kind, test := range map[problem.Kind]struct {
		cause func(*fakePort)
		want  incident.Page
	}{
		problem.LinkCapped: {func(p *fakePort) { p.edit(edits{62: 0x4f, 63: 0x07}) }, incident.Page{
			Summary:     "The link from leaf-1 port 4 to spine-1 port 2 is held below what both ends support",
			Description: "One end has a width or a speed disabled. This is a setting, not the cable.",
		}},
		problem.NoSubnetManager: {func(p *fakePort) { p.edit(edits{32: initState}) }, incident.Page{
			Summary: "The link from leaf-1 port 4 to spine-1 port 2 is up, " +
				"but the subnet manager has not activated it",
			Description: "There is a master, and it leaves this link unused. Its log says why.",
		}},
		problem.LinkErrors: {func(p *fakePort) { p.symbolErrors += 100 }, incident.Page{
			Summary: "The link from leaf-1 port 4 to spine-1 port 2 corrupts data",
			Description: "It has more errors than a good link, or keeps retraining. " +
				"Run `ib_exporter hold 1h 0x0000000000000101:2` on each sweeper, " +
				"then clean, reseat or swap the cable before it gets worse.",
		}},
		problem.NeighborSilent: {dropAll, incident.Page{
			Summary:     "No management query crosses the link from spine-1 port 2 to leaf-1 port 4",
			Description: "Both ends answer by other routes, so the cable is losing packets. Replace it.",
		}},
	} {
		exporting(t, func(s *swept) {
			for range 25 {
				test.cause(s.uplink())
				s.pass(1)
			}
			incidents := s.judge().Incidents
			if len(incidents) != 1 || incidents[0].Kind != kind || incidents[0].Page != test.want {
				t.Errorf("%s: got %+v", kind, incidents)
			}
		})
	}
}
