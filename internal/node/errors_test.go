package node_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const errorsOn0 = "link_errors mlx5_0"

func countingScene(t *testing.T, speed link.Speed) *scene {
	s := newScene(t, card(0, "cx7", 4, speed))
	s.port(0).Counters = []host.Counter{{Name: "symbol_error"}, {Name: "port_rcv_errors"}, {Name: "link_error_recovery"}, {Name: "link_downed"}, {Name: "port_xmit_packets"}}
	s.port(0).HardwareCounters = []host.Counter{{Name: "local_ack_timeout_err"}}
	return s
}

func (s *scene) counter(name string) *host.Counter {
	for _, counters := range [][]host.Counter{s.port(0).Counters, s.port(0).HardwareCounters, s.port(0).Netdev.Statistics} {
		for i := range counters {
			if counters[i].Name == name {
				return &counters[i]
			}
		}
	}
	s.t.Fatal("no counter " + name)
	return nil
}

func (s *scene) count(name string, more uint64) {
	counter, limit := s.counter(name), host.CounterLimit(name)
	if name == "port_xmit_packets" {
		limit = math.MaxUint64
	}
	counter.Value = min(counter.Value+more, limit)
	counter.Saturated = counter.Value == limit
}

func (s *scene) reset(name string) { *s.counter(name) = host.Counter{Name: name} }

// step judges the host so much later, and gives the severity of its link_errors.
func (s *scene) step(d time.Duration) problem.Severity {
	s.Now = s.Now.Add(d)
	s.verdict, s.changed = s.history.Assess(&s.Evidence)
	for _, found := range s.verdict.Problems {
		if found.Kind == problem.LinkErrors {
			return found.Severity
		}
	}
	return ""
}

// corrupts runs the link at a bit error rate, and gives the last severity.
func (s *scene) corrupts(name string, ratio float64, d, every time.Duration) (last problem.Severity) {
	due := 0.0
	for s.step(0); d > 0; d -= every {
		due += ratio * s.port(0).Rate.Gbps * 1e9 * every.Seconds()
		s.count(name, uint64(due))
		due -= math.Floor(due)
		last = s.step(every)
	}
	return last
}

func TestTheLimitsOfEachSpeedHoweverOftenTheyAreRead(t *testing.T) {
	for _, c := range []struct {
		speed             link.Speed
		layer             link.Layer
		warning, critical float64
	}{
		{link.XDR, link.InfiniBand, 1e-14, 1e-12}, {link.NDR, link.InfiniBand, 1e-14, 1e-12}, {link.EDR, link.InfiniBand, 1e-13, 1e-12},
		{link.QDR, link.InfiniBand, 1e-12, 1e-10}, {link.EDR, link.Ethernet, 1e-12, 1e-10},
	} {
		for ratio, want := range map[float64]problem.Severity{0.6 * c.warning: "", 1.6 * c.warning: problem.Warning, 0.9 * c.critical: problem.Warning, 1.1 * c.critical: problem.Critical} {
			for _, every := range []time.Duration{time.Second, 15 * time.Second, cable.DefaultErrorWindow / cable.ErrorReadings} {
				s, name := countingScene(t, c.speed), "symbol_error"
				if s.port(0).Layer = c.layer; c.layer == link.Ethernet {
					name = host.SymbolStatistics[0]
					s.port(0).Netdev.Statistics = []host.Counter{{Name: name}}
				}
				if got := s.corrupts(name, ratio, 20*time.Minute, every); got != want {
					t.Errorf("%s %s at %.1e, read every %s, is %q, want %q", c.layer, c.speed, ratio, every, got, want)
				}
			}
		}
	}
}

