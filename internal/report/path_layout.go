package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// hostPath is a path with the host that starts it.
type hostPath struct {
	*Path
	host *Host
	// name is the host's, or empty in its own report.
	name string
}

func (h *Host) ownPaths(name string) (paths []hostPath) {
	for i := range h.Paths {
		paths = append(paths, hostPath{&h.Paths[i], h, name})
	}
	return paths
}

func (p hostPath) from() string { return cmp.Or(join(" ", p.name, p.label()), p.host.Node) }

func (p hostPath) to() string {
	to := join(" ", p.Peer, p.peerPlace().label())
	if p.Transport == probe.TCP {
		to += " (TCP)"
	}
	return to
}

// unblamedPaths are the bad paths that no problem accounts for. find returns a
// peer's report, if there is one.
func unblamedPaths(paths []hostPath, find func(node string) *Host) (unblamed []hostPath) {
	for _, path := range paths {
		if !path.Bad || path.host.blames(path.Place) {
			continue
		}
		if peer := find(path.Peer); peer == nil || !peer.blames(path.peerPlace()) {
			unblamed = append(unblamed, path)
		}
	}
	return unblamed
}

func badPathSection(paths []hostPath) section {
	s := section{
		Title: "Bad paths",
		Caption: "Slow or failing twice running, with no port in this report blamed. The fault may be at either end or " +
			"on a switch between them: run `ib_exporter probe` from each end to a third host.",
	}
	for _, path := range paths {
		s.Items = append(s.Items, item{
			Level: health.LevelWarning, Label: path.from() + " to " + path.to(),
			Text: join("; ", path.Bandwidth.trouble(probe.Bandwidth), path.Latency.trouble(probe.Latency)),
		})
	}
	return s
}

func (o Outcome) trouble(kind probe.Kind) string {
	switch o.Grade {
	case health.GradeSlow:
		return join(": ", "slow", o.Shortfall)
	case health.GradeGood:
		return ""
	default:
		return join(": ", string(kind)+" "+o.verdict(false), o.Error)
	}
}

func bandwidthSection(paths []hostPath) section {
	g := newGrid("FROM", "TO", "WRITE", "READ", "MINIMUM", "CEILING", "AGE", "RESULT")
	g.AlignRight("WRITE", "READ", "MINIMUM", "CEILING", "AGE")
	for _, p := range paths {
		o := p.Bandwidth
		g.add(o.level(), p.from(), p.to(), gigabits(o.Write.BytesPerSecond), gigabits(o.Read.BytesPerSecond),
			gigabits(p.MinBandwidth), gigabits(p.Ceiling), o.age(), o.verdict(p.MinBandwidth > 0))
	}
	return section{Title: "Bandwidth", Caption: "In Gb/s.", Tables: []*grid{g}}
}

func latencySection(paths []hostPath) section {
	g := newGrid("FROM", "TO", "WRITE", "P99", "MAXIMUM", "READ", "P99", "MAXIMUM", "AGE", "RESULT")
	g.AlignRight("WRITE", "READ", "P99", "MAXIMUM", "AGE")
	for _, p := range paths {
		o := p.Latency
		g.add(o.level(), p.from(), p.to(), microseconds(o.Write.Median), microseconds(o.Write.P99), microseconds(p.MaxWriteLatency),
			microseconds(o.Read.Median), microseconds(o.Read.P99), microseconds(p.MaxReadLatency), o.age(), o.verdict(p.MaxWriteLatency+p.MaxReadLatency > 0))
	}
	return section{Title: "Latency", Caption: "In microseconds; the median is judged. A write is half a round trip, a read a whole one.", Tables: []*grid{g}}
}

// shownAttempts keeps the inventory within reach. The JSON has them all.
const shownAttempts = 20

func (h *Host) recentSection() section {
	g := newGrid("AGE", "PORT", "PEER", "PROBE", "RESULT", "DETAIL")
	g.AlignRight("AGE")
	for _, a := range h.Recent[:min(len(h.Recent), shownAttempts)] {
		g.add(a.level(), a.age(), a.label(), a.Peer, fmt.Sprintf("%s, %s", a.Kind, a.Purpose), a.verdict(false),
			cmp.Or(a.Error, join(", ", a.Write.words("write"), a.Read.words("read"))))
	}
	return section{Title: "Recent probes", Caption: "Latency probes that went well are left out.", Tables: []*grid{g}}
}

func (s Sample) words(operation string) string {
	switch {
	case s.BytesPerSecond > 0:
		return fmt.Sprintf("%s %s Gb/s", operation, gigabits(s.BytesPerSecond))
	case s.Median > 0:
		return fmt.Sprintf("%s %s µs", operation, microseconds(s.Median))
	default:
		return ""
	}
}

func (o Outcome) level() health.Level {
	switch {
	case o.Grade.Bad():
		return health.LevelWarning
	case o.Reason != "" && !o.Reason.Skip():
		return health.LevelUnknown
	default:
		return ""
	}
}

// verdict calls a result good only if it is shown beside a limit that it met.
func (o Outcome) verdict(limited bool) string {
	var grade, attempt string
	switch {
	case o.Grade == health.GradeGood && !limited:
		grade = "measured"
	case o.Grade != health.GradeUnknown:
		grade = string(o.Grade)
	case o.Write != Sample{}:
		grade = "not judged"
	}
	switch {
	case o.Reason == "" || string(o.Reason) == grade:
	case o.Reason.Skip():
		attempt = "skipped: " + string(o.Reason)
	default:
		attempt = "failed: " + string(o.Reason)
	}
	return cmp.Or(join(", then ", grade, attempt), "pending")
}

func (o Outcome) age() string {
	const minute, hour, day = 60, 3600, 86400
	if o.Age == nil {
		return ""
	}
	switch seconds := *o.Age; {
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

func gigabits(bytesPerSecond float64) string { return figure(bytesPerSecond / link.BytesPerGigabit) }

func microseconds(seconds float64) string { return figure(seconds * 1e6) }

// figure has three significant digits or more, and is empty for what was not measured.
func figure(value float64) string {
	if value <= 0 {
		return ""
	}
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
