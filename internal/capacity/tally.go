package capacity

import (
	"maps"
	"math"
	"slices"
	"time"
)

// reading is every measure of a group in one step.
type reading [measureCount]float64

// utilisationBins sets the resolution of the 95th percentile. Bins keep the
// memory of a long report independent of its number of steps.
const utilisationBins = 1000

const secondsPerHour = 3600

// tally integrates readings over time. Steps are whole seconds, so its counts are exact.
type tally struct {
	// integral is each measure times seconds.
	integral reading
	// downBytes and degradedBytes are what single links are known to have lost in each way.
	downBytes, degradedBytes float64
	// These are the seconds for which any link has a state, a traffic figure and a probe result.
	stateSeconds, trafficSeconds, probeSeconds float64
	// binSeconds is the seconds spent at each utilisation, until close turns it into p95.
	binSeconds map[int]float64
	p95        float64
}

func (t *tally) add(r reading, seconds float64) {
	for m, value := range r {
		t.integral[m] += value * seconds
	}
	t.stateSeconds += seconds
	if r[usable] > 0 {
		t.trafficSeconds += seconds
		if t.binSeconds == nil {
			t.binSeconds = map[int]float64{}
		}
		// A rate looks back 5 minutes, so it can exceed a link that has just slowed.
		utilisation := min(r[used]/r[usable], 1)
		t.binSeconds[int(math.Round(utilisation*utilisationBins))] += seconds
	}
	if r[ceiling] > 0 {
		t.probeSeconds += seconds
	}
}

// close finds the lowest utilisation that was not exceeded 95% of the time.
func (t *tally) close() {
	remaining := t.trafficSeconds * 95 / 100
	for _, bin := range slices.Sorted(maps.Keys(t.binSeconds)) {
		remaining -= t.binSeconds[bin]
		if remaining <= 0 {
			t.p95 = float64(bin) / utilisationBins
			break
		}
	}
	t.binSeconds = nil
}

// downShare is the part of the loss that dead links caused. Where the server
// keeps no losses of single links, a dead one is taken to be of average rate.
func (t *tally) downShare() float64 {
	sum := t.integral
	switch {
	case sum[linksDown] == 0:
		return 0
	case sum[linksDegraded] == 0:
		return 1
	case t.downBytes+t.degradedBytes > 0:
		return t.downBytes / (t.downBytes + t.degradedBytes)
	default:
		lostToDown := sum[linksDown] * sum[expected] / sum[links]
		return min(lostToDown/sum[lost], 1)
	}
}

func (t *tally) figures(span Range, peakLinks float64) Figures {
	figures := Figures{Range: span}
	sum := t.integral
	coverage := func(m measure) float64 { return min(sum[m]/(peakLinks*span.duration().Seconds()), 1) }
	if sum[links] > 0 && sum[expected] > 0 {
		figures.State = &State{
			Coverage:      coverage(links),
			Availability:  1 - sum[linksDown]/sum[links],
			DownHours:     sum[linksDown] / secondsPerHour,
			DegradedHours: sum[linksDegraded] / secondsPerHour,
			Expected:      sum[expected] / t.stateSeconds,
			Negotiated:    sum[negotiated] / t.stateSeconds,
			Lost:          sum[lost] / t.stateSeconds,
			LostRatio:     sum[lost] / sum[expected],
		}
		figures.State.LostDownRatio = figures.State.LostRatio * t.downShare()
		figures.State.LostDegradedRatio = figures.State.LostRatio - figures.State.LostDownRatio
	}
	if t.trafficSeconds > 0 {
		figures.Traffic = &Traffic{
			Coverage: coverage(linksMetered),
			Used:     sum[used] / t.trafficSeconds,
			Mean:     sum[used] / sum[usable],
			P95:      t.p95,
		}
	}
	if t.probeSeconds > 0 {
		figures.Probes = &Probes{
			Coverage: coverage(linksMeasured),
			Measured: sum[measured] / t.probeSeconds,
			Ceiling:  sum[ceiling] / t.probeSeconds,
			Ratio:    sum[measured] / sum[ceiling],
		}
	}
	return figures
}

// trend fits a least-squares line through the mean utilisation of whole days.
// Part of a day is left out: it would bend the line by the daily cycle.
type trend struct {
	origin time.Time
	// n counts the days. The others are the sums of x, y, x times x and x times y.
	n, x, y, xx, xy float64
}

const (
	minTrendDays = 7
	minTrendDay  = 20 * time.Hour
	trendHorizon = 30 * 24 * time.Hour
)

func (t *trend) add(day Range, traffic *tally) {
	if traffic.trafficSeconds < minTrendDay.Seconds() {
		return
	}
	if t.n == 0 {
		t.origin = day.From
	}
	x := float64(day.From.Sub(t.origin)) / float64(trendHorizon)
	y := traffic.integral[used] / traffic.integral[usable]
	t.n++
	t.x += x
	t.y += y
	t.xx += x * x
	t.xy += x * y
}

func (t *trend) slope() *float64 {
	if t.n < minTrendDays {
		return nil
	}
	return new((t.n*t.xy - t.x*t.y) / (t.n*t.xx - t.x*t.x))
}
