package cable

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// paces are the seconds between readings, from a flood of scrapes to none.
var paces = []int{1, 7, 15, 30, 49, 50, 60, 74, 76}

// watchedEnd is one end of an NDR link, as a host or a sweep reads it.
type watchedEnd struct {
	log            ErrorLog
	tally          ErrorTally
	watch          ErrorWatch
	second         int
	symbols, downs uint64
}

// findings are what a link was told over some time.
type findings struct {
	last problem.Finding
	// warned, ticketed and paged are true if it ever had a warning, one that opens an incident, or worse.
	warned, ticketed, paged bool
}

func (e *watchedEnd) read() problem.Finding {
	const full = 65535
	reading := ReadingOfCounters(link.NewRate(4, link.NDR), []host.Counter{
		{Name: "symbol_error", Value: min(e.symbols, full), Saturated: e.symbols >= full},
		{Name: "link_downed", Value: e.downs},
	})
	e.log.Observe(&e.tally, reading, e.watch, time.Unix(1e9+int64(e.second), 0))
	return e.log.Finding("the port", "port")
}

// run reads the end at a pace. errorsAt gives the errors of each second.
func (e *watchedEnd) run(minutes, pace int, errorsAt func(second int) uint64) (told findings) {
	e.read()
	for second := range minutes * 60 {
		e.symbols += errorsAt(second)
		e.second++
		if (second+1)%pace == 0 {
			told.last = e.read()
			warning := told.last.Severity == problem.Warning
			told.warned = told.warned || warning
			told.ticketed = told.ticketed || warning && !told.last.Passing
			told.paged = told.paged || told.last.Severity == problem.Critical
		}
	}
	return told
}

func steadily(perSecond uint64) func(int) uint64 { return func(int) uint64 { return perSecond } }

// bursts gives count bursts of 1,000 errors a second.
func bursts(first, apart, count, length int) func(int) uint64 {
	return func(second int) uint64 {
		second -= first
		if second >= 0 && second/apart < count && second%apart < length {
			return 1000
		}
		return 0
	}
}

func TestACounterThatIsSeenToFillIsCriticalUntilItIsReset(t *testing.T) {
	for _, pace := range paces {
		for _, perSecond := range []uint64{400, 4000, 40_000, 70_000} {
			for _, booting := range []bool{false, true} {
				e := watchedEnd{watch: ErrorWatch{Paused: booting}}
				name := fmt.Sprintf("%d a second, read every %d s, booting %t", perSecond, pace, booting)
				if told := e.run(4, pace, steadily(perSecond)); told.last.Severity != problem.Critical {
					t.Errorf("%s: %+v", name, told.last)
				}
				e.watch.Paused = false
				e.tally = ErrorTally{}
				e.downs++
				if told := e.run(40, pace, steadily(0)); told.warned || told.last.Severity != problem.Critical {
					t.Errorf("%s, after a restart and a loss: %+v", name, told)
				}
				e.symbols = 0
				if finding := e.read(); finding.Message != "" {
					t.Errorf("%s, after a reset: %+v", name, finding)
				}
			}
		}
	}
}

func TestACounterThatIsFullForAnotherReasonGivesNoVerdict(t *testing.T) {
	for name, fill := range map[string]func(*watchedEnd){
		"found full": func(e *watchedEnd) { e.symbols = 65535 },
		"filled as the link retrained": func(e *watchedEnd) {
			e.read()
			e.symbols = 65535
			e.downs++
		},
		"topped up by an error an hour": func(e *watchedEnd) {
			e.symbols = 65525
			for range 10 {
				e.run(60, 60, steadily(0))
				e.symbols++
			}
		},
	} {
		var e watchedEnd
		fill(&e)
		if told := e.run(30, 15, steadily(0)); told.warned || told.paged {
			t.Errorf("%s: %+v", name, told)
		}
	}
}

func TestAFewBurstsWarnAndNeverPage(t *testing.T) {
	for _, pace := range paces {
		for _, apart := range []int{240, 300, 330, 420} {
			for first := 0; first < 150; first += 7 {
				var e watchedEnd
				told := e.run(45, pace, bursts(first, apart, 3, 2))
				if told.paged || !told.ticketed || told.last.Message != "" {
					t.Errorf("%d s apart from %d s on, read every %d s: %+v", apart, first, pace, told)
				}
			}
		}
	}
}

func TestBurstsAmongStrayErrorsNeverPage(t *testing.T) {
	for _, pace := range paces {
		var e watchedEnd
		burst := bursts(100, 300, 12, 1)
		told := e.run(60, pace, func(second int) uint64 { return burst(second) + bursts(0, 20, 200, 1)(second)/1000 })
		if told.paged || !told.ticketed || strings.Contains(told.last.Message, "critical") {
			t.Errorf("read every %d s: %+v", pace, told)
		}
	}
}

func TestOnePassingBurstIsShownAndOpensNoIncident(t *testing.T) {
	for _, pace := range paces {
		for _, length := range []int{1, 10, 60} {
			var e watchedEnd
			if told := e.run(40, pace, bursts(100, 3600, 1, length)); !told.warned || told.ticketed || told.paged {
				t.Errorf("%d s long, read every %d s: %+v", length, pace, told)
			}
		}
	}
}

func TestErrorsThatComeAtRandomAboveTheLimitStayCritical(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pace := range paces {
		var e watchedEnd
		twiceTheLimit := func(int) uint64 { return 4 * (random.Uint64N(5) / 4) }
		e.run(14, pace, twiceTheLimit)
		if told := e.run(60, pace, twiceTheLimit); told.warned || !told.paged {
			t.Errorf("read every %d s: %+v", pace, told)
		}
	}
}
