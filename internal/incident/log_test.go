package incident

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const step = 5 * time.Second

var (
	adapter = Part{Adapter: "0000:01:00.0"}
	port    = Part{Adapter: "0000:01:00.0", Port: 1}
)

// story observes one log every five seconds, and notes what opens and closes.
type story struct {
	t   *testing.T
	log Log
	Observation
	began time.Time
	told  []string
}

func newStory(t *testing.T) *story {
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return &story{t: t, began: began, Observation: Observation{Now: began, Waits: Waits{DefaultConfirm, time.Minute}}}
}

func symptom(part Part, kind problem.Kind) Symptom {
	found := &problem.Problem{Kind: kind, Severity: kind.Severity(), Port: host.PortID{Device: "mlx5_0", Number: part.Port}}
	return Symptom{Part: part, Problem: found, Page: Page{Summary: string(kind)}}
}

// play shows the symptoms for so long, beginning now.
func (s *story) play(d time.Duration, symptoms ...Symptom) {
	for _, symptom := range symptoms {
		if symptom.Problem.Since.IsZero() {
			symptom.Problem.Since = s.Now
		}
	}
	s.Symptoms = symptoms
	for range d / step {
		for _, turned := range s.log.Observe(&s.Observation).Turned {
			event := map[bool]string{true: "opens", false: "closes"}[turned.Open()]
			s.told = append(s.told, fmt.Sprint(s.Now.Sub(s.began), " ", event, " ", turned.Kind))
		}
		s.Now = s.Now.Add(step)
	}
}

func (s *story) restart() {
	data, _ := json.Marshal(s.log)
	s.log = Log{}
	if err := json.Unmarshal(data, &s.log); err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) want(told ...string) {
	s.t.Helper()
	if !slices.Equal(s.told, told) {
		s.t.Errorf("got:\n%s\nwant:\n%s", strings.Join(s.told, "\n"), strings.Join(told, "\n"))
	}
}

func TestBadSpellsAddUpWithinTenMinutes(t *testing.T) {
	s := newStory(t)
	for range 6 {
		s.play(55*time.Second, symptom(port, problem.LinkDown))
		s.play(5 * time.Minute)
	}
	s.want()
	s = newStory(t)
	for range 3 {
		s.play(45*time.Second, symptom(port, problem.LinkDown))
		s.play(75 * time.Second)
		s.restart()
	}
	s.want("4m30s opens link_down")
}

func TestNewSymptomsTheRepairAndARebootAreOneIncident(t *testing.T) {
	s := newStory(t)
	s.play(3*time.Minute, symptom(port, problem.LinkDegraded))
	s.play(5*time.Minute, symptom(port, problem.LinkDown))
	s.play(5*time.Minute, symptom(adapter, problem.DeviceMissing))
	if open := s.log.Incidents[0]; open.Kind != problem.LinkDegraded || open.Page.Summary != "device_missing" {
		t.Errorf("the labels must stay and the text follow: %+v", open)
	}
	s.restart()
	s.Booting, s.Unknown = true, func(Check) bool { return true }
	s.play(5 * time.Minute)
	s.Booting, s.Unknown = false, nil
	s.play(time.Minute)
	s.Bounced = func(Part) bool { return true }
	s.play(step)
	s.Bounced = nil
	s.play(time.Hour)
	s.want("2m0s opens link_degraded", "21m5s closes link_degraded")
}

func TestARelapseMustBeSoundForTenMinutes(t *testing.T) {
	s := newStory(t)
	for range 4 {
		s.play(3*time.Minute, symptom(port, problem.LinkDown))
		s.play(4 * time.Minute)
	}
	s.play(2 * time.Hour)
	s.want("2m0s opens link_down", "5m0s closes link_down", "9m0s opens link_down", "34m0s closes link_down")
	if len(s.log.Incidents)+len(s.log.Suspects) > 0 {
		t.Errorf("the log still holds %+v", s.log)
	}
}

func TestAnAdapterSpeaksForItsPortsAndEachWarningForItself(t *testing.T) {
	s := newStory(t)
	optics, settings := symptom(port, problem.OpticsDegraded), symptom(port, problem.SettingsOutlier)
	s.play(3*time.Minute, optics, symptom(port, problem.LinkDown), symptom(adapter, problem.DeviceFailed))
	s.play(5*time.Minute, optics, settings)
	s.want("2m0s opens device_failed", "5m0s closes device_failed", "7m0s opens settings_outlier", "7m0s opens optics_degraded")
}

func TestAHoldOpensNothingAndEndsNothing(t *testing.T) {
	s := newStory(t)
	s.play(time.Minute, symptom(port, problem.LinkDown))
	s.OnHold = func(Part) bool { return true }
	s.play(10*time.Minute, symptom(port, problem.LinkDown), symptom(port, problem.LinkFlapping))
	s.OnHold = nil
	s.play(3*time.Minute, symptom(port, problem.LinkDown))
	s.OnHold = func(Part) bool { return true }
	s.play(10*time.Minute, symptom(port, problem.LinkDown))
	s.want("13m0s opens link_down")
}

func TestALinkThatGoesDownWithItsHostIsNoIncident(t *testing.T) {
	s := newStory(t)
	for range 3 {
		s.play(100*time.Second, symptom(port, problem.LinkDown))
		s.restart()
		s.Booting = true
		s.play(time.Minute)
	}
	s.want()
}

func TestTimeThatWasNotWatchedDoesNotCount(t *testing.T) {
	s := newStory(t)
	s.play(time.Hour)
	down := symptom(port, problem.LinkDown)
	s.play(30*time.Second, down)
	s.Now = s.Now.Add(5 * time.Minute)
	s.play(30*time.Second, down)
	down.Problem.Basis = problem.Held
	s.play(5*time.Minute, down)
	s.want()
}

func TestVerdictsThatRestOnTimeAndOlderProblemsDoNotWait(t *testing.T) {
	s := newStory(t)
	older := symptom(Part{Adapter: "0000:02:00.0", Port: 1}, problem.LinkDegraded)
	older.Problem.Since = s.Now.Add(-time.Hour)
	s.play(step, older, symptom(port, problem.LinkFlapping))
	s.want("0s opens link_degraded", "0s opens link_flapping")
}

func TestWithNoWaitAnIncidentIsItsProblem(t *testing.T) {
	s := newStory(t)
	s.Confirm = 0
	for range 2 {
		s.play(step, symptom(port, problem.LinkDown))
		s.play(step)
	}
	s.want("0s opens link_down", "5s closes link_down", "10s opens link_down", "15s closes link_down")
}
