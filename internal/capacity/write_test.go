package capacity

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/property"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	request := tenDayRequest(t)
	request.Range = between(t, "2025-03-02", "2025-03-06T18:00", "UTC")
	report := build(t, tenDays("storage"), request)
	report.Server = "http://prometheus:9090"
	for path, write := range map[string]func(io.Writer) error{
		"testdata/report.txt": report.WriteText, "testdata/report.md": report.WriteMarkdown,
		"testdata/report.csv": report.WriteCSV, "testdata/report.json": report.WriteJSON,
	} {
		got := written(t, write)
		if *update {
			expect(t, path, os.WriteFile(path, []byte(got), 0o644), nil)
		}
		want, err := os.ReadFile(path)
		expect(t, path, err, nil)
		expect(t, path, got, string(want))
	}
}

func TestLabelsStayText(t *testing.T) {
	const hostile = "=1+1,\"<script>|\x1b[2J\n"
	report := build(t, tenDays(hostile), tenDayRequest(t))
	for _, write := range []func(io.Writer) error{report.WriteText, report.WriteMarkdown, report.WriteCSV, report.WriteHTML, report.WriteJSON} {
		if out := written(t, write); strings.Contains(out, "\x1b") {
			t.Errorf("an escape character gets through:\n%s", out)
		}
	}
	for _, write := range []func(io.Writer) error{report.WriteMarkdown, report.WriteHTML} {
		if out := written(t, write); strings.Contains(out, "<script") || !strings.Contains(out, "&lt;script") {
			t.Errorf("the tag is not shown as text:\n%s", out)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(written(t, report.WriteCSV))).ReadAll()
	expect(t, "reading the CSV", err, nil)
	expect(t, "the cell", rows[1][2], "'=1+1,\"<script>|\ufffd[2J\ufffd")
	var decoded Report
	expect(t, "reading the JSON", json.Unmarshal([]byte(written(t, report.WriteJSON)), &decoded), nil)
	expect(t, "the label", decoded.Hosts.Groups[0].Labels["network"], hostile)
}

func TestThePageIsSelfContained(t *testing.T) {
	page := written(t, build(t, tenDays("storage"), tenDayRequest(t)).WriteHTML)
	expect(t, "charts", strings.Count(page, "<svg"), 7)
	expect(t, "references and broken numbers", regexp.MustCompile(`src=|href=|url\(|@import|<script|NaN|Inf\b|ZgotmplZ`).FindAllString(page, -1), nil)
}

func TestAGapBreaksTheLine(t *testing.T) {
	for _, drawn := range build(t, tenDays("storage"), tenDayRequest(t)).views()[0].charts() {
		expect(t, drawn.Title+": shaded", drawn.Gaps, []band{{plotLeft + 4*48.2, 48.2}})
		pens := regexp.MustCompile(`[^ML]`).ReplaceAllString(drawn.Lines[0].Path, "")
		expect(t, drawn.Title+": strokes", pens, "MLLLMLLLL")
	}
}

func TestAnAxisHoldsItsValues(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		low := rapid.Float64Range(0, 100).Draw(t, "low")
		high := low + rapid.Float64Range(0.1, 1e7).Draw(t, "span")
		a := newAxis(low, high)
		if a.steps < 2 || a.steps > 5 || !(a.y(low) <= plotBottom && a.y(high) >= plotTop) {
			t.Fatalf("%+v does not hold %g to %g", a, low, high)
		}
	})
}

func TestRoundingHidesNoLoss(t *testing.T) {
	for ratio, want := range map[float64]string{
		0: "0.0%", 1e-6: "<0.1%", 0.5: "50.0%", 1 - 1e-6: ">99.9%", 1: "100.0%", math.Nextafter(1, 0): "100.0%", 1.02: "102.0%",
	} {
		expect(t, "percent", percent(ratio, 1), want)
	}
	expect(t, "hours", hours(1.0/60), "<0.1")
}
