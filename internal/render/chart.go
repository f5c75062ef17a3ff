package render

import (
	"fmt"
	"math"
	"slices"
)

// A chart is not scaled, so that its labels keep their size on any screen: heights
// are in pixels, and horizontal places in percent of its width.
const plotTop, plotBottom = 10.0, 164.0

// Chart is curves over a row of periods.
type Chart struct {
	Title, Note string
	Periods     []Period
	Curves      []Curve
	// The axis spans at least from Low to High, so that noise does not fill it.
	Low, High float64
	// Label writes a value with its unit.
	Label func(float64) string
}

// Period is a part of the horizontal axis, which runs from 0 to 1.
type Period struct {
	Name     string
	From, To float64
}

// Curve has a value for each period. NaN is a gap.
type Curve struct {
	Name   string
	Values []float64
}

// drawing is geometry, ready for the template.
type drawing struct {
	Title, Note    string
	Lines          []line
	Gaps           []band
	XTicks, YTicks []tick
}

type line struct {
	Name    string
	Strokes []stroke
	Dots    []dot
}

type stroke struct{ From, To dot }

type dot struct {
	X, Y float64
	Tip  string
}

type band struct{ X, Width float64 }

type tick struct {
	At    float64
	Label string
}

// axis is a vertical scale in round steps.
type axis struct {
	low, step float64
	steps     int
}

// newAxis covers the values from low to high in at most five steps.
func newAxis(low, high float64) axis {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/4)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 4 {
			step *= factor
		}
	}
	const noise = 1e-9 // Rounding errors must not add a step.
	first := math.Floor(low/step + noise)
	return axis{first * step, step, int(math.Ceil(high/step-noise) - first)}
}

func (a axis) y(value float64) float64 {
	return tenths(plotBottom - (value-a.low)/(a.step*float64(a.steps))*(plotBottom-plotTop))
}

func tenths(coordinate float64) float64 { return math.Round(coordinate*10) / 10 }

// colors is how many curves a reader can tell apart.
const colors = 8

// drawings shares out more curves than there are colors among several charts.
func (c Chart) drawings() (drawings []drawing) {
	for curves := range slices.Chunk(c.Curves, colors) {
		part := c
		part.Curves = curves
		drawings = append(drawings, part.draw())
	}
	return drawings
}

func (c Chart) draw() drawing {
	low := c.Low
	high := c.High
	covered := make([]bool, len(c.Periods))
	for _, curve := range c.Curves {
		for i, value := range curve.Values {
			if !math.IsNaN(value) {
				low = min(low, value)
				high = max(high, value)
				covered[i] = true
			}
		}
	}
	result := drawing{Title: c.Title, Note: c.Note}
	vertical := newAxis(low, high)
	for i := range vertical.steps + 1 {
		value := vertical.low + float64(i)*vertical.step
		result.YTicks = append(result.YTicks, tick{vertical.y(value), c.Label(value)})
	}
	const maxXTicks = 5
	every := (len(c.Periods) + maxXTicks - 1) / maxXTicks
	for i, period := range c.Periods {
		if i%every == every/2 {
			result.XTicks = append(result.XTicks, tick{period.middle(), period.Name})
		}
		if !covered[i] {
			result.Gaps = append(result.Gaps, band{x(period.From), tenths(x(period.To) - x(period.From))})
		}
	}
	for _, curve := range c.Curves {
		result.Lines = append(result.Lines, c.trace(curve, vertical))
	}
	return result
}

// trace turns a curve into a line, with a break at each gap.
func (c Chart) trace(curve Curve, vertical axis) line {
	result := line{Name: curve.Name}
	for i, value := range curve.Values {
		if math.IsNaN(value) {
			continue
		}
		tip := fmt.Sprintf("%s, %s: %s", curve.Name, c.Periods[i].Name, c.Label(math.Round(value*1000)/1000))
		at := dot{c.Periods[i].middle(), vertical.y(value), tip}
		if i > 0 && !math.IsNaN(curve.Values[i-1]) {
			result.Strokes = append(result.Strokes, stroke{result.Dots[len(result.Dots)-1], at})
		}
		result.Dots = append(result.Dots, at)
	}
	return result
}

func x(share float64) float64 { return tenths(100 * share) }

func (p Period) middle() float64 { return x((p.From + p.To) / 2) }
