package cable

import (
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

func described(reading phy.Reading) string {
	return Describe(problem.Finding{Message: "down"}, problem.LinkDown, Evidence{}, []End{{Reading: &reading}}).Message
}

func TestFirmwareThatHasNoAdviceIsNotQuoted(t *testing.T) {
	for advice, want := range map[phy.Advice]string{
		{Code: 128, Text: "Troubleshooting in process"}: "down",
		{Code: 1023, Text: "Info not available"}:        "down",
		{Code: 1024, Text: "Cable is unplugged"}:        `down; the firmware says "Cable is unplugged"`,
	} {
		if got := described(phy.Reading{Advice: advice}); got != want {
			t.Errorf("code %d gives %q", advice.Code, got)
		}
	}
}

func TestALinkDownReasonIsWordsOrNothing(t *testing.T) {
	for code := range 256 {
		got := described(phy.Reading{LastDown: phy.LastDown{Local: phy.Reason(code)}})
		isDocumented := code >= 1 && code <= 48
		if strings.ContainsAny(got, "0123456789") || strings.HasSuffix(got, " ") || isDocumented && got == "down" {
			t.Errorf("reason %d gives %q", code, got)
		}
	}
}
