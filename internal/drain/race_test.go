package drain

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// runner is a check that stops before each request and at each sleep.
type runner struct {
	next   func() (asleep, running bool)
	stop   func()
	asleep bool
}

var errKilled = errors.New("killed")

func startCheck(m *member, policy Policy, fails func() bool) *runner {
	r := &runner{}
	r.next, r.stop = iter.Pull(func(yield func(asleep bool) bool) {
		before, sleep := m.before, m.sleep
		defer func() {
			m.before, m.sleep = before, sleep
			if cause := recover(); cause != nil && cause != any(errKilled) {
				panic(cause)
			}
		}()
		pause := func(asleep bool) {
			if !yield(asleep) {
				panic(errKilled)
			}
		}
		m.sleep = func(time.Duration) { pause(true) }
		m.before = func() error {
			pause(false)
			if fails() {
				return errAway
			}
			return nil
		}
		_, _ = m.check(policy)
	})
	return r
}

// conditions say what a race must cope with.
type conditions struct {
	// stalls lets a check take any time over a request. Otherwise a request is quicker than a sleep.
	stalls bool
	// faults lets requests fail and checks be killed.
	faults bool
}

// race runs one check on every node, with their requests in any order.
func race(t *rapid.T, c *cluster, policy Policy, under conditions) {
	rarely := func() bool { return under.faults && rapid.IntRange(0, 15).Draw(t, "fault") == 9 }
	var runners []*runner
	for _, m := range c.nodes {
		runners = append(runners, startCheck(m, policy, rarely))
	}
	for len(runners) > 0 {
		ready := slices.DeleteFunc(slices.Clone(runners), func(r *runner) bool { return r.asleep && !under.stalls })
		if len(ready) == 0 {
			for _, r := range runners {
				r.asleep = false
			}
			continue
		}
		// Drawn numbers tend to be small, and by themselves would run the first checks to their end, one by one.
		r := ready[(rapid.IntRange(0, 99).Draw(t, "turn")+c.requests())%len(ready)]
		running := !rarely()
		if running {
			r.asleep, running = r.next()
		}
		if !running {
			r.stop()
			runners = slices.DeleteFunc(runners, func(other *runner) bool { return other == r })
		}
	}
}

func (c *cluster) requests() (sum int) {
	for _, m := range c.nodes {
		sum += m.requests
	}
	return sum
}

func drawCluster(t *rapid.T, layouts ...[]string) (*cluster, Policy) {
	c := &cluster{}
	for i := range rapid.IntRange(4, 24).Draw(t, "nodes") {
		m := c.add(fmt.Sprint("n", i), rapid.SampledFrom(layouts).Draw(t, "partitions")...)
		m.wait(time.Duration(rapid.IntRange(-3, 3).Draw(t, "clock")) * time.Second)
		switch rapid.IntRange(0, 9).Draw(t, "state") {
		case 8:
		case 9:
			m.reason = "bad fan"
			m.degrade()
		default:
			m.degrade()
		}
	}
	limit, err := ParseLimit(rapid.SampledFrom([]string{"", "1", "3", "0", "10%", "50%", "100%"}).Draw(t, "limit"))
	if err != nil {
		t.Fatal(err)
	}
	return c, Policy{Limit: limit}
}

// hasRoom counts for itself, so that it shares no mistake with the limit's own code.
func (m *member) hasRoom(limit Limit) bool {
	partitions := m.partitions
	if limit.Percent == 0 || len(partitions) == 0 {
		partitions = []string{""}
	}
	for _, partition := range partitions {
		size, others := 0, 0
		for _, other := range m.nodes {
			if partition == "" || slices.Contains(other.partitions, partition) {
				size++
				if other != m && other.claim() != nil {
					others++
				}
			}
		}
		if others+1 > limit.Nodes && float64(others+1)*100 > limit.Percent*float64(size) {
			return false
		}
	}
	return true
}

func (c *cluster) wantWithinLimit(t *rapid.T, limit Limit) {
	for _, m := range c.nodes {
		if m.claim() != nil && (!m.hasRoom(limit) || m.health.Incident == "") {
			t.Fatalf("%s is out beyond the limit %+v, or without an incident", m.name, limit)
		}
	}
}

func (c *cluster) wantNoRoomLeft(t *rapid.T, limit Limit) {
	for _, m := range c.nodes {
		if m.reason == "" && m.health.Incident != "" && m.hasRoom(limit) {
			t.Fatalf("%s is in service, though the limit %+v has room", m.name, limit)
		}
	}
}

func (c *cluster) checkInTurn(t *rapid.T, policy Policy) {
	for _, m := range c.nodes {
		m.wait(time.Minute)
		if _, err := m.check(policy); err != nil {
			t.Fatal(err)
		}
	}
}

func (c *cluster) drainedByOthers() (names []string) {
	for _, m := range c.nodes {
		if m.reason == "bad fan" {
			names = append(names, m.name)
		}
	}
	return names
}

var overlapping = [][]string{{"gpu"}, {"cpu"}, {"gpu", "debug"}}

func TestRacingChecksEndWithinTheLimitHoweverSlowSomeAre(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, policy := drawCluster(t, overlapping...)
		others := c.drainedByOthers()
		race(t, c, policy, conditions{stalls: true})
		c.wantWithinLimit(t, policy.Limit)
		c.checkInTurn(t, policy)
		c.wantWithinLimit(t, policy.Limit)
		c.wantNoRoomLeft(t, policy.Limit)

		for _, m := range c.nodes {
			m.repair()
		}
		race(t, c, policy, conditions{stalls: true})
		c.wantWithinLimit(t, Limit{})
		if after := c.drainedByOthers(); !slices.Equal(after, others) {
			t.Fatalf("a person had drained %q, and now has %q", others, after)
		}
	})
}

// In a large pool several may withdraw where one would have done. The next checks fill that room.
func TestRacingChecksFillASmallPoolAtOnceAndHalfOfAnyOther(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, policy := drawCluster(t, []string{"gpu"})
		race(t, c, policy, conditions{})
		c.wantWithinLimit(t, policy.Limit)
		allowed := max(policy.Limit.Nodes, int(policy.Limit.Percent)*len(c.nodes)/100)
		c.wantNoRoomLeft(t, Limit{Nodes: max(min(allowed, 5), allowed/2)})
	})
}

func TestTheNextCheckUndoesTheExcessOfOneThatFailedOrWasKilled(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, policy := drawCluster(t, overlapping...)
		race(t, c, policy, conditions{stalls: true, faults: true})
		for _, m := range c.nodes {
			if rapid.Bool().Draw(t, "the exporter died too, and lost its history") {
				m.note = Note{}
			}
		}
		c.checkInTurn(t, policy)
		c.wantWithinLimit(t, policy.Limit)
	})
}