func TestACorruptingCableIsOneProblemUntilItIsRepaired(t *testing.T) {
	s := countingScene(t, link.NDR)
	const bad, tick = 2.5e-11, 10 * time.Second // 36,000 an hour.
	if got := s.corrupts("symbol_error", bad, 9*time.Minute, tick); got != problem.Warning {
		t.Fatalf("before the third third it is %q", got)
	}
	s.corrupts("symbol_error", bad, 4*time.Minute, tick)
	s.level(problem.LevelCritical)
	s.says("a bit error rate of 2.5e-11")
	since := s.verdict.Problems[0].Since
	s.command().want(errorsOn0)
	s.restart()
	s.reset("symbol_error")
	for range 60 {
		if s.corrupts("symbol_error", bad, tick, tick) != problem.Critical || s.verdict.Problems[0].Since != since {
			t.Fatalf("after a restart and a reset it is %+v", s.verdict.Problems)
		}
	}
	s.unplug(0)
	s.want("link_down mlx5_0", errorsOn0)
	s.train(0, link.NDR)
	s.count("symbol_error", 900)
	if got := s.corrupts("symbol_error", 0, 8*time.Minute, tick); got != "" {
		t.Fatalf("eight minutes after the repair it is %q", got)
	}
	s.keeps(time.Hour)
	if s.history.Ports[0].Errors.Spans != nil || s.changed {
		t.Errorf("a clean link keeps %+v", s.history.Ports[0].Errors)
	}
}

func TestWhatIsNoProblem(t *testing.T) {
	s := countingScene(t, link.NDR)
	s.count("symbol_error", 50_000)
	s.keeps(time.Minute)
	s.reset("symbol_error")
	s.keeps(time.Minute)
	s.count("symbol_error", 1)
	s.keeps(20 * time.Minute)
	s.count("link_downed", 1) // It went down and came up between two readings.
	s.count("symbol_error", 5000)
	s.keeps(30 * time.Second)
	s.count("symbol_error", 5000)
	s.keeps(20 * time.Minute)
	s.restart()
	s.count("symbol_error", 5000)
	s.keeps(time.Minute)
}

func TestBurstsAndOtherErrorsOnlyWarn(t *testing.T) {
	for name, more := range map[string]uint64{"symbol_error": 30_000, "port_rcv_errors": 30_000, "link_error_recovery": 3} {
		s := countingScene(t, link.NDR)
		s.want()
		s.count(name, more)
		for range 80 {
			s.want(errorsOn0)
			s.level(problem.LevelWarning)
		}
		s.corrupts(name, 0, 3*time.Minute, 10*time.Second)
		s.want()
	}
	if s := countingScene(t, link.NDR); s.corrupts("port_rcv_errors", 1e-11, time.Hour, time.Minute) != problem.Warning {
		t.Errorf("receive errors alone give %+v", s.verdict.Problems)
	}
}

func TestAProblemOutlastsItsStuckCounter(t *testing.T) {
	stuck := func() *scene {
		s := countingScene(t, link.NDR)
		if s.corrupts("symbol_error", 1e-10, 2*time.Hour, time.Minute) != problem.Critical || !s.counter("symbol_error").Saturated {
			t.Fatalf("it is %+v", s.verdict.Problems)
		}
		s.restart()
		s.Now = s.Now.Add(24 * time.Hour)
		s.keeps(time.Hour, errorsOn0)
		s.says("stuck at its maximum", "forget --losses mlx5_0:1")
		return s
	}
	s := stuck()
	s.reset("symbol_error")
	s.keeps(time.Minute)

	s = stuck()
	s.history.ForgetLosses(state.Everything())
	s.command().want()
	s.keeps(time.Hour)
	s.level(problem.LevelOK)
	for _, check := range s.verdict.Passed {
		if check.Kind == problem.LinkErrors {
			t.Error("a stuck counter passes")
		}
	}
	if got := s.verdict.Ports[0].StuckErrorCounters(); len(got) != 1 {
		t.Errorf("stuck are %v", got)
	}
}

