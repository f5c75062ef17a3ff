// Package unit writes quantities for people, the same way in every message and report.
package unit

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Figure has three significant digits, or all of them from 100 up. It is empty
// for 0, which stands for not measured.
func Figure(value float64) string {
	switch {
	case !(value > 0):
		return ""
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}

// Gigabits is a Figure for a column whose unit is Gb/s.
func Gigabits(bytesPerSecond float64) string { return Figure(bytesPerSecond / link.BytesPerGigabit) }

// Microseconds is a Figure for a column whose unit is the microsecond.
func Microseconds(seconds float64) string { return Figure(seconds * 1e6) }

// BitRate uses the units that links are sold in: "19.6 Mb/s", "198 Gb/s" or "1.6 Tb/s".
func BitRate(bytesPerSecond float64) string {
	switch gbps := bytesPerSecond / link.BytesPerGigabit; {
	case !(gbps > 0):
		return "0"
	case gbps >= 1000:
		return Figure(gbps/1000) + " Tb/s"
	case gbps >= 1:
		return Figure(gbps) + " Gb/s"
	case gbps >= 0.001:
		return Figure(gbps*1e3) + " Mb/s"
	default:
		return Figure(gbps*1e6) + " kb/s"
	}
}

// Latency reads like "4.5 µs" or "12.4 ms".
func Latency(d time.Duration) string {
	if d >= time.Millisecond {
		return Figure(d.Seconds()*1e3) + " ms"
	}
	return Microseconds(d.Seconds()) + " µs"
}

// Age reads like "45s", "12m", "3h" or "9d".
func Age(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	seconds = max(seconds, 0)
	switch {
	case seconds < 2*minute:
		return fmt.Sprintf("%.0fs", seconds)
	case seconds < 2*hour:
		return fmt.Sprintf("%.0fm", math.Floor(seconds/minute))
	case seconds < 2*day:
		return fmt.Sprintf("%.0fh", math.Floor(seconds/hour))
	default:
		return fmt.Sprintf("%.0fd", math.Floor(seconds/day))
	}
}

// Span reads like "45 s", "12 min", "6.5 h" or "3.2 days".
func Span(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch {
	case seconds < 2*minute:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 2*hour:
		return fmt.Sprintf("%.0f min", seconds/minute)
	case seconds < 2*day:
		return fmt.Sprintf("%.1f h", seconds/hour)
	default:
		return fmt.Sprintf("%.1f days", seconds/day)
	}
}

// Time reads like "2026-03-01T03:00:00Z".
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Percent never rounds a small loss away to a perfect 0% or 100%.
func Percent(ratio float64, decimals int) string {
	const noise = 1e-9 // noise is the largest error that summing floats adds to an exact figure.
	format := func(percentage float64) string { return strconv.FormatFloat(percentage, 'f', decimals, 64) + "%" }
	least := 1.0
	for range decimals {
		least /= 10
	}
	switch text := format(100 * ratio); {
	case text == format(0) && ratio > noise:
		return "<" + format(least)
	case text == format(100) && ratio < 1-noise:
		return ">" + format(100-least)
	default:
		return text
	}
}

// Hours never rounds a short time away to 0.
func Hours(value float64) string {
	if value > 0 && value < 0.05 {
		return "<0.1"
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

// Points is a change of a ratio in percentage points.
func Points(change float64) string {
	if text := fmt.Sprintf("%+.1f pt", 100*change); text[1:] != "0.0 pt" {
		return text
	}
	return "flat"
}
