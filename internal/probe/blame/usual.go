package blame

import (
	"math"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// usualOf is how many of a port's own results, and of its peers' reports, say what is usual. An upper quartile of
// so many outlasts a few wild results either way.
const usualOf = 16

// Usual is what a port and its like have shown in one kind of probe, on paths of one ceiling. Rates are in bytes per
// second. The zero value knows nothing.
type Usual struct {
	recent []float64
	// Shown is the upper quartile of the port's own results, as of the last time that it did well.
	Shown float64
	peers []report
}

type report struct {
	peer  string
	shown float64
}

// Add adds one of the port's own results, good or slow.
func (u *Usual) Add(rate float64) {
	if len(u.recent) == usualOf {
		u.recent = slices.Delete(u.recent, 0, 1)
	}
	u.recent = append(u.recent, rate)
}

// Accept takes the latest results for the port's normal ones. Call it when the port has done well.
func (u *Usual) Accept() {
	if len(u.recent) > 0 {
		var buffer [usualOf]float64
		sorted := buffer[:copy(buffer[:], u.recent)]
		slices.Sort(sorted)
		u.Shown = sorted[len(sorted)*3/4]
	}
}

// Raise is like Accept, but never lowers what the port has shown. One lucky result of a slow port must not do that.
func (u *Usual) Raise() {
	before := u.Shown
	u.Accept()
	u.Shown = max(u.Shown, before)
}

// Hear notes what a peer has shown, unless that is 0.
func (u *Usual) Hear(peer string, shown float64) {
	if shown <= 0 {
		return
	}
	u.peers = slices.DeleteFunc(u.peers, func(old report) bool { return old.peer == peer })
	if len(u.peers) == usualOf {
		u.peers = slices.Delete(u.peers, 0, 1)
	}
	u.peers = append(u.peers, report{peer, shown})
}

// Rate is the greater of what the port has shown and of its peers' median. It is 0 if neither is known.
func (u *Usual) Rate() float64 {
	shown := make([]float64, len(u.peers))
	for i, other := range u.peers {
		shown[i] = other.shown
	}
	return max(u.Shown, stats.Median(shown))
}

// PeerRange is the lowest and the highest of what its peers have shown.
func (u *Usual) PeerRange() (lowest, highest float64) {
	lowest = math.Inf(1)
	for _, other := range u.peers {
		lowest = min(lowest, other.shown)
		highest = max(highest, other.shown)
	}
	return lowest, highest
}
