package blame

import "github.com/ib-exporter/ib_exporter/internal/probe"

// usualLoss is the share of latency probes that a sound path is allowed to lose. Unlike slowness, loss is not judged
// by what is usual on the rail: a fabric that loses more everywhere has a fault.
const usualLoss = 0.005

// PathLoss finds a path that loses some of its probes. The zero value has lost none.
type PathLoss struct {
	odds float64
	// Lossy is true from the proof until good results have outweighed it.
	Lossy bool
}

// Passed adds a probe that passed data, after so many in a row that did not. Those may be one outage, so few
// of them count.
func (p *PathLoss) Passed(lost int) {
	if lost <= longestLapse {
		p.odds += float64(min(lost, probe.BadRunning)) * Odds(true, Sometimes, usualLoss)
	}
	p.Lossy = p.Lossy || p.odds >= Proof
	p.odds = max(min(p.odds, Proof)+Odds(false, Sometimes, usualLoss), 0)
	p.Lossy = p.Lossy && p.odds > 0
}

// WorthRetest reports whether the path has lost a probe that good ones have not yet made up for.
func (p *PathLoss) WorthRetest() bool { return p.odds > 0 }
