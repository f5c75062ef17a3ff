package health

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// trialOf plays a history with one peer, a minute a letter: b is a bad result,
// and w the peer doing well with someone else.
func trialOf(peer string, grade Grade, history string) *Trial {
	var trial Trial
	var well time.Time
	for i, event := range history {
		now := time.Unix(int64(60*i), 0)
		if event == 'w' {
			well = now
			continue
		}
		trial.Add(Finding{
			Peer: peer, Time: now, Grade: grade, PeerWell: well,
			Result: moved(24e9, 47e9), Limits: Limits{MinBandwidth: 30e9},
		})
	}
	return &trial
}

func TestAWitnessDoesWellBetweenTwoBadResults(t *testing.T) {
	for history, want := range map[string]bool{"bwb": true, "bbwb": true, "bwbb": true, "b": false, "bw": false, "bb": false, "wbb": false, "bbw": false} {
		if got := trialOf("gpu1", GradeSlow, history).Witness(); got != want {
			t.Errorf("%s: witness is %t", history, got)
		}
	}
}

// provenCase has all three parts of the rule.
func provenCase(grade Grade) *Case {
	far, before, after := trialOf("gpu77", grade, "bwb"), trialOf("gpu11", grade, "bwb"), trialOf("gpu13", grade, "bwb")
	return &Case{
		Port: host.PortID{Device: "mlx5_2", Number: 1}, Role: Started, Probes: "bandwidth",
		Trials: []*Trial{far, before, after}, Sides: [2]Side{{Witness: before, Distance: 1}, {Witness: after, Distance: 1}},
	}
}

func TestEachPartOfTheRuleCounts(t *testing.T) {
	passOver := func(side *Side, trial *Trial, troubled bool, distances ...int) {
		for _, distance := range distances {
			side.PassOver(distance, trial, troubled)
		}
	}
	sick, listEnd := trialOf("gpu12", GradeSlow, "bb"), Side{Ended: true, Distance: 1}
	for _, test := range []struct {
		name   string
		change func(*Case)
		want   Ruling
	}{
		{"all three", func(*Case) {}, PortAtFault},
		{"a path is not yet bad twice", func(c *Case) { c.Awaited = 1 }, Unproven},
		{"one witness", func(c *Case) { c.Trials, c.Sides[0] = c.Trials[2:], listEnd }, Unproven},
		{"one side untested", func(c *Case) { c.Sides[1] = Side{} }, Unproven},
		{"first in the list", func(c *Case) { c.Sides[0] = listEnd }, PortAtFault},
		{"no neighbor on either side", func(c *Case) { c.Sides = [2]Side{listEnd, listEnd} }, Unproven},
		{"neither witness can be on its switch", func(c *Case) { c.Sides[0].Distance, c.Sides[1].Distance = 32, 40 }, Unproven},
		{"two faulty neighbors", func(c *Case) { passOver(&c.Sides[0], sick, true, 1, 2) }, PortAtFault},
		{"three", func(c *Case) { passOver(&c.Sides[0], sick, false, 1, 9); passOver(&c.Sides[1], sick, false, 1) }, SharedFault},
		{"busy neighbors in trouble", func(c *Case) { passOver(&c.Sides[1], nil, true, 1, 2, 4) }, SharedFault},
		{"trouble further off", func(c *Case) { passOver(&c.Sides[1], nil, true, 1, 2, 5, 6) }, PortAtFault},
		{"no switch fits between the witnesses", func(c *Case) { c.SwitchHosts, c.Sides[0].Distance = 32, 31 }, PortAtFault},
		{"one does", func(c *Case) { c.SwitchHosts, c.Sides[0].Distance = 32, 32 }, Unproven},
		{"the last switch may be part full", func(c *Case) { c.SwitchHosts, c.Sides[1] = 32, Side{Ended: true, Distance: 3} }, Unproven},
	} {
		c := provenCase(GradeSlow)
		if test.change(c); c.Rule() != test.want {
			t.Errorf("%s: ruling %d, want %d", test.name, c.Rule(), test.want)
		}
	}
}

func TestBlameSaysWhatWasSeenAndWhy(t *testing.T) {
	slow := provenCase(GradeSlow).Blame()
	want := "mlx5_2 port 1 is slow in the bandwidth probes that it started: write 192 Gb/s where at least 240 Gb/s is expected. " +
		"It was so twice running with gpu11, gpu13 and gpu77, which did well with other nodes meanwhile. " +
		"That includes gpu11 and gpu13, next to it in the peer list. No peer is known to share its switch, so the switch is not ruled out."
	if slow.Kind != ProbeSlow || slow.Message() != want || !strings.Contains(slow.advice(), "cable") {
		t.Errorf("got %+v", slow)
	}

	c := provenCase(GradeUnreachable)
	c.Sides[1].Distance = 40
	dead := c.Blame()
	if dead.Kind != ProbeUnreachable || !strings.Contains(dead.Message(), "The 39 entries on one side of it could not, so its switch is not ruled out") {
		t.Errorf("got %+v", dead)
	}

	c.Trials[0], c.TCP, c.Port = trialOf("gpu77", GradeSlow, "bwb"), true, host.PortID{}
	if mixed := c.Blame(); mixed.Kind != ProbeSlow || !strings.HasPrefix(mixed.Message(), "The IP path of this host is slow") {
		t.Errorf("with one path that passes data, got %+v", mixed)
	}
}
