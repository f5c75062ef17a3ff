package sysfs

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowValueHoldsUpOnlyTheFirstScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache backgroundValue[int]
		readings := make(chan int, 1)
		expect := func(after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			if got := cache.get(newSource(nil), time.Now(), func(*source) int { return <-readings }); got != want {
				t.Errorf("got %d, want %d", got, want)
			}
		}
		readings <- 1
		expect(0, 1)
		expect(59*time.Second, 1)
		expect(time.Second, 1) // The second reading begins, and sticks.
		expect(time.Minute, 0)
		readings <- 2
		expect(time.Second, 2)
		close(readings)
	})
}
