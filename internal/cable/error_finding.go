package cable

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// Finding describes the log's verdict. end names the port that counted the errors, and name is the
// link's name as `forget` takes it.
func (l *ErrorLog) Finding(end, name string) problem.Finding {
	if l.Cause == "" {
		return problem.Finding{}
	}
	seen := fmt.Sprintf("%s has had %d %ss", end, l.Count, l.Cause)
	if l.Cause == Retraining {
		seen = fmt.Sprintf("%s has retrained %d times", end, l.Count)
	}
	if l.Window > 0 && !l.Stuck {
		seen += " within " + unit.Age(l.Window.Seconds())
	}
	switch {
	case l.Filled:
		seen = fmt.Sprintf("%s has had at least %d symbol errors while its link stayed up", end, l.Count)
	case l.Severity == problem.Critical:
		seen += fmt.Sprintf(": a bit error rate of %.1e, where %.0e is critical", l.Ratio, l.Limit)
	case l.Cause != Retraining:
		seen += fmt.Sprintf(": a bit error rate of %.1e, above the limit of %.0e", l.Ratio, l.Limit)
	}
	advice := "Clean and reseat both connectors, then swap the cable. The receiver counts errors, " +
		"so the far end's transmitter is a suspect too. "
	if l.Stuck {
		seen += "; its counter has since stuck at its maximum"
		advice += fmt.Sprintf("After the repair, reset the counter with `perfquery -R`, "+
			"or run `ib_exporter forget --losses %s`.", name)
	} else {
		advice += "This clears itself once the errors stop."
	}
	return problem.Finding{Message: seen, Advice: advice, Severity: l.Severity, Passing: l.Probation > 0}
}
