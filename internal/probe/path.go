package probe

import (
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// defaultBandwidthShare of what is expected of a path is enough. One that has lost half its speed stays below it.
	defaultBandwidthShare = 0.6
	// burstShare takes its place for bursts. One queue pair does not fill a fast link, so a link that has lost half
	// its speed still gives it about two thirds.
	burstShare = 0.75
	// lowShare of its ceiling is less than a sound port on a well set-up host reaches at best, which is over 90%.
	lowShare = 0.75
	// A write's latency is half a round trip and a read's a whole one.
	defaultMaxWriteLatency = 10 * time.Microsecond
	defaultMaxReadLatency  = 20 * time.Microsecond
	// BadRunning is how many bad results in a row make a path bad. One alone may be noise.
	BadRunning = 2
)

// PathCeiling is the lower of two ends' ceilings. A ceiling of 0 is unknown, and is ignored.
func PathCeiling(a, b float64) float64 {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// OnPath fills in the defaults for a path of which so many bytes per second are expected: see Caveats.Expected.
// A limit that stays zero is not checked: Ethernet's latency differs
// too much between fabrics to have a default, and TCP has no defaults at all.
func (l Limits) OnPath(transport Transport, layer link.Layer, expected float64) Limits {
	if transport == TCP {
		return l
	}
	if l.MinBandwidth == 0 {
		l.MinBandwidth = defaultBandwidthShare * expected
	}
	if layer == link.InfiniBand && l.MaxWriteLatency == 0 {
		l.MaxWriteLatency = defaultMaxWriteLatency
	}
	if layer == link.InfiniBand && l.MaxReadLatency == 0 {
		l.MaxReadLatency = defaultMaxReadLatency
	}
	return l
}

// OnBursts returns the limit of bursts that usually reach so many bytes per second. A declared bandwidth is that of
// several queue pairs, so it can only lower this limit. Over TCP, bursts are judged only if there is one.
func (l Limits) OnBursts(transport Transport, usual float64) Limits {
	if usual == 0 || transport == TCP && l.MinBandwidth == 0 {
		return Limits{}
	}
	return Limits{MinBandwidth: PathCeiling(l.MinBandwidth, burstShare*usual)}
}

// UsualBursts undoes OnBursts.
func (l Limits) UsualBursts() float64 { return l.MinBandwidth / burstShare }

// BurstsAgree reports whether the lowest of several ports' usual bursts would pass by the highest.
func BurstsAgree(lowest, highest float64) bool { return lowest >= burstShare*highest }

// FarBelow reports whether a port's best bandwidth is far below its ceiling. That rests on a guess about hardware,
// so it blames no port. It shows a fleet that is slow everywhere, which no comparison can.
func FarBelow(best, ceiling float64) bool { return Below(best, lowShare*ceiling) }

// Slow reports whether any figure misses its limit.
func (l Limits) Slow(r Result) bool {
	return Below(r.Write.BytesPerSecond, l.MinBandwidth) || Below(r.Read.BytesPerSecond, l.MinBandwidth) ||
		above(r.Write.Median, l.MaxWriteLatency) || above(r.Read.Median, l.MaxReadLatency)
}

// Shortfall names the figures that miss their limits, like "write 198 Gb/s
// where at least 240 Gb/s is expected". It is empty when none does.
func (l Limits) Shortfall(r Result) string {
	var slow, misses []string
	if Below(r.Write.BytesPerSecond, l.MinBandwidth) {
		slow = append(slow, "write "+unit.BitRate(r.Write.BytesPerSecond))
	}
	if Below(r.Read.BytesPerSecond, l.MinBandwidth) {
		slow = append(slow, "read "+unit.BitRate(r.Read.BytesPerSecond))
	}
	if slow != nil {
		misses = append(misses,
			fmt.Sprintf("%s where at least %s is expected", strings.Join(slow, " and "), unit.BitRate(l.MinBandwidth)))
	}
	if above(r.Write.Median, l.MaxWriteLatency) {
		misses = append(misses,
			fmt.Sprintf("write latency %s where at most %s is expected", unit.Latency(r.Write.Median),
				unit.Latency(l.MaxWriteLatency)))
	}
	if above(r.Read.Median, l.MaxReadLatency) {
		misses = append(misses,
			fmt.Sprintf("read latency %s where at most %s is expected", unit.Latency(r.Read.Median),
				unit.Latency(l.MaxReadLatency)))
	}
	return strings.Join(misses, ", and ")
}

// Below reports whether a figure was measured and misses its lower limit.
func Below(value, limit float64) bool       { return value > 0 && value < limit }
func above(value, limit time.Duration) bool { return limit > 0 && value > limit }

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

// Grade judges a probe, whose reason is empty if it gave a result. Queueing
// behind a job's traffic is no fault, so a result under load can only be good.
func (l Limits) Grade(r Result, reason Reason, loaded bool) Grade {
	switch {
	case reason == Unreachable:
		return GradeUnreachable
	case reason != "":
		return GradeUnknown
	case !l.Slow(r):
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
func (s Streak) Bad() bool { return s >= BadRunning }
