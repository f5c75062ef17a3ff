package render

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/text/unit"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestAGapBreaksTheLine(t *testing.T) {
	chart := Chart{High: 1, Label: unit.Figure, Curves: []Curve{{"a", []float64{1, 2, math.NaN(), 4}}}}
	for i := range 4 {
		chart.Periods = append(chart.Periods, Period{From: float64(i) / 4, To: float64(i+1) / 4})
	}
	drawn := chart.draw()
	strokes := drawn.Lines[0].Strokes
	if len(strokes) != 1 || strokes[0].To.X != 37.5 || len(drawn.Lines[0].Dots) != 3 || !slices.Equal(drawn.Gaps, []band{{50, 25}}) {
		t.Errorf("strokes %v, shaded %v", strokes, drawn.Gaps)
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
