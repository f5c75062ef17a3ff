package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// symptom is one way in which probes can be bad. Each is judged apart, by the same model.
type symptom int

const (
	// loss is a latency probe that passes no data, and largeLoss a bandwidth probe, as with a wrong MTU.
	loss symptom = iota
	largeLoss
	highLatency
	lowBandwidth
	slowBursts
	symptoms
)

// kind is the probe that shows the symptom.
func (s symptom) kind() probe.Kind {
	return [symptoms]probe.Kind{probe.Latency, probe.Bandwidth, probe.Latency, probe.Bandwidth, probe.Burst}[s]
}

func (s symptom) isLoss() bool { return s == loss || s == largeLoss }

func (s symptom) problem() problem.Kind {
	if s.isLoss() {
		return problem.ProbeUnreachable
	}
	return problem.ProbeSlow
}

// showsInJobs holds for the symptoms that a job's traffic neither hides nor causes.
func (s symptom) showsInJobs() bool { return s == loss || s == slowBursts }

func symptomOf(blame *probe.Blame) symptom {
	for s := range symptoms {
		if s.kind() == blame.Probes && s.problem() == blame.Kind {
			return s
		}
	}
	return lowBandwidth
}

func (s symptom) standingIn(offer *peer.Offer) *peer.Standing {
	return [symptoms]*peer.Standing{&offer.Loss, &offer.LargeLoss, &offer.Latency, &offer.Bandwidth, &offer.Burst}[s]
}

// pace is the time between retests, and the least between two bad results that count as two. It is 20 s by default,
// and half that for loss, which stops jobs.
func (s *Settings) pace(of symptom) time.Duration {
	if of.isLoss() {
		return s.confirmDelay() / 6
	}
	return s.confirmDelay() / 3
}

// crowdedGap takes the place of the pace between two slow results that others' traffic may have caused: bursts, and
// any that may have left the switch. A proof then outlasts most congestion.
func (s *Settings) crowdedGap() time.Duration { return 4 * s.pace(lowBandwidth) }

// spellGap takes its place on a rail where ports have lately been slow for a while, and recovered by themselves.
func (s *Settings) spellGap() time.Duration { return max(s.Interval/3, s.crowdedGap()) }
