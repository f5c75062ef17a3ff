package mesh

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// usualRates are what a port and its like have shown. Paths of different ceilings are never compared.
type usualRates struct {
	classes []*rateClass
	// shown is what the port tells its peers. The slice is replaced, never modified.
	shown []peer.Shown
}

type rateClass struct {
	ceiling           float64
	bandwidth, bursts blame.Usual
	// proven is true once the port has made bursts while its bandwidth was good. What one queue pair can do differs
	// between hosts, so from then on only its own bursts say what to expect. Until then its peers' do too, if they agree.
	proven bool
}

func (u *usualRates) class(ceiling float64) *rateClass {
	for _, class := range u.classes {
		if class.ceiling == ceiling {
			return class
		}
	}
	if len(u.classes) == peer.MaxShown {
		u.classes = slices.Delete(u.classes, 0, 1)
	}
	u.classes = append(u.classes, &rateClass{ceiling: ceiling})
	return u.classes[len(u.classes)-1]
}

// usualFor returns the rate that is usual for a bandwidth probe or a burst on the attempt's path, or 0.
func (r *results) usualFor(a *attempt) float64 {
	if a.kind == probe.Latency || a.err != nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	class := r.usual.class(a.ceiling)
	theirs := a.peer.ShownAt(a.ceiling)
	class.bandwidth.Hear(a.peer.node, theirs.Bandwidth)
	if a.kind == probe.Bandwidth {
		return class.bandwidth.Rate()
	}
	class.bursts.Hear(a.peer.node, theirs.Burst)
	usual := class.bursts.Shown
	if !class.proven && probe.BurstsAgree(class.bursts.PeerRange()) {
		usual = class.bursts.Rate()
	}
	if blamed := r.evidence[slowBursts].blame; blamed != nil { // It may be from before a restart.
		usual = max(usual, blamed.Limits.UsualBursts())
	}
	return usual
}

// add learns from a graded attempt.
func (u *usualRates) add(a *attempt) {
	if a.kind == probe.Latency || a.err != nil || a.loaded {
		return
	}
	class := u.class(a.ceiling)
	rate := min(a.result.Write.BytesPerSecond, a.result.Read.BytesPerSecond)
	if a.kind == probe.Burst {
		class.bursts.Add(rate)
	} else {
		class.bandwidth.Add(rate)
	}
	if a.grade != probe.GradeGood {
		return
	}
	if a.kind == probe.Burst {
		class.bursts.Raise()
	} else {
		class.bursts.Accept()
		class.bandwidth.Accept()
		class.proven = class.bursts.Shown > 0
	}
	u.shown = make([]peer.Shown, len(u.classes))
	for i, class := range u.classes {
		u.shown[i] = peer.Shown{Ceiling: class.ceiling, Bandwidth: class.bandwidth.Shown, Burst: class.bursts.Shown}
	}
}
