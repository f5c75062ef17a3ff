package render

import (
	"math"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/unit"
	"github.com/ib-exporter/ib_exporter/test/property"
)

func TestAGapBreaksTheLine(t *testing.T) {
	chart := Chart{High: 1, Label: unit.Figure, Curves: []Curve{{"a", []float64{1, 2, math.NaN(), 4}}}}
	for i := range 4 {
		chart.Periods = append(chart.Periods, Period{From: float64(i) / 4, To: float64(i+1) / 4})
	}
	drawn := chart.draw()
	pens := regexp.MustCompile(`[^ML]`).ReplaceAllString(drawn.Lines[0].Path, "")
	if pens != "MLM" || !slices.Equal(drawn.Gaps, []band{{309, 120.5}}) {
		t.Errorf("strokes %s, shaded %v", pens, drawn.Gaps)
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
