package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// peerStatus is what a peer has reported of its port on one rail.
type peerStatus struct {
	peer.Offer
	node, instance string
	// asked is when the request was sent. The peer's ages are counted back from it, so its results never
	// look newer than they are.
	asked time.Time
}

// statusOn picks the port on a rail out of a peer's hello. offered is false if the peer has none there.
func statusOn(hello peer.Hello, rail string, asked time.Time) (status peerStatus, offered bool) {
	status = peerStatus{node: hello.Node, instance: hello.Instance, asked: asked}
	for i := range hello.Ports {
		if hello.Ports[i].Rail == rail {
			status.Offer = hello.Ports[i]
			return status, true
		}
	}
	return status, false
}

func (s *peerStatus) standing(kind probe.Kind) peer.Standing {
	switch kind {
	case probe.Latency:
		return s.Latency
	case probe.Burst:
		return s.Burst
	default:
		return s.Bandwidth
	}
}

// lastGood is when the peer last had a good result with another node; zero if never. against is the
// grade of this port's result with the peer. If that passed no data, any latency result of the peer
// counts as good.
func (s *peerStatus) lastGood(kind probe.Kind, against probe.Grade) time.Time {
	ago := s.standing(kind).LastGoodAgo
	if kind == probe.Latency && against == probe.GradeUnreachable && s.ReachedAgo > 0 {
		ago = s.ReachedAgo
	}
	if ago > 0 {
		return s.asked.Add(-ago)
	}
	return time.Time{}
}

// refusal is the error with which the peer would decline a bandwidth probe now, or nil.
func (s *peerStatus) refusal() error {
	if s.Declines == "" {
		return nil
	}
	reason := s.Declines
	if reason.Class() != probe.Yield && reason != probe.Disabled { // From a newer version.
		reason = probe.Busy
	}
	return gate.Declined(reason, true)
}
