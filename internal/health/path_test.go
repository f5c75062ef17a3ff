package health

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

func TestPathsAreJudgedAgainstWhatTheyCanDo(t *testing.T) {
	const gbps, us = link.BytesPerGigabit, time.Microsecond
	ndr := Limits{}.OnRDMAPath(link.InfiniBand, 400*gbps)
	for _, test := range []struct {
		name      string
		limits    Limits
		figures   Figures
		shortfall string
	}{
		{"near the ceiling", ndr, Figures{WriteBandwidth: 390 * gbps, ReadBandwidth: 240 * gbps}, ""},
		{"half speed one way", ndr, Figures{WriteBandwidth: 390 * gbps, ReadBandwidth: 198 * gbps}, "read 198 Gb/s where at least 240 Gb/s is expected"},
		{"0.13 GB/s", ndr, Figures{WriteBandwidth: 0.13e9, ReadBandwidth: 0.1e9}, "write 1.04 Gb/s and read 800 Mb/s where at least 240 Gb/s is expected"},
		{"a full 1X SDR link", Limits{}.OnRDMAPath(link.InfiniBand, 2*gbps), Figures{WriteBandwidth: 245e6}, ""},
		{"a read is a whole round trip", ndr, Figures{WriteLatency: 4500, ReadLatency: 16 * us}, ""},
		{"high latency", ndr, Figures{WriteLatency: 11 * us, ReadLatency: 21 * us},
			"write latency 11µs where at most 10µs is expected, and read latency 21µs where at most 20µs is expected"},
		{"Ethernet has no latency limit", Limits{}.OnRDMAPath(link.Ethernet, 400*gbps), Figures{WriteLatency: time.Second}, ""},
		{"an unknown ceiling", Limits{}.OnRDMAPath(link.InfiniBand, 0), Figures{WriteBandwidth: 1}, ""},
		{"the config wins", Limits{MinBandwidth: 360.5 * gbps}.OnRDMAPath(link.InfiniBand, 400*gbps), Figures{WriteBandwidth: 350 * gbps},
			"write 350 Gb/s where at least 360 Gb/s is expected"},
	} {
		idle, loaded := GradeGood, GradeGood
		if test.shortfall != "" {
			idle, loaded = GradeSlow, GradeUnknown
		}
		if got := test.limits.Shortfall(test.figures); got != test.shortfall {
			t.Errorf("%s: got %q, want %q", test.name, got, test.shortfall)
		}
		if gotIdle, gotLoaded := test.limits.Grade(test.figures, false), test.limits.Grade(test.figures, true); gotIdle != idle || gotLoaded != loaded {
			t.Errorf("%s: %s when idle and %s under load, want %s and %s", test.name, gotIdle, gotLoaded, idle, loaded)
		}
	}
}

func TestAPathIsBadTwiceRunning(t *testing.T) {
	var streak Streak
	for i, step := range []struct {
		grade Grade
		bad   bool
	}{{GradeSlow, false}, {GradeGood, false}, {GradeSlow, false}, {GradeUnknown, false}, {GradeUnreachable, true}, {GradeUnknown, true}, {GradeGood, false}} {
		if streak = streak.After(step.grade); streak.Bad() != step.bad {
			t.Errorf("step %d, %s: bad is %t", i, step.grade, streak.Bad())
		}
	}
}

func TestPathCeilingIsTheLeastThatIsKnown(t *testing.T) {
	for _, test := range [][3]float64{{4, 2, 2}, {0, 2, 2}, {4, -1, 4}, {0, 0, 0}} {
		if got := PathCeiling(test[0], test[1]); got != test[2] {
			t.Errorf("%v: got %g", test, got)
		}
	}
}
