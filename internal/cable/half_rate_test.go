package cable

import (
	"cmp"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestHalfOfWhatBothEndsEnable(t *testing.T) {
	full := link.NewRate(4, link.NDR)
	end := link.Abilities{Enabled: link.Modes{}.WithWidths(1, 2, 4).WithSpeeds(link.HDR, link.NDR)}
	for name, c := range map[string]struct {
		Evidence
		want problem.Severity
	}{
		"NDR200 on two lanes":  {Evidence{Rate: link.NewRate(2, link.NDR)}, problem.Warning},
		"NDR200 at HDR":        {Evidence{Rate: link.NewRate(4, link.HDR), Best: link.NewRate(4, link.HDR), Siblings: link.NewRate(4, link.HDR)}, problem.Warning},
		"a quarter":            {Evidence{Rate: link.NewRate(2, link.HDR)}, problem.Critical},
		"it was faster":        {Evidence{Rate: link.NewRate(2, link.NDR), Best: full}, problem.Critical},
		"its model is faster":  {Evidence{Rate: link.NewRate(2, link.NDR), Siblings: full}, problem.Critical},
		"the config says more": {Evidence{Rate: link.NewRate(2, link.NDR), Declared: full}, problem.Critical},
	} {
		c.Cable = link.Cable{Local: end, Remote: end, Active: c.Rate}
		_, degraded := c.Degraded()
		if got := cmp.Or(c.Soften(problem.Finding{Message: "slow"}).Severity, problem.Critical); !degraded || got != c.want {
			t.Errorf("%s: degraded %v and %s, want %s", name, degraded, got, c.want)
		}
	}
}
