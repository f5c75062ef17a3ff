package rulers

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
)

// deepest is the longest chain of recording rules that alerts/tests allows.
const deepest = 3

// lookback is how long Prometheus takes a sample for the present one.
const lookback = 5 * time.Minute

// lateness says how a ruler differs from one that stores each result before it runs the next rule.
type lateness struct {
	name string
	// most is the largest number of evaluations by which a result is late.
	most int
	// shuffled gives the rules a random order, and each a random delay of up to most.
	shuffled bool
}

var latenesses = []lateness{
	{name: "one evaluation late", most: 1},
	{name: "in random order, and each late by chance", most: 1, shuffled: true},
}

func (l lateness) apply(r *ruler, step time.Duration) {
	random := rand.New(rand.NewPCG(1, uint64(l.most)))
	for _, rule := range r.rules {
		late := l.most
		if l.shuffled {
			late = random.IntN(l.most + 1)
		}
		rule.delay = time.Duration(late) * step
	}
	if l.shuffled {
		random.Shuffle(len(r.rules), func(i, j int) { r.rules[i], r.rules[j] = r.rules[j], r.rules[i] })
	}
}

// lag is how much later than otherwise an alert may fire.
func (l lateness) lag(step time.Duration) time.Duration {
	return time.Duration(deepest*max(l.most, 1)) * step
}

// TestNoAlertDependsOnTheOrderOfRules plays the input of each unit test. However late the recorded series arrive,
// the same alerts must fire, with the same labels and as many times. They may only do so later.
func TestNoAlertDependsOnTheOrderOfRules(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		// Between such steps no rule runs, so a result that is one evaluation late has gone stale before it is read.
		if s.step > lookback {
			return
		}
		// A minute is two evaluations of the groups that page. A ruler that is later than that is broken.
		step := min(s.step, time.Minute)
		play := func(l lateness) *ruler {
			r := s.newRuler(t)
			for _, rule := range r.rules {
				rule.every = step
			}
			l.apply(r, step)
			for elapsed := time.Duration(0); elapsed <= s.length(); elapsed += step {
				r.evaluate(epoch.Add(elapsed))
			}
			return r
		}
		end := epoch.Add(s.length())
		timely := play(lateness{})
		for _, l := range latenesses {
			late := play(l)
			settled := end.Add(-l.lag(step))
			for _, alert := range surplus(timely.firedBy(settled), late.firedBy(end)) {
				t.Errorf("%s, this is lost: %s", l.name, alert)
			}
			for _, alert := range surplus(late.firedBy(settled), timely.firedBy(end)) {
				t.Errorf("%s, this fires once too often: %s", l.name, alert)
			}
		}
	})
}

// firedBy counts how often each alert had begun to fire by some time.
// It leaves out the label outage, which is the time at which the rules noticed one.
func (r *ruler) firedBy(at time.Time) map[string]int {
	counts := map[string]int{}
	for _, f := range r.firings {
		if !f.fired.After(at) {
			counts[labels.NewBuilder(f.labels).Del("outage").Labels().String()]++
		}
	}
	return counts
}

// surplus lists the alerts that some counts has more often than others.
func surplus(counts, others map[string]int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(alert string) bool {
		return counts[alert] <= others[alert]
	})
}
