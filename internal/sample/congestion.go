package sample

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// congestionSign shows one way in which flow control holds a port back. Some of that is normal
// under load, so a port stands out only against the others, or when it is severe.
type congestionSign struct {
	kind Oddity
	// value measures how much a port was held back. It is absent for a port that lacks the counter.
	value func(*activity) host.Reading[float64]
	least float64
	// severe reports whether a value is a finding however the other ports do. It may be nil.
	severe func(a *activity, value float64) bool
	// message has one %s for the value, which write formats.
	message string
	write   func(float64) string
	advice  string
}

const heldBackAdvice = "A switch or a host further along its path cannot keep up. " +
	"Look for a degraded link or a narrow PCIe bus on the hosts that it sends to, " +
	"and run `ib_exporter fabric` to look for a slow link between switches."

func congestionSigns() []congestionSign {
	percent := func(share float64) string { return unit.Percent(min(1, share), 0) }
	timeShare := func(name string) func(*activity) host.Reading[float64] {
		return func(a *activity) host.Reading[float64] { return ratio(a, name, a.seconds*1e6) }
	}
	severeShare := func(_ *activity, share float64) bool { return share >= SevereShare }
	return []congestionSign{{
		kind:    OddPauses,
		value:   timeShare(timePausing),
		least:   OddPauseShare,
		severe:  severeShare,
		message: "paused its switch for %s of the time",
		write:   percent,
		advice: "This host takes in data more slowly than it arrives. Check the adapter's PCIe link, " +
			"and that the job's buffers are on a GPU or NUMA node near it.",
	}, {
		kind:    OddPauses,
		value:   timeShare(timePaused),
		least:   OddPauseShare,
		severe:  severeShare,
		message: "was paused by its switch for %s of the time",
		write:   percent,
		advice:  heldBackAdvice,
	}, {
		kind:    OddPauses,
		value:   pauseFrameRate,
		least:   1000,
		message: "received %s pause frames a second",
		write:   unit.Figure,
		advice:  heldBackAdvice,
	}, {
		kind:    OddWaits,
		value:   waitRate,
		least:   OddWaitRate,
		severe:  waitsCostMuchTraffic,
		message: "waited to send for %s million ticks a second",
		write:   func(ticks float64) string { return unit.Figure(ticks / 1e6) },
		advice:  heldBackAdvice,
	}, {
		kind:    OddWaits,
		value:   slowDownShare,
		least:   0.01,
		message: "was told to slow down for %s of its packets",
		write:   percent,
		advice:  heldBackAdvice,
	}}
}

// pauseFrameRate is absent for a port that counts the time paused, which says more.
func pauseFrameRate(a *activity) host.Reading[float64] {
	if a.counted(timePaused) {
		return host.Reading[float64]{}
	}
	return ratio(a, pauseFrames, a.seconds)
}

func waitRate(a *activity) host.Reading[float64] { return ratio(a, waitTicks, a.waitSeconds) }

func waitsCostMuchTraffic(a *activity, ticksPerSecond float64) bool {
	return ticksPerSecond*shortestTick >= SevereShare*a.rises[bytesSent]/a.seconds
}

// slowDownShare is a busy port's congestion notifications per packet sent.
func slowDownShare(a *activity) host.Reading[float64] {
	if !a.busy() {
		return host.Reading[float64]{}
	}
	return ratio(a, slowDowns, a.rises[packetsSent])
}

func ratio(a *activity, name string, whole float64) host.Reading[float64] {
	if !a.counted(name) || whole <= 0 {
		return host.Reading[float64]{}
	}
	return host.Read(a.rises[name] / whole)
}

// comparableShare is the least traffic, as a share of a rail's own, that another rail must carry for
// its ports to be compared with that rail's. A lightly used rail hardly waits, so it says nothing of what is normal
// under load.
const comparableShare = 0.5

// usualFor returns the median value of the busy ports on the rails that are comparable
// with this one. It is absent if none of those ports counts the value.
func (sign congestionSign) usualFor(rail *railCase, ports []*activity) host.Reading[float64] {
	var values []float64
	for _, a := range ports {
		if value := sign.value(a); value.OK && a.busy() && a.rail.usual >= comparableShare*rail.usual {
			values = append(values, value.Value)
		}
	}
	return host.Reading[float64]{Value: stats.LowerMedian(values), OK: len(values) > 0}
}

// checkCongestion gives a port one finding of each kind at most.
func (j *judge) checkCongestion() {
	type portAndKind struct {
		port *activity
		kind Oddity
	}
	reported := map[portAndKind]bool{}
	for _, sign := range congestionSigns() {
		medians := map[*railCase]host.Reading[float64]{}
		for _, a := range j.ports {
			value := sign.value(a).Value
			if value < sign.least || a.mostlyProbes || reported[portAndKind{a, sign.kind}] {
				continue
			}
			median, known := medians[a.rail]
			if !known {
				median = sign.usualFor(a.rail, j.ports)
				medians[a.rail] = median
			}
			message := fmt.Sprintf(sign.message, sign.write(value))
			odd := median.OK && value >= OddFactor*median.Value
			if odd && value < 100*median.Value {
				message += fmt.Sprintf(", %.0f times the median of the busy ports", value/median.Value)
			} else if odd {
				message += ", which most busy ports hardly did"
			}
			if odd || sign.severe != nil && sign.severe(a, value) {
				reported[portAndKind{a, sign.kind}] = true
				j.report(sign.kind, a, value/sign.least, message, sign.advice)
			}
		}
	}
}
