package capacity

import (
	"fmt"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// percent never rounds a small loss away to a perfect 0% or 100%.
func percent(ratio float64, decimals int) string {
	const noise = 1e-9 // What summing floats leaves of an exact figure.
	format := func(percentage float64) string { return strconv.FormatFloat(percentage, 'f', decimals, 64) + "%" }
	unit := 1.0
	for range decimals {
		unit /= 10
	}
	switch text := format(100 * ratio); {
	case text == format(0) && ratio > noise:
		return "<" + format(unit)
	case text == format(100) && ratio < 1-noise:
		return ">" + format(100-unit)
	default:
		return text
	}
}

// bitRate uses the units that links are sold in.
func bitRate(bytesPerSecond float64) string {
	switch gbps := bytesPerSecond / link.BytesPerGigabit; {
	case gbps == 0:
		return "0"
	case gbps >= 1000:
		return fmt.Sprintf("%.2f Tb/s", gbps/1000)
	case gbps >= 1:
		return fmt.Sprintf("%.1f Gb/s", gbps)
	default:
		return fmt.Sprintf("%.1f Mb/s", gbps*1000)
	}
}

func hours(value float64) string {
	if value > 0 && value < 0.05 {
		return "<0.1"
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

// points writes a trend in percentage points.
func points(trend *float64) string {
	if trend == nil {
		return "-"
	}
	if text := fmt.Sprintf("%+.1f pt", 100**trend); text[1:] != "0.0 pt" {
		return text
	}
	return "flat"
}
