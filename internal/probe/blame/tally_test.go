package blame

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// blamedInSixHours plays the rounds of a port with its two mates. slowWithPort is the chance of a slow
// result between the port and a mate, and slowWithOthers that between a mate and its own other mate.
func blamedInSixHours(random *rand.Rand, slowWithPort, slowWithOthers float64) bool {
	const interval = 15 * time.Minute
	var tally Tally
	var withOthers [2]probe.SlowCount
	for round := range 24 {
		for i, mate := range [...]string{"gpu11", "gpu13"} {
			if withOthers[i].Results++; random.Float64() < slowWithOthers {
				withOthers[i].Slow++
			}
			result := GradedResult{Peer: mate, Time: time.Unix(0, 0).Add(time.Duration(round) * interval), Grade: probe.GradeGood}
			if random.Float64() < slowWithPort {
				result.Grade = probe.GradeSlow
			}
			tally.Add(&result, withOthers[i], interval)
			if _, found := tally.Intermittent(probe.Bandwidth); found && result.Grade == probe.GradeSlow {
				return true
			}
		}
	}
	return false
}

func TestAPortBetweenTwoMatesThatAreSlowAtTimesIsNotTakenForOne(t *testing.T) {
	const faulty, noise = 0.33, 0.04
	random := rand.New(rand.NewPCG(1, 2))
	blamedOf := func(ports int, slowWithOthers float64) (blamed int) {
		for range ports {
			if blamedInSixHours(random, faulty, slowWithOthers) {
				blamed++
			}
		}
		return blamed
	}
	if blamed := blamedOf(50_000, faulty); blamed > 10 {
		t.Errorf("%d of 50,000 sound ports between faulty mates were blamed", blamed)
	}
	if blamed := blamedOf(2_000, noise); blamed < 1_700 {
		t.Errorf("only %d of 2,000 faulty ports between sound mates were blamed", blamed)
	}
}
