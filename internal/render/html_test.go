package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func writtenAs(t *testing.T, d *Document, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, d, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormatForPeopleSaysWhenAndByWhichVersion(t *testing.T) {
	made := Stamp{time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), "1.2.3"}
	for _, format := range []Format{Text, Markdown, HTML} {
		got := writtenAs(t, &Document{Headline: "a"}, Style{Format: format, Made: made})
		if !regexp.MustCompile(`Made at .*2027-01-02T03:04:05Z.* by ib_exporter 1\.2\.3\.`).MatchString(got) {
			t.Errorf("the %s has no stamp:\n%s", format, got)
		}
	}
}

func TestAGridKeepsEveryRailInBandsThatFitOnPaper(t *testing.T) {
	for rails := 1; rails <= 16; rails++ {
		titles := []string{"HOST"}
		for rail := range rails {
			titles = append(titles, fmt.Sprintf("mlx5_%d/1/InfiniBand", rail))
		}
		grid := NewTable(titles...).Grid()
		grid.Add(append([]string{"a08-p1-dgx-04-c01"}, slices.Repeat([]string{"unreachable"}, rails)...)...)
		shown := []int{0}
		for _, band := range grid.sheets().Open {
			if band.Width > paperWidth || band.columns[0] != 0 {
				t.Errorf("with %d rails, the columns %v take %g em", rails, band.columns, band.Width)
			}
			shown = append(shown, band.columns[1:]...)
		}
		if !slices.Equal(shown, upTo(rails+1)) {
			t.Errorf("of %d rails, the columns %v are shown", rails, shown)
		}
	}
}

func TestAHugeTableOpensWithTheRowsThatStandOut(t *testing.T) {
	links := NewTable("CABLE", "STATE")
	for range 1000 {
		links.Add("a", "ACTIVE")
	}
	links.AddAt(problem.LevelCritical, "b", "DOWN")
	got := links.sheets()
	var folded []int
	for _, part := range got.Folded {
		folded = append(folded, part.Bands[0].rows...)
	}
	if !slices.Equal(got.Open[0].rows, []int{1000}) || len(got.Folded) != 3 || !slices.Equal(folded, upTo(1001)) {
		t.Errorf("the rows %v are open, and %d are in %d folds", got.Open[0].rows, len(folded), len(got.Folded))
	}
}

func TestOnlyALongPageHasContents(t *testing.T) {
	for notes, want := range map[int]bool{1: false, 10: true} {
		d := &Document{}
		for _, title := range []string{"Problems", "Could not tell", "Notes"} {
			d.Add(Section{Title: title, Items: Notes(slices.Repeat([]string{"a"}, notes)...)})
		}
		got := writtenAs(t, d, Style{Format: HTML})
		if linked := strings.Contains(got, `href="#could-not-tell"`) && strings.Contains(got, `id="could-not-tell"`); linked != want {
			t.Errorf("with %d notes a section, contents are %t", notes, linked)
		}
	}
}

func TestSixteenCurvesMakeTwoCharts(t *testing.T) {
	chart := Chart{High: 1, Label: func(float64) string { return "" }, Periods: []Period{{To: 1}}}
	chart.Curves = slices.Repeat([]Curve{{"rail", []float64{1}}}, 16)
	if got := chart.drawings(); len(got) != 2 || len(got[0].Lines)+len(got[1].Lines) != 16 {
		t.Errorf("got %+v", got)
	}
}

func TestProgressInALogRepeatsNoLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		progress := StartProgress(&log, "Sampling", true)
		time.Sleep(time.Minute)
		progress.Set("Judging")
		time.Sleep(time.Minute)
		progress.Stop()
		if log.String() != "Sampling\nJudging\n" {
			t.Errorf("got %q", &log)
		}
	})
}
