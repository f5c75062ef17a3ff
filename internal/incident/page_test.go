package incident

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestAPageEndsWithThePhysicalLayersNotes(t *testing.T) {
	page := PageOf(&problem.Problem{
		Message: "mlx5_0 port 1 is down; the cable is ACME 1; last down: unplugged", Summary: "mlx5_0 port 1 is down",
		Notes: []string{"the cable is ACME 1", "last down: unplugged"}, Advice: "Check the cable.",
	}, link.Neighbor{})
	want := Page{Summary: "mlx5_0 port 1 is down", Description: "Check the cable. The cable is ACME 1; last down: unplugged."}
	if page != want {
		t.Errorf("got %+v", page)
	}
}

func TestLongTextsAreCutBetweenLetters(t *testing.T) {
	for shift := range 3 {
		long := strings.Repeat("x", shift) + strings.Repeat("€", longestDescription)
		page := PageOf(&problem.Problem{Message: long, Advice: long}, link.Neighbor{})
		if len(page.Summary) > longestSummary || len(page.Description) > longestDescription || !utf8.ValidString(page.Summary+page.Description) {
			t.Errorf("got %+v", page)
		}
	}
}
