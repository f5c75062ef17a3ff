package health

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

const (
	// defaultBandwidthShare of a path's ceiling is enough. Healthy paths reach
	// over 90%, and one that has lost half its speed stays below it.
	defaultBandwidthShare = 0.6
	// A write's latency is half a round trip and a read's a whole one.
	defaultMaxWriteLatency = 10 * time.Microsecond
	defaultMaxReadLatency  = 20 * time.Microsecond
	// badRunning results in a row make a path bad. One alone may be noise.
	badRunning = 2
)

// PathCeiling is the lesser of two ends' ceilings, of which 0 is unknown.
func PathCeiling(a, b float64) float64 {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// OnRDMAPath fills in the defaults for a path whose ceiling is in bytes per
// second. A limit that stays zero is not checked: Ethernet's latency differs
// too much between fabrics to have a default, and TCP has no defaults at all.
func (l Limits) OnRDMAPath(layer link.Layer, ceiling float64) Limits {
	if l.MinBandwidth == 0 {
		l.MinBandwidth = defaultBandwidthShare * ceiling
	}
	if layer == link.InfiniBand && l.MaxWriteLatency == 0 {
		l.MaxWriteLatency = defaultMaxWriteLatency
	}
	if layer == link.InfiniBand && l.MaxReadLatency == 0 {
		l.MaxReadLatency = defaultMaxReadLatency
	}
	return l
}

// Figures are what one probe measured: bandwidths in bytes per second, or
// median latencies. A zero field was not measured.
type Figures struct {
	WriteBandwidth, ReadBandwidth float64
	WriteLatency, ReadLatency     time.Duration
}

// Slow reports whether any figure misses its limit.
func (l Limits) Slow(f Figures) bool {
	return below(f.WriteBandwidth, l.MinBandwidth) || below(f.ReadBandwidth, l.MinBandwidth) ||
		above(f.WriteLatency, l.MaxWriteLatency) || above(f.ReadLatency, l.MaxReadLatency)
}

// Shortfall names the figures that miss their limits, like "write 198 Gb/s
// where at least 240 Gb/s is expected". It is empty when none does.
func (l Limits) Shortfall(f Figures) string {
	var slow, misses []string
	if below(f.WriteBandwidth, l.MinBandwidth) {
		slow = append(slow, "write "+bitRate(f.WriteBandwidth))
	}
	if below(f.ReadBandwidth, l.MinBandwidth) {
		slow = append(slow, "read "+bitRate(f.ReadBandwidth))
	}
	if slow != nil {
		misses = append(misses, fmt.Sprintf("%s where at least %s is expected", strings.Join(slow, " and "), bitRate(l.MinBandwidth)))
	}
	if above(f.WriteLatency, l.MaxWriteLatency) {
		misses = append(misses, fmt.Sprintf("write latency %s where at most %s is expected", f.WriteLatency, l.MaxWriteLatency))
	}
	if above(f.ReadLatency, l.MaxReadLatency) {
		misses = append(misses, fmt.Sprintf("read latency %s where at most %s is expected", f.ReadLatency, l.MaxReadLatency))
	}
	return strings.Join(misses, ", and ")
}

func below(value, limit float64) bool       { return value > 0 && value < limit }
func above(value, limit time.Duration) bool { return limit > 0 && value > limit }

// bitRate reads like "198 Gb/s" or "19.6 Mb/s".
func bitRate(bytesPerSecond float64) string {
	value, unit := bytesPerSecond/link.BytesPerGigabit, " Gb/s"
	if value < 1 {
		value, unit = value*1000, " Mb/s"
	}
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64) + unit
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}

// Grade is the verdict on one probe.
type Grade string

// The grades.
const (
	// GradeUnknown says nothing about the path: no probe has run, an exporter
	// failed, or latency was high under a job's load.
	GradeUnknown Grade = "unknown"
	GradeGood    Grade = "good"
	GradeSlow    Grade = "slow"
	// GradeUnreachable is a failure between two working exporters.
	GradeUnreachable Grade = "unreachable"
)

// Bad reports whether the grade counts against the path.
func (g Grade) Bad() bool { return g == GradeSlow || g == GradeUnreachable }

// Grade judges a measurement. Queueing behind a job's traffic is no fault, so
// a result under load can only be good.
func (l Limits) Grade(f Figures, loaded bool) Grade {
	switch {
	case !l.Slow(f):
		return GradeGood
	case loaded:
		return GradeUnknown
	default:
		return GradeSlow
	}
}

// Streak counts a path's bad results since its last good one.
type Streak int

// After is the streak once a probe has got this grade.
func (s Streak) After(grade Grade) Streak {
	switch {
	case grade == GradeGood:
		return 0
	case grade.Bad():
		return s + 1
	default:
		return s
	}
}

// Bad reports whether the path has been slow or failing twice running.
func (s Streak) Bad() bool { return s >= badRunning }
