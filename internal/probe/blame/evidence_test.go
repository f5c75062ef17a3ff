package blame

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// historyOf plays events with one peer, a minute a letter: b is a bad result, and w is a good result of
// the peer with another node.
func historyOf(peer string, grade probe.Grade, events string) *PeerHistory {
	var history PeerHistory
	var well time.Time
	for i, event := range events {
		now := time.Unix(int64(60*i), 0)
		if event == 'w' {
			well = now
			continue
		}
		history.Add(GradedResult{
			Peer: peer, Time: now, Grade: grade, PeerLastGood: well,
			Result: probe.Result{Write: probe.Sample{BytesPerSecond: 24e9}, Read: probe.Sample{BytesPerSecond: 47e9}}, Limits: probe.Limits{MinBandwidth: 30e9},
		})
	}
	return &history
}

func TestAWitnessDoesWellBetweenTwoBadResults(t *testing.T) {
	for events, want := range map[string]bool{"bwb": true, "bbwb": true, "bwbb": true, "b": false, "bw": false, "bb": false, "wbb": false, "bbw": false} {
		if got := historyOf("gpu1", probe.GradeSlow, events).Witness(); got != want {
			t.Errorf("%s: witness is %t", events, got)
		}
	}
}

// fullEvidence has all three parts of the rule.
func fullEvidence(grade probe.Grade) *Evidence {
	far, before, after := historyOf("gpu77", grade, "bwb"), historyOf("gpu11", grade, "bwb"), historyOf("gpu13", grade, "bwb")
	return &Evidence{
		Port: host.PortID{Device: "mlx5_2", Number: 1}, Role: probe.Started, Probes: "bandwidth",
		Histories: []*PeerHistory{far, before, after}, Sides: [2]ListSide{{Witness: before, Distance: 1}, {Witness: after, Distance: 1}},
	}
}

func TestEachPartOfTheRuleCounts(t *testing.T) {
	passOver := func(side *ListSide, history *PeerHistory, troubled bool, distances ...int) {
		for _, distance := range distances {
			side.PassOver(distance, history, troubled)
		}
	}
	sick, listEnd := historyOf("gpu12", probe.GradeSlow, "bb"), ListSide{Ended: true, Distance: 1}
	for _, test := range []struct {
		name   string
		change func(*Evidence)
		want   Conclusion
	}{
		{"all three", func(*Evidence) {}, PortAtFault},
		{"a path is not yet bad twice", func(e *Evidence) { e.Unconfirmed = 1 }, Inconclusive},
		{"one witness", func(e *Evidence) { e.Histories, e.Sides[0] = e.Histories[2:], listEnd }, Inconclusive},
		{"one side untested", func(e *Evidence) { e.Sides[1] = ListSide{} }, Inconclusive},
		{"first in the list", func(e *Evidence) { e.Sides[0] = listEnd }, PortAtFault},
		{"no nearby peer on either side", func(e *Evidence) { e.Sides = [2]ListSide{listEnd, listEnd} }, Inconclusive},
		{"neither witness can be on its switch", func(e *Evidence) { e.Sides[0].Distance, e.Sides[1].Distance = 32, 40 }, Inconclusive},
		{"two faulty nearby peers", func(e *Evidence) { passOver(&e.Sides[0], sick, true, 1, 2) }, PortAtFault},
		{"three", func(e *Evidence) {
			passOver(&e.Sides[0], sick, false, 1, 9)
			passOver(&e.Sides[1], sick, false, 1)
		}, SharedFault},
		{"busy nearby peers in trouble", func(e *Evidence) { passOver(&e.Sides[1], nil, true, 1, 2, 4) }, SharedFault},
		{"trouble further off", func(e *Evidence) { passOver(&e.Sides[1], nil, true, 1, 2, 5, 6) }, PortAtFault},
		{"no switch fits between the witnesses", func(e *Evidence) { e.SwitchHosts, e.Sides[0].Distance = 32, 31 }, PortAtFault},
		{"one does", func(e *Evidence) { e.SwitchHosts, e.Sides[0].Distance = 32, 32 }, Inconclusive},
		{"the last switch may be part full", func(e *Evidence) { e.SwitchHosts, e.Sides[1] = 32, ListSide{Ended: true, Distance: 3} }, Inconclusive},
	} {
		e := fullEvidence(probe.GradeSlow)
		if test.change(e); e.Conclude() != test.want {
			t.Errorf("%s: conclusion %d, want %d", test.name, e.Conclude(), test.want)
		}
	}
}

func TestAPortThatPassesNoDataMayBeOnAnotherNetwork(t *testing.T) {
	lucky, searching, called := Reach{Reached: 3, Strangers: 16}, Reach{Reached: 1, Strangers: 300}, Reach{Reached: 31, Strangers: 26}
	for _, test := range []struct {
		name   string
		search Search
		// theirs is what each of the three witnesses reports, and reached is how many of them the port has ever reached.
		theirs  Reach
		reached int
		want    Conclusion
	}{
		{"one network", Search{Reach: Reach{Strangers: 3}}, Reach{Reached: 6}, 0, PortAtFault},
		{"a short search", Search{Reach: Reach{Strangers: 40}}, lucky, 0, Inconclusive},
		{"a long search", Search{Reach: Reach{Strangers: 200}, UsualMisses: UsualMisses([]Reach{lucky, {Strangers: 900}})}, lucky, 0, PortAtFault},
		{"only the witnesses were lucky", Search{Reach: Reach{Strangers: 100}, UsualMisses: UsualMisses([]Reach{lucky, searching})}, lucky, 0, Inconclusive},
		{"the witnesses were found by their mates", Search{Reach: Reach{Strangers: 72}, UsualMisses: UsualMisses([]Reach{called})}, called, 0, Inconclusive},
		{"no peer is left to try", Search{Reach: Reach{Strangers: 100}, UsualMisses: 300, Exhausted: true}, lucky, 0, PortAtFault},
		{"one former peer, on one network", Search{Reach: Reach{Reached: 1}}, Reach{Reached: 6}, 1, PortAtFault},
		{"one former peer, on several networks", Search{Reach: Reach{Reached: 1}}, searching, 1, Inconclusive},
		{"two former peers, on several networks", Search{Reach: Reach{Reached: 2}}, searching, 2, PortAtFault},
	} {
		e := fullEvidence(probe.GradeUnreachable)
		for i, history := range e.Histories {
			history.Latest.PeerReach, history.Latest.Reached = test.theirs, i < test.reached
		}
		if e.Search = test.search; e.Conclude() != test.want {
			t.Errorf("%s: conclusion %d, want %d", test.name, e.Conclude(), test.want)
		}
	}
}