func TestARuleSetsTheLimits(t *testing.T) {
	for limits, want := range map[cable.BitErrorLimits]problem.Severity{{Warning: 1e-11}: "", {Critical: 1e-11}: problem.Warning, {Warning: 1e-15, Critical: 1e-14}: problem.Critical} {
		s := countingScene(t, link.NDR)
		if s.Rules = []config.Rule{{BitErrors: limits}}; s.corrupts("symbol_error", 5e-12, time.Hour, time.Minute) != want {
			t.Errorf("%+v gives %+v", limits, s.verdict.Problems)
		}
	}
}

func TestFrequentResetsHideNoErrors(t *testing.T) {
	s := countingScene(t, link.NDR)
	var got problem.Severity
	for minute := range uint64(20) {
		s.reset("symbol_error")
		s.count("symbol_error", 600-minute) // Each reading is below the last.
		got = s.step(time.Minute)
	}
	if got != problem.Critical {
		t.Errorf("it is %q", got)
	}
}

func TestAFailedReadOfTheInterfaceIsNoRise(t *testing.T) {
	s := countingScene(t, link.NDR)
	s.port(0).Layer = link.Ethernet
	old := []host.Counter{{Name: host.SymbolStatistics[0], Value: 1e9}}
	for _, statistics := range [][]host.Counter{old, old, nil, old, old} {
		s.port(0).Netdev.Statistics = statistics
		if got := s.step(time.Minute); got != "" {
			t.Fatalf("it is %q", got)
		}
	}
}

func TestRetransmits(t *testing.T) {
	s := countingScene(t, link.NDR)
	send := func(d time.Duration, packets, retries uint64) {
		for range d / time.Minute {
			s.count("port_xmit_packets", packets)
			s.count("local_ack_timeout_err", retries)
			s.step(time.Minute)
		}
	}
	send(time.Hour, 1e8, 9000)
	s.want()
	send(time.Hour, 1000, 14) // An idle port that probes a dead peer.
	s.want()
	send(6*time.Minute, 1e8, 1e6)
	s.want()
	send(10*time.Minute, 1e8, 12_000)
	s.want("link_retransmits mlx5_0")
	if !s.verdict.Problems[0].Passing {
		t.Error("a quarter of an hour of retries is more than a passing burst")
	}
	send(10*time.Minute, 1e8, 12_000)
	if s.verdict.Problems[0].Passing {
		t.Error("retries that go on are still passing")
	}
	s.says("anywhere on the path")
	s.restart()
	s.command().want("link_retransmits mlx5_0")
	send(8*time.Minute, 1e8, 0)
	s.want()
}

// Each port has 20 stray errors in the week, and is read at its own pace.
func TestAWeekOfAHealthyFleet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for port := range 12 {
		speed := []link.Speed{link.QDR, link.EDR, link.HDR, link.NDR, link.XDR, link.NDR}[port%6]
		every := []time.Duration{15 * time.Second, 30 * time.Second, time.Minute, 75 * time.Second}[port%4]
		s, booted := countingScene(t, speed), time.Time{}
		s.count("symbol_error", random.Uint64N(70_000))
		chance := func(perWeek float64) bool { return random.Float64() < perWeek*every.Hours()/168 }
		for end := s.Now.Add(168 * time.Hour); s.Now.Before(end); {
			switch {
			case chance(3): // A reboot. The link trains with a burst.
				s.restart()
				s.reset("symbol_error")
				s.count("symbol_error", random.Uint64N(5000))
				s.Now = s.Now.Add(time.Duration(random.IntN(30)) * time.Minute)
				booted = s.Now
			case chance(4): // The switch bounces the port.
				s.count("link_downed", 1)
				s.count("symbol_error", random.Uint64N(5000))
				s.count("link_error_recovery", random.Uint64N(5))
			case chance(7):
				s.reset("symbol_error")
				s.reset("port_rcv_errors")
				s.reset("local_ack_timeout_err")
			case chance(6):
				s.restart()
			case chance(2): // The clock is set.
				s.Now = s.Now.Add(time.Duration(random.IntN(600)-300) * time.Second)
			case chance(20):
				s.count("symbol_error", 1)
				s.count("port_rcv_errors", 1)
			case chance(5): // A job loses a peer.
				s.count("local_ack_timeout_err", 50_000)
			}
			s.count("port_xmit_packets", random.Uint64N(1e9)*uint64(port%2))
			s.Booting = s.Now.Sub(booted) < 5*time.Minute
			if s.step(every); len(s.verdict.Problems) > 0 {
				t.Fatalf("port %d: %+v", port, s.verdict.Problems)
			}
		}
	}
}

