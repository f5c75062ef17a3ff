package blame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// burnIn pairs 32 ports at random in each of 48 turns. slow says which share of a port's results is slow in a turn.
func burnIn(seed uint64, noise float64, slow func(port, turn int) float64) (results []Result) {
	random := rand.New(rand.NewPCG(seed, 0))
	for turn := range 48 {
		for ends := range slices.Chunk(random.Perm(32), 2) {
			grade := probe.GradeGood
			if random.Float64() < max(noise, slow(ends[0], turn), slow(ends[1], turn)) {
				grade = probe.GradeSlow
			}
			results = append(results, Result{
				Ends: [2]int(ends), Grades: [2]probe.Grade{grade, grade}, Relation: link.SameSwitch, Turn: turn,
			})
		}
	}
	return results
}

func shareIf(holds bool, share float64) float64 {
	if holds {
		return share
	}
	return 0
}

func TestAnInquiryNamesOnlyAPortThatStandsOut(t *testing.T) {
	sound := func(int, int) float64 { return 0 }
	throttled := func(port, turn int) float64 { return shareIf(port == 3 && turn/16 == 1, 1) }
	for name, c := range map[string]struct {
		noise float64
		slow  func(port, turn int) float64
		want  []int
	}{
		"2% of noise":                     {0.02, sound, nil},
		"10% of noise":                    {0.1, sound, nil},
		"30% of noise":                    {0.3, sound, nil},
		"a port is slow for long":         {0, throttled, []int{3}},
		"the same amid noise":             {0.1, throttled, []int{3}},
		"all are slow for as long":        {0, func(_, turn int) float64 { return shareIf(turn/16 == 1, 1) }, nil},
		"all turn slow, two a turn early": {0, func(port, turn int) float64 { return shareIf(turn > 40 || turn == 40 && port < 2, 1) }, nil},
		"two ports turn slow":             {0.02, func(port, turn int) float64 { return shareIf(port < 2 && turn > 30, 1) }, []int{0, 1}},
	} {
		for seed := range uint64(20) {
			var named []int
			for port, found := range Inquire(32, burnIn(seed, c.noise, c.slow)).Cases {
				if found.Steady != nil || found.Intermittent != nil {
					named = append(named, port)
				}
			}
			if fmt.Sprint(named) != fmt.Sprint(c.want) {
				t.Errorf("%s, seed %d: named %v, want %v", name, seed, named, c.want)
			}
		}
	}
}

func TestAPathIsRepeatedMoreAmidNoiseAndIfAnEndIsOftenBadWithOthers(t *testing.T) {
	repeats := func(noise, ofOneEnd float64) int {
		results := burnIn(1, noise, func(port, _ int) float64 { return shareIf(port == 1, ofOneEnd) })
		return Inquire(32, results).Confirming(&Result{Ends: [2]int{0, 1}, Grades: [2]probe.Grade{probe.GradeSlow}})
	}
	if quiet, noisy, unsteady := repeats(0, 0), repeats(0.1, 0), repeats(0, 0.5); quiet != 3 || noisy < 6 || unsteady < 12 {
		t.Errorf("got %d, %d and %d", quiet, noisy, unsteady)
	}
}
