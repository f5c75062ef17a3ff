package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
)

// sighting is what a peer has said of its port on one rail.
type sighting struct {
	peer.Offer
	node, instance string
	// asked is when the question left, so ages counted from it err on the old side.
	asked time.Time
}

func sight(hello peer.Hello, rail string, asked time.Time) (seen sighting, offered bool) {
	seen = sighting{node: hello.Node, instance: hello.Instance, asked: asked}
	for i := range hello.Ports {
		if hello.Ports[i].Rail == rail {
			seen.Offer = hello.Ports[i]
			return seen, true
		}
	}
	return seen, false
}

func (s *sighting) standing(kind measure.Kind) peer.Standing {
	switch kind {
	case measure.Latency:
		return s.Latency
	case measure.Burst:
		return s.Burst
	default:
		return s.Bandwidth
	}
}

// well is when the peer last did well with someone else; zero if never. Against
// a path that passes no data, any latency result is well enough.
func (s *sighting) well(kind measure.Kind, against health.Grade) time.Time {
	ago := s.standing(kind).WellAgo
	if kind == measure.Latency && against == health.GradeUnreachable && s.ReachedAgo > 0 {
		ago = s.ReachedAgo
	}
	if ago > 0 {
		return s.asked.Add(-ago)
	}
	return time.Time{}
}

// refusal is the error that a bandwidth probe would meet, or nil.
func (s *sighting) refusal() error {
	if s.Declines == "" {
		return nil
	}
	reason := s.Declines
	if reason.Class() != measure.Yield && reason != measure.Disabled { // From a newer version.
		reason = measure.Busy
	}
	return declined(reason, true)
}
