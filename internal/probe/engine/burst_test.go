package engine

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestABurstIsItsBestTransfer(t *testing.T) {
	for _, rate := range []float64{2.5e6, 1.25e9, 50e9} {
		synctest.Test(t, func(t *testing.T) {
			path := &modelPath{bytesPerSecond: rate, roundTrip: 4 * time.Microsecond}
			if rate > 1e9 { // The first transfer is held up.
				path.hiccup, path.hiccupAt = time.Millisecond, time.Now().Add(33*time.Microsecond)
			}
			got, err := burst(path, DefaultBurst)
			if err != nil || math.Abs(got.Write/rate-1) > 0.01 || math.Abs(got.Read/rate-1) > 0.01 {
				t.Errorf("at %g: got %+v, %v", rate, got, err)
			}
			if one := time.Duration(DefaultBurst / rate * 1e9); got.Took < 2*one || got.Took > 2*(one+burstBudget) {
				t.Errorf("at %g it took %s", rate, got.Took)
			}
		})
	}
}
