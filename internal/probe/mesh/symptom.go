package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const (
	// peersInTurn is how many peers a port's retests go round: the witnesses that a proof needs, and one more, since
	// the last two rest. Going round once takes the confirmDelay, in which each can probe another node.
	peersInTurn = blame.WitnessesNeeded + 1
	// lossHaste is how many times faster loss is retested than slowness. It stops jobs, and its probes cost little.
	lossHaste = 2
	// crowdedPaces make a crowdedGap, of 80 s by default. The four or more gaps of a proof then span over 5 minutes,
	// which is how long congestion is taken to last.
	crowdedPaces = 4
	// spellsPerInterval makes a spell last 5 minutes by default. That is a guess at how long a host stays busy.
	spellsPerInterval = 3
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

func symptomOf(found *probe.Blame) symptom {
	for s := range symptoms {
		if s.kind() == found.Probes && s.problem() == found.Kind {
			return s
		}
	}
	return lowBandwidth
}

func (s symptom) standingIn(offer *peer.Offer) *peer.Standing {
	return [symptoms]*peer.Standing{&offer.Loss, &offer.LargeLoss, &offer.Latency, &offer.Bandwidth, &offer.Burst}[s]
}

// pace is the time between retests, and the least between two bad results that count as two. It is 20 s by default,
// and 10 s for loss.
func (s *Settings) pace(of symptom) time.Duration {
	if of.isLoss() {
		return s.confirmDelay() / (peersInTurn * lossHaste)
	}
	return s.confirmDelay() / peersInTurn
}

// crowdedGap takes the place of the pace between two slow results that others' traffic may have caused: bursts, and
// any that may have left the switch. A proof then outlasts most congestion.
func (s *Settings) crowdedGap() time.Duration { return crowdedPaces * s.pace(lowBandwidth) }

// spellGap takes its place on a rail where ports have lately been slow for a while, and recovered by themselves.
func (s *Settings) spellGap() time.Duration {
	return max(s.Interval/spellsPerInterval, s.crowdedGap())
}
