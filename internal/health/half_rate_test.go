package health

import (
	"cmp"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

func TestHalfOfWhatBothEndsEnable(t *testing.T) {
	full := link.NewRate(4, link.NDR)
	end := Abilities{Enabled: link.Modes{}.WithWidths(1, 2, 4).WithSpeeds(link.HDR, link.NDR)}
	for name, c := range map[string]struct {
		LinkEvidence
		want Severity
	}{
		"NDR200 on two lanes":  {LinkEvidence{Rate: link.NewRate(2, link.NDR)}, Warning},
		"NDR200 at HDR":        {LinkEvidence{Rate: link.NewRate(4, link.HDR), Best: link.NewRate(4, link.HDR), Siblings: link.NewRate(4, link.HDR)}, Warning},
		"a quarter":            {LinkEvidence{Rate: link.NewRate(2, link.HDR)}, Critical},
		"it was faster":        {LinkEvidence{Rate: link.NewRate(2, link.NDR), Best: full}, Critical},
		"its model is faster":  {LinkEvidence{Rate: link.NewRate(2, link.NDR), Siblings: full}, Critical},
		"the config says more": {LinkEvidence{Rate: link.NewRate(2, link.NDR), Declared: full}, Critical},
	} {
		c.Cable = Cable{Local: end, Remote: end, Active: c.Rate}
		_, degraded := c.Degraded()
		if got := cmp.Or(c.soften(finding{message: "slow"}).severity, Critical); !degraded || got != c.want {
			t.Errorf("%s: degraded %v and %s, want %s", name, degraded, got, c.want)
		}
	}
}
