package capacity

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/render"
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
		"testdata/report.txt": as(report, render.Text), "testdata/report.md": as(report, render.Markdown),
		"testdata/report.csv": report.WriteCSV, "testdata/report.json": as(report, render.JSON),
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
	for _, write := range []func(io.Writer) error{as(report, render.Text), as(report, render.Markdown), report.WriteCSV, as(report, render.HTML), as(report, render.JSON)} {
		if out := written(t, write); strings.Contains(out, "\x1b") {
			t.Errorf("an escape character gets through:\n%s", out)
		}
	}
	for _, write := range []func(io.Writer) error{as(report, render.Markdown), as(report, render.HTML)} {
		if out := written(t, write); strings.Contains(out, "<script") || !strings.Contains(out, "&lt;script") {
			t.Errorf("the tag is not shown as text:\n%s", out)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(written(t, report.WriteCSV))).ReadAll()
	expect(t, "reading the CSV", err, nil)
	expect(t, "the cell", rows[1][2], "'=1+1,\"<script>|\ufffd[2J\ufffd")
	var decoded Report
	expect(t, "reading the JSON", json.Unmarshal([]byte(written(t, as(report, render.JSON))), &decoded), nil)
	expect(t, "the label", decoded.Hosts.Groups[0].Labels["network"], hostile)
}

func TestThePageIsSelfContained(t *testing.T) {
	page := written(t, as(build(t, tenDays("storage"), tenDayRequest(t)), render.HTML))
	expect(t, "charts", strings.Count(page, "<svg"), 7)
	expect(t, "references and broken numbers", regexp.MustCompile(`src=|href="[^d#]|url\(|@import|<script|NaN|Inf\b|ZgotmplZ`).FindAllString(page, -1), nil)
}

func TestADayWithoutDataIsAGapInEveryChart(t *testing.T) {
	for _, chart := range build(t, tenDays("storage"), tenDayRequest(t)).views()[0].charts() {
		values := chart.Curves[0].Values
		expect(t, chart.Title+": first gap", slices.IndexFunc(values, math.IsNaN), 4)
		expect(t, chart.Title+": later gaps", slices.ContainsFunc(values[5:], math.IsNaN), false)
	}
}

func as(report *Report, format render.Format) func(io.Writer) error {
	return func(w io.Writer) error { return render.Write(w, report, render.Style{Format: format}) }
}
