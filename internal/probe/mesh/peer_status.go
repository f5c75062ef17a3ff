package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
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

// lastGood is when the peer was last free of a symptom with another node; zero if never.
func (s *peerStatus) lastGood(of symptom) time.Time {
	if ago := of.standingIn(&s.Offer).LastGoodAgo; ago > 0 {
		return s.asked.Add(-ago)
	}
	return time.Time{}
}

// noise is the peer's chance of having a symptom with another node. Bandwidth probes are rare, and so are bursts that
// meet no job, so their short records are eked out with those of more frequent probes. Bursts that leave the switch
// have noise of their own, which no other probe shows.
func (s *peerStatus) noise(of symptom, relation link.Relation) float64 {
	var kin probe.SlowCount
	switch {
	case of == lowBandwidth:
		kin = s.Burst.SlowCount
	case of == largeLoss:
		kin = s.Loss.SlowCount
	case of == slowBursts && relation == link.SameSwitch:
		kin = s.Latency.SlowCount
	}
	return blame.Noise(of.standingIn(&s.Offer).SlowCount, kin)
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
