package cable

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// maybeHalfRateCard reports whether a link that seems degraded may be an HDR100
// or NDR200 card at its best. Such a card enables four lanes and the newer
// speed, but runs only four lanes at the older speed or two at the newer. Any
// other evidence that the link can do more settles the doubt.
func (e Evidence) maybeHalfRateCard() bool {
	enabled := e.Cable.Enabled()
	others := e
	others.Cable = link.Cable{}
	soldAtHalfRate := enabled.Lanes == 4 && (enabled.Speed == link.HDR || enabled.Speed == link.NDR)
	knownToDoMore := link.Slower(e.Rate, others.Expected().Rate)
	return soldAtHalfRate && 2*e.Rate.Gbps == enabled.Gbps && !e.Declared.Known() && !knownToDoMore
}

// Soften makes the finding of a degraded link a warning where the link may be at its best.
func (e Evidence) Soften(degraded problem.Finding) problem.Finding {
	if degraded.Message != "" && e.maybeHalfRateCard() {
		degraded.Severity = problem.Warning
		degraded.Advice = fmt.Sprintf("This is the full rate of an %s%g card, so check the adapter's model first. %s",
			e.Cable.Enabled().Speed, e.Rate.Gbps, degraded.Advice)
	}
	return degraded
}
