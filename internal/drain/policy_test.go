package drain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// story follows one node of a cluster with room for it.
type story struct {
	*member
	t      *testing.T
	policy Policy
}

func newStory(t *testing.T) *story {
	return &story{member: (&cluster{}).add("n1"), t: t, policy: Policy{Limit: Limit{Nodes: 1}}}
}

// after lets time pass, makes a check, and wants its outcome to begin with some words.
func (s *story) after(d time.Duration, want string) {
	s.t.Helper()
	s.wait(d)
	words, err := s.check(s.policy)
	if err != nil || !strings.HasPrefix(words, want) {
		s.t.Fatalf("got %q and %v, want %q", words, err, want)
	}
	isOut := strings.HasPrefix(want, "drained") || strings.HasPrefix(want, "still drained")
	isIn := strings.HasPrefix(want, "resumed") || strings.HasPrefix(want, "not drained")
	if isOut && s.claim() == nil || isIn && s.reason != "" {
		s.t.Fatalf("after %q the reason is %q", words, s.reason)
	}
}

func drainedStory(t *testing.T) *story {
	s := newStory(t)
	s.degrade()
	s.after(0, "drained")
	return s
}

func TestASoundNodeAsksOnceAfterItsExporterStarts(t *testing.T) {
	s := newStory(t)
	s.before = func() error { return errAway }
	if _, err := s.check(s.policy); err == nil {
		t.Fatal("the scheduler's failure went unreported")
	}
	s.before = func() error { return nil }
	for range 5 {
		s.after(time.Minute, "no critical incident")
	}
	if s.requests != 2 {
		t.Errorf("%d requests, want the one that failed and one more", s.requests)
	}
}

func TestAProblemWithoutAnIncidentNeitherDrainsNorResumes(t *testing.T) {
	s := newStory(t)
	s.health.Doubt = "link_down is seen"
	s.after(time.Minute, "nothing done")
	s.degrade()
	s.after(time.Minute, "drained")
	s.repair()
	s.after(time.Hour, "nothing done")
	if s.claim() == nil {
		t.Fatal("the node was resumed in doubt")
	}
	s.health.Doubt = ""
	s.after(time.Minute, "resumed")
}

func TestANodeThatHasForgottenStaysOutUntilItsPortIsGoodOrAccepted(t *testing.T) {
	slow := Port{Slot: slot, Active: true, Gbps: 200}
	renamed := Slot{ID: slot.ID, Address: "0000:5e:00.0"}
	for name, c := range map[string]struct {
		ports  []Port
		awaits string
		accept func(*Health)
	}{
		"repaired":  {[]Port{slow}, "runs at 200 Gb/s, and ran at 400", func(h *Health) { h.Ports[0].Gbps = 400 }},
		"declared":  {[]Port{slow}, "runs at 200", func(h *Health) { h.Ports[0].Declared = true }},
		"forgotten": {[]Port{slow}, "runs at 200", func(h *Health) { h.Ports[0].Accepted = h.Now }},
		"down":      {[]Port{{Slot: slot, Gbps: 400}}, "is not active", func(h *Health) { h.Ports[0].Active = true }},
		"forgotten before the drain": {
			[]Port{{Slot: slot, Active: true, Gbps: 200, Accepted: epoch}}, "runs at 200",
			func(h *Health) { h.Ports[0].Gbps = 400 },
		},
		"gone, and another has its name": {
			[]Port{{Slot: renamed, Active: true, Gbps: 400}}, "is missing",
			func(h *Health) { h.MissingAccepted = h.Now },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := drainedStory(t)
			s.reimage()
			s.health.Ports = c.ports
			s.after(0, "still drained, because mlx5_2:1 "+c.awaits)
			s.after(time.Hour, "still drained, because mlx5_2:1 "+c.awaits)
			c.accept(&s.health)
			s.after(time.Minute, "still drained, because it must be sound for 2m0s")
			s.after(2*time.Minute, "resumed")
		})
	}
}

func TestANodeThatHasForgottenStaysOutUntilAFaultThatTakesTimeIsRuledOut(t *testing.T) {
	for subject, at := range map[string]Slot{"mlx5_2:1": slot, "its IP path": {}} {
		s := newStory(t)
		s.health.Incident = "probe_unreachable"
		s.health.Wants = []Want{{Slot: at, Retests: []problem.Kind{problem.ProbeUnreachable}}}
		s.after(0, "drained")
		s.reimage()
		s.health.Incident = "link_down"
		s.health.Wants = []Want{{Slot: at}}
		s.after(0, "drained: link_down")
		s.reimage()
		s.health.Ports[0].Declared = true
		others := []Unproven{
			{at, problem.LinkFlapping, "is new"}, {Slot{ID: slot.ID, Address: "0000:5e:00.0"}, problem.ProbeUnreachable, "is new"},
		}
		s.health.Unproven = append([]Unproven{{at, problem.ProbeUnreachable, "is untested"}}, others...)
		for range 2 {
			s.after(time.Hour, "still drained, because "+subject+" had probe_unreachable, and is untested")
		}
		s.health.Unproven = others
		s.after(0, "still drained, because it must be sound")
		s.after(2*time.Minute, "resumed")
	}
}

func TestOnlyAnUncountedDrainYieldsToALowerLimit(t *testing.T) {
	s := drainedStory(t)
	s.note = Note{}
	s.policy.Limit = Limit{}
	s.after(time.Minute, "drained")
}