func TestAStuckMinorCounterHidesNoPage(t *testing.T) {
	s := countingScene(t, link.NDR)
	s.count("link_error_recovery", 250)
	s.want()
	s.count("link_error_recovery", 4)
	s.want(errorsOn0)
	s.count("link_error_recovery", 1)
	if got := s.corrupts("symbol_error", 2.5e-11, time.Hour, time.Minute); got != problem.Critical {
		t.Errorf("it is %q", got)
	}
}

func TestACounterThatFillsDuringABootIsCriticalUntilItIsForgotten(t *testing.T) {
	s := countingScene(t, link.NDR)
	s.Booting = true
	s.want()
	s.count("symbol_error", 70_000)
	s.want(errorsOn0)
	if !s.changed {
		t.Error("it is not stored")
	}
	s.restart()
	s.Now = s.Now.Add(24 * time.Hour)
	s.Booting = false
	s.keeps(time.Hour, errorsOn0)
	s.level(problem.LevelCritical)
	s.says("at least 65535 symbol errors while its link stayed up", "perfquery -R", "forget --losses mlx5_0:1")
	s.history.ForgetLosses(state.Everything())
	s.keeps(time.Hour)
	if s.verdict.Ports[0].CountsErrors {
		t.Error("a full counter counts errors")
	}
}

func TestAWideCounterStandsInForOneThatWasFoundFull(t *testing.T) {
	for start, want := range map[uint64]problem.Severity{70_000: problem.Critical, 0: ""} {
		s := countingScene(t, link.NDR)
		s.count("symbol_error", 70_000)
		wide := &s.port(0).Netdev.WideSymbolErrors
		*wide = host.Read(start)
		var got problem.Severity
		for range 15 {
			wide.Value += start // A driver may leave it at zero.
			got = s.step(time.Minute)
		}
		if got != want || s.verdict.Ports[0].CountsErrors != (start > 0) {
			t.Errorf("from %d it is %q, and CountsErrors is %t", start, got, s.verdict.Ports[0].CountsErrors)
		}
		s.corrupts("symbol_error", 0, 8*time.Minute, time.Minute)
		s.want()
	}
}

// openedSeverities lists the incidents that open while the link is read for so long.
func (s *scene) openedSeverities(d time.Duration) (opened []problem.Severity) {
	const tick = 10 * time.Second
	for range d / tick {
		s.step(tick)
		for _, turned := range s.verdict.Turned {
			if turned.Open() {
				opened = append(opened, turned.Severity)
			}
		}
	}
	return opened
}

func TestWhichErrorsOpenAnIncident(t *testing.T) {
	for name, c := range map[string]struct {
		bursts  []uint64
		booting bool
		want    []problem.Severity
	}{
		"one burst":            {bursts: []uint64{5000}},
		"three bursts":         {bursts: []uint64{5000, 5000, 5000}, want: []problem.Severity{problem.Warning}},
		"a fill during a boot": {bursts: []uint64{70_000}, booting: true, want: []problem.Severity{problem.Critical}},
	} {
		s := countingScene(t, link.NDR)
		s.Confirm = incident.DefaultConfirm
		s.Booting = c.booting
		opened := s.openedSeverities(time.Minute)
		for _, errors := range c.bursts {
			s.count("symbol_error", errors)
			opened = append(opened, s.openedSeverities(5*time.Minute)...)
		}
		opened = append(opened, s.openedSeverities(time.Hour)...)
		if !slices.Equal(opened, c.want) {
			t.Errorf("%s opens %v, want %v", name, opened, c.want)
		}
	}
}
