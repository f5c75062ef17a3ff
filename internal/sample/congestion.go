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
		OddPauses, timeShare(timePausing), OddPauseShare, severeShare, "paused its switch for %s of the time", percent,
		"This host takes in data more slowly than it arrives. Check the adapter's PCIe link, " +
			"and that the job's buffers are on a GPU or NUMA node near it.",
	}, {
		OddPauses, timeShare(timePaused), OddPauseShare, severeShare, "was paused by its switch for %s of the time",
		percent, heldBackAdvice,
	}, {
		OddPauses, func(a *activity) host.Reading[float64] {
			if a.counted(timePaused) {
				return host.Reading[float64]{}
			}
			return ratio(a, pauseFrames, a.seconds)
		}, 1000, nil, "received %s pause frames a second", unit.Figure, heldBackAdvice,
	}, {
		OddWaits, func(a *activity) host.Reading[float64] { return ratio(a, waitTicks, a.waitSeconds) }, OddWaitRate,
		func(a *activity, ticks float64) bool {
			return ticks*shortestTick >= SevereShare*a.rises[bytesSent]/a.seconds
		},
		"waited to send for %s million ticks a second",
		func(ticks float64) string { return unit.Figure(ticks / 1e6) }, heldBackAdvice,
	}, {
		OddWaits, func(a *activity) host.Reading[float64] {
			if !a.busy() {
				return host.Reading[float64]{}
			}
			return ratio(a, slowDowns, a.rises[packetsSent])
		}, 0.01, nil, "was told to slow down for %s of its packets", percent, heldBackAdvice,
	}}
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
func (h congestionSign) usualFor(rail *railCase, ports []*activity) host.Reading[float64] {
	var values []float64
	for _, a := range ports {
		if value := h.value(a); value.OK && a.busy() && a.rail.usual >= comparableShare*rail.usual {
			values = append(values, value.Value)
		}
	}
	return host.Reading[float64]{Value: stats.LowerMedian(values), OK: len(values) > 0}
}

// checkCongestion gives a port one finding of each kind at most.
func (j *judge) checkCongestion() {
	type found struct {
		port *activity
		kind Oddity
	}
	reported := map[found]bool{}
	for _, h := range congestionSigns() {
		medians := map[*railCase]host.Reading[float64]{}
		for _, a := range j.ports {
			value := h.value(a).Value
			if value < h.least || a.mostlyProbes || reported[found{a, h.kind}] {
				continue
			}
			median, known := medians[a.rail]
			if !known {
				median = h.usualFor(a.rail, j.ports)
				medians[a.rail] = median
			}
			message := fmt.Sprintf(h.message, h.write(value))
			odd := median.OK && value >= OddFactor*median.Value
			if odd && value < 100*median.Value {
				message += fmt.Sprintf(", %.0f times the median of the busy ports", value/median.Value)
			} else if odd {
				message += ", which most busy ports hardly did"
			}
			if odd || h.severe != nil && h.severe(a, value) {
				reported[found{a, h.kind}] = true
				j.report(h.kind, a, value/h.least, message, h.advice)
			}
		}
	}
}
