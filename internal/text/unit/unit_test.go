package unit

import (
	"math"
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	for _, test := range [][2]string{
		{Figure(0), ""}, {Figure(1.2345), "1.23"}, {Figure(1234.5), "1234"}, {Figure(99.97), "100"},
		{BitRate(0), "0"}, {BitRate(2.45e6), "19.6 Mb/s"}, {BitRate(50e9), "400 Gb/s"}, {BitRate(200e9), "1.6 Tb/s"}, {BitRate(1000), "8 kb/s"},
		{Latency(4500), "4.5 µs"}, {Latency(12400 * time.Microsecond), "12.4 ms"},
		{Age(-5), "0s"}, {Age(119), "119s"}, {Age(120), "2m"}, {Age(7199), "119m"}, {Age(3 * 86400), "3d"},
		{Points(0.0123), "+1.2 pt"}, {Points(-1e-5), "flat"}, {Hours(1.0 / 60), "<0.1"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestRoundingHidesNoLoss(t *testing.T) {
	for ratio, want := range map[float64]string{
		0: "0.0%", 1e-6: "<0.1%", 0.5: "50.0%", 1 - 1e-6: ">99.9%", 1: "100.0%", math.Nextafter(1, 0): "100.0%", 1.02: "102.0%",
	} {
		if got := Percent(ratio, 1); got != want {
			t.Errorf("%g is %s, want %s", ratio, got, want)
		}
	}
}
