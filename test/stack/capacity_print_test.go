//go:build stack

package stack

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// checkPrinted prints the page on A4, and wants every row of the JSON's tables whole in the PDF.
func (c capacityCLI) checkPrinted(t *testing.T) {
	report, page := c.report(t), c.output(t, "--format=html")
	printed, rows := printOnA4(t, page), 0
	expect := func(cells ...string) {
		t.Helper()
		rows++
		if row := strings.Join(cells, " "); !strings.Contains(printed, row) {
			t.Errorf("the PDF lacks the row %q", row)
		}
	}
	for _, section := range []*capacity.Section{report.Hosts, report.SwitchLinks} {
		probed := section.All.Total.Probes != nil
		for _, group := range append(section.Groups, section.All) {
			name, total := cmp.Or(group.Labels["network"], "all"), group.Total
			repair := "-"
			if median := group.Incidents.MedianRepairSeconds; median != nil {
				repair = unit.Span(*median)
			}
			expect(name, fmt.Sprint(group.PeakLinks), unit.Percent(total.State.Availability, 3), unit.Percent(total.State.LostDownRatio, 3),
				unit.Percent(total.State.LostDegradedRatio, 3), strconv.Itoa(group.Incidents.Count), strconv.Itoa(group.Incidents.Open), repair)
			bandwidth := []string{name, unit.BitRate(total.State.Expected), unit.BitRate(total.State.Negotiated), unit.BitRate(total.State.Lost),
				unit.BitRate(total.Traffic.Used), unit.Points(*group.Trend)}
			if total.Probes != nil {
				bandwidth = append(bandwidth, unit.BitRate(total.Probes.Measured), unit.BitRate(total.Probes.Ceiling))
			}
			expect(bandwidth...)
			for _, day := range group.Periods {
				expect(name, day.From.Format(time.DateOnly), printedFigures(day, probed))
			}
			expect(name, "total", printedFigures(total, probed))
		}
		for _, link := range section.Worst {
			const minute = "2006-01-02 15:04"
			ending := "repaired"
			if link.Still != "" {
				ending = "still " + link.Still
			}
			expect(link.Name, ending, link.Impaired.From.Format(minute), link.Impaired.To.Format(minute), strconv.Itoa(link.Incidents),
				unit.Hours(link.DownHours), unit.Hours(link.DegradedHours), unit.BitRate(link.Lost))
		}
	}
	if inPage := strings.Count(page, "\n<tr"); rows != inPage {
		t.Errorf("%d rows were looked for, and the page has %d", rows, inPage)
	}
}

func printedFigures(f capacity.Figures, probed bool) string {
	cells, coverage := []string{"-", "-", "-", "-", "-", "-"}, "no data"
	if s := f.State; s != nil {
		cells = []string{unit.Percent(s.Availability, 3), unit.Hours(s.DownHours), unit.Hours(s.DegradedHours), unit.Percent(s.LostRatio, 3),
			unit.Percent(f.Traffic.Mean, 1), unit.Percent(f.Traffic.P95, 1)}
		coverage = unit.Percent(s.Coverage, 1)
	}
	if f.Probes != nil {
		cells = append(cells, unit.Percent(f.Probes.Ratio, 1))
	} else if probed {
		cells = append(cells, "-")
	}
	return strings.Join(append(cells, coverage), " ")
}

// printOnA4 returns the text within the pages' edges, with single spaces.
func printOnA4(t *testing.T, page string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	pdf := filepath.Join(t.TempDir(), "report.pdf")
	chromium := exec.CommandContext(ctx, harness.Tool(t, "chromium", "chromium"), "--headless", "--no-sandbox", "--disable-gpu",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir(), "--no-pdf-header-footer",
		"--print-to-pdf="+pdf, writeFile(t, "report.html", strings.Replace(page, "</style>", "@page { size: A4; }</style>", 1)))
	chromium.WaitDelay = 10 * time.Second
	if output, err := chromium.CombinedOutput(); err != nil {
		t.Fatalf("chromium: %v\n%s", err, output)
	}
	text, err := exec.Command(harness.Tool(t, "pdftotext", "poppler-utils"), "-layout", pdf, "-").Output()
	harness.Must(t, err)
	return regexp.MustCompile(`\s+`).ReplaceAllString(string(text), " ")
}