func TestAFailedCountDoesNotReturnANodeThatHasForgotten(t *testing.T) {
	s := drainedStory(t)
	claim := s.claim()
	claim.Uncounted = true
	s.reason = claim.Reason(s.name)
	s.reimage()
	count := s.requests + 2
	s.before = func() error {
		if s.requests == count {
			return errAway
		}
		return nil
	}
	if _, err := s.check(s.policy); err == nil {
		t.Fatal("the scheduler's failure went unreported")
	}
	s.after(time.Minute, "still drained, because mlx5_2:1 runs at 200 Gb/s")
	if s.claim().Uncounted {
		t.Error("the drain has not been counted")
	}
}

func TestTheWaitOfAnIPPathEndsAsItSays(t *testing.T) {
	s := newStory(t)
	s.health.Incident = "probe_unreachable"
	s.health.Wants = []Want{{Retests: []problem.Kind{problem.ProbeUnreachable}}}
	s.after(0, "drained")
	s.reimage()
	s.health.Unproven = []Unproven{{Kind: problem.ProbeUnreachable, Lacks: "is untested"}}
	s.after(time.Hour, "still drained, because its IP path had probe_unreachable, and is untested; "+
		"to end the wait, run `ib_exporter forget --missing`")
	s.health.MissingAccepted = s.health.Now
	s.after(0, "still drained, because it must be sound")
	s.after(2*time.Minute, "resumed")
}

func TestALaterIncidentOfANodeThatHasForgottenLowersNoDemand(t *testing.T) {
	s := drainedStory(t)
	s.reimage()
	s.health.Incident = "link_down on mlx5_2:1"
	s.health.Wants = []Want{{Slot: slot, Gbps: 200}}
	s.after(time.Hour, "drained: link_down")
	s.reimage()
	s.after(time.Hour, "still drained, because mlx5_2:1 runs at 200 Gb/s, and ran at 400")
}

func TestAnAcceptanceOutlastsTheNextLossOfHistory(t *testing.T) {
	s := drainedStory(t)
	s.reimage()
	s.health.Ports[0].Accepted = s.health.Now
	s.after(0, "still drained, because it must be sound")
	s.reimage()
	s.health.Ports[0].Accepted = time.Time{}
	s.after(0, "still drained, because it must be sound")
	s.after(2*time.Minute, "resumed")
}

func TestOnlyAFaultThatNeedsTrafficWaitsForAPerson(t *testing.T) {
	for _, c := range []struct {
		traffic bool
		apart   time.Duration
		want    string
	}{
		{false, time.Hour, "resumed"},
		{true, 25 * time.Hour, "resumed"},
		{true, time.Hour, "still drained, because its fault shows only under traffic"},
	} {
		s := newStory(t)
		for _, want := range []string{"resumed", c.want} {
			s.degrade()
			s.health.Wants[0].Traffic = c.traffic
			s.after(c.apart, "drained")
			s.repair()
			s.after(time.Hour, want)
		}
		if s.claim() != nil {
			s.reimage()
			s.after(0, c.want)
			s.health.Ports[0].Accepted = s.health.Now
			s.after(time.Hour, "resumed")
		}
	}
}

func TestResumeAfterCountsFromTheFirstOfTheCalmChecks(t *testing.T) {
	s := drainedStory(t)
	s.policy.ResumeAfter = 10 * time.Minute
	s.repair()
	s.after(time.Hour, "still drained")
	s.health.Doubt = "the exporter could not tell"
	s.after(9*time.Minute, "nothing done")
	s.health.Doubt = ""
	s.after(time.Minute, "still drained")
	s.after(9*time.Minute, "still drained")
	s.policy.NeverResume = true
	s.after(time.Minute, "still drained, because --resume-after is never")
	s.policy.NeverResume = false
	s.after(0, "resumed")
}

func TestAPersonWhoDrainsTheNodeDuringTheCountKeepsTheirReason(t *testing.T) {
	s := newStory(t)
	s.degrade()
	s.before = func() error {
		if s.requests == 2 {
			s.reason = "bad fan"
		}
		return nil
	}
	if _, err := s.check(s.policy); err == nil || s.reason != "bad fan" {
		t.Errorf("got %v, and the reason %q", err, s.reason)
	}
	s.after(time.Minute, "left alone")
}

func TestANodeThatIsHeldBackInALargeClusterRests(t *testing.T) {
	s := newStory(t)
	for i := range 999 {
		s.add(fmt.Sprint("other", i))
	}
	s.policy.Limit = Limit{}
	s.degrade()
	const held = "not drained, because --max-drained allows 0 of the 1000 nodes of the cluster: link_degraded"
	s.after(0, held)
	s.policy.Limit.Nodes = 1
	s.after(99*time.Second, held)
	s.after(time.Second, "drained")
}

func TestParseLimit(t *testing.T) {
	for value, want := range map[string]Limit{"": {2, 25}, "0": {}, "7": {Nodes: 7}, "2.5%": {Percent: 2.5}} {
		if got, err := ParseLimit(value); got != want || err != nil {
			t.Errorf("%q gives %+v and %v, want %+v", value, got, err, want)
		}
	}
	for _, value := range []string{"-1", "0.25", "101%", "-5%", "NaN%", "%", "all"} {
		if got, err := ParseLimit(value); err == nil {
			t.Errorf("%q gives %+v, want an error", value, got)
		}
	}
}
