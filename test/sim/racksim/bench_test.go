//go:build bench

package racksim

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
)

var (
	hosts = flag.Int("hosts", 1000, "the size of the cluster in TestTiming")
	seeds = flag.Int("seeds", 1, "how often TestTiming plays each scenario")
	noise = flag.Float64("noise", 0.02, "the share of the probes that are slow for no reason, in the noisy scenarios of TestTiming")
)

// TestTiming prints the virtual time of each scenario, and what it got wrong. It
// is a test because a benchmark cannot enter a bubble.
func TestTiming(t *testing.T) {
	for _, s := range scenarios(*hosts, *noise) {
		t.Run(s.name, func(t *testing.T) {
			var seconds []float64
			var wrong []string
			right := 0
			for seed := range *seeds {
				s.Seed = uint64(seed)
				synctest.Test(t, func(t *testing.T) {
					o := s.play(t, nil)
					if seconds, wrong = append(seconds, o.Seconds), append(wrong, o.wrong...); len(o.wrong) == 0 {
						right++
					}
				})
			}
			slices.Sort(seconds)
			fmt.Printf("| %s | %.0f s | %.0f s | %d of %d | %q\n", s.name, seconds[len(seconds)/2], seconds[len(seconds)-1], right, *seeds, wrong[:min(len(wrong), 4)])
		})
	}
}