func TestAPortThatHasReachedNobodyWaitsForOtherExportersToStart(t *testing.T) {
	for _, test := range []struct {
		name string
		// events are those of each witness, and reached is whether the port has passed data with them before.
		events  string
		reached bool
		want    Conclusion
	}{
		{"two minutes without ever reaching a peer", "bwb", false, TooSoon},
		{"three minutes", "bwbb", false, PortAtFault},
		{"two minutes after it lost its peers", "bwb", true, PortAtFault},
	} {
		e := &Evidence{Role: probe.Started, Probes: "latency", Interval: 15 * time.Minute, Mates: 2}
		for _, mate := range []string{"gpu11", "gpu13"} {
			history := historyOf(mate, probe.GradeUnreachable, test.events)
			history.Latest.Relation, history.Latest.Reached = link.SameSwitch, test.reached
			e.Histories, e.Since = append(e.Histories, history), history.First
			if test.reached {
				e.Search.Reached++
			}
		}
		if got := e.Conclude(); got != test.want {
			t.Errorf("%s: conclusion %d, want %d", test.name, got, test.want)
		}
	}
}

func TestBlameSaysWhatWasSeenAndWhy(t *testing.T) {
	slow := fullEvidence(probe.GradeSlow).Blame()
	want := "mlx5_2 port 1 is slow in the bandwidth probes that it started: write 192 Gb/s where at least 240 Gb/s is expected. " +
		"This happened twice in a row with gpu11, gpu13 and gpu77, which did well with other nodes meanwhile. " +
		"Those peers include gpu11 and gpu13, next to this node in the peer list. No peer is known to share its switch, so the switch is not ruled out."
	if slow.Kind != problem.ProbeSlow || slow.Message() != want || !strings.Contains(slow.Advice(), "cable") {
		t.Errorf("got %+v", slow)
	}

	e := fullEvidence(probe.GradeUnreachable)
	e.Sides[1].Distance = 40
	dead := e.Blame()
	if dead.Kind != problem.ProbeUnreachable || !strings.Contains(dead.Message(), "The 39 nearer entries on one side could not be probed, so the switch is not ruled out") {
		t.Errorf("got %+v", dead)
	}

	e.Histories[0], e.TCP, e.Port = historyOf("gpu77", probe.GradeSlow, "bwb"), true, host.PortID{}
	if mixed := e.Blame(); mixed.Kind != problem.ProbeSlow || !strings.HasPrefix(mixed.Message(), "The IP path of this host is slow") {
		t.Errorf("with one path that passes data, got %+v", mixed)
	}
}

func TestTheRuleWithMates(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Evidence)
		want   Conclusion
	}{
		"two mates":                      {func(*Evidence) {}, PortAtFault},
		"one of many":                    {func(c *Evidence) { c.Histories[1].Latest.Relation = link.OtherSwitch }, Inconclusive},
		"the only one":                   {func(c *Evidence) { c.Histories[1].Latest.Relation, c.Mates = link.OtherSwitch, 1 }, PortAtFault},
		"a mate that is bad with others": {func(c *Evidence) { c.Histories[1].GoodWithOthers = false }, Inconclusive},
		"alone on its switch":            {func(c *Evidence) { c.Histories, c.Mates = []*PeerHistory{c.Histories[0], c.Histories[0]}, 0 }, SharedFault},
		"bursts of a few minutes":        {func(c *Evidence) { c.Probes = probe.Burst }, TooSoon},
	} {
		c := fullEvidence(probe.GradeSlow)
		c.Sides, c.Mates, c.Since, c.Interval = [2]ListSide{}, 31, c.Histories[0].First, 900e9
		c.Histories[0].Latest.Relation, c.Histories[1].Latest.Relation, c.Histories[2].Latest.Relation = link.OtherSwitch, link.SameSwitch, link.SameSwitch
		if test.change(c); c.Conclude() != test.want {
			t.Errorf("%s: conclusion %d, want %d", name, c.Conclude(), test.want)
		}
		if blame := c.Blame(); name == "two mates" && (blame.SwitchInDoubt || !strings.HasSuffix(blame.Message(), "gpu11 and gpu13, on the same switch.")) {
			t.Errorf("got %+v", blame)
		}
	}
}

func TestOnlyASubnetThatTheOthersShareShowsAnotherNetwork(t *testing.T) {
	for strangers, want := range map[string]bool{"a a": true, "a a -": true, "a": false, "a b c": false, "own own": false, "a a own": false} {
		if got := OnAnotherSubnet("own", strings.Split(strings.ReplaceAll(strangers, "-", ""), " ")); got != want {
			t.Errorf("%s: got %t", strangers, got)
		}
	}
}
