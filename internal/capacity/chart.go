package capacity

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// The plot's place in a chart's 560 by 220 view box.
const (
	plotLeft, plotRight = 68.0, 550.0
	plotTop, plotBottom = 10.0, 194.0
)

// figure picks one value out of Figures, or reports false for a gap.
type figure func(Figures) (float64, bool)

// curve is one figure of one group over the periods.
type curve struct {
	name  string
	group Group
	value figure
}

// chart is geometry, ready for the template.
type chart struct {
	Title, Note    string
	Lines          []line
	Gaps           []band
	XTicks, YTicks []tick
}

type line struct {
	Name, Path string
	Dots       []dot
}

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
	const noise = 1e-9
	first := math.Floor(low/step + noise)
	return axis{first * step, step, int(math.Ceil(high/step-noise) - first)}
}

func (a axis) y(value float64) float64 {
	return tenths(plotBottom - (value-a.low)/(a.step*float64(a.steps))*(plotBottom-plotTop))
}

func tenths(coordinate float64) float64 { return math.Round(coordinate*10) / 10 }

// scale is how a kind of figure is shown on an axis.
type scale struct {
	// factor turns a figure into the axis's unit.
	factor float64
	// The axis spans at least from low to high, so that noise does not fill it.
	low, high float64
	label     func(float64) string
}

func percentScale(low, high float64) scale {
	return scale{100, low, high, func(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) + "%" }}
}

func rateScale() scale {
	return scale{1 / link.BytesPerGigabit, 0, 1, func(gbps float64) string {
		if gbps >= 1000 {
			return fmt.Sprintf("%.4g Tb/s", gbps/1000)
		}
		return fmt.Sprintf("%.4g Gb/s", gbps)
	}}
}

// plot draws curves over the report's range. It reports false when they are all gap.
func (r *Report) plot(title, note string, s scale, curves ...curve) (chart, bool) {
	periods := r.split(r.Period)
	low, high, covered, drawn := s.low, s.high, make([]bool, len(periods)), false
	for _, c := range curves {
		for i, figures := range c.group.Periods {
			if value, ok := c.value(figures); ok {
				low, high, covered[i], drawn = min(low, value*s.factor), max(high, value*s.factor), true, true
			}
		}
	}
	result, vertical := chart{Title: title, Note: note}, newAxis(low, high)
	for i := range vertical.steps + 1 {
		value := vertical.low + float64(i)*vertical.step
		result.YTicks = append(result.YTicks, tick{vertical.y(value), s.label(value)})
	}
	const maxXTicks = 5
	every := (len(periods) + maxXTicks - 1) / maxXTicks
	for i, period := range periods {
		if i%every == every/2 {
			result.XTicks = append(result.XTicks, tick{r.middle(period), r.Period.name(period.From)})
		}
		if !covered[i] {
			result.Gaps = append(result.Gaps, band{r.x(period.From), tenths(r.x(period.To) - r.x(period.From))})
		}
	}
	for _, c := range curves {
		result.Lines = append(result.Lines, r.trace(c, s, vertical))
	}
	return result, drawn
}

// trace lifts the pen at each gap.
func (r *Report) trace(c curve, s scale, vertical axis) line {
	var path strings.Builder
	result, pen := line{Name: c.name}, 'M'
	for _, figures := range c.group.Periods {
		value, ok := c.value(figures)
		if !ok {
			pen = 'M'
			continue
		}
		value *= s.factor
		tip := fmt.Sprintf("%s, %s: %s", c.name, r.Period.name(figures.From), s.label(math.Round(value*1000)/1000))
		at := dot{r.middle(figures.Range), vertical.y(value), tip}
		fmt.Fprintf(&path, "%c%g %g", pen, at.X, at.Y)
		result.Dots, pen = append(result.Dots, at), 'L'
	}
	result.Path = path.String()
	return result
}

func (r *Report) x(t time.Time) float64 {
	return tenths(plotLeft + float64(t.Sub(r.From))/float64(r.duration())*(plotRight-plotLeft))
}

func (r *Report) middle(period Range) float64 { return r.x(period.From.Add(period.duration() / 2)) }
