package main

import (
	"cmp"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Grafana's units. Links are sold in bits, so queries multiply bytes by 8.
const (
	bitRate   = units.BitsPerSecondSI
	share     = units.PercentUnit
	seconds   = units.Seconds
	count     = units.Number
	perSecond = units.CountsPerSecond
	longCount = "locale"
	tickRate  = "si: ticks/s"
	fanSpeed  = "suffix: rpm"
	hours     = "suffix: h"
	timeAgo   = units.DateTimeFromNow
)

// colors gives a value the color of the last step that it reaches, else base.
type colors struct {
	base  string
	steps []dashboard.Threshold
}

func plain() colors { return colors{base: "text"} }

func worseFrom(limit float64, color string) colors {
	return colors{"green", []dashboard.Threshold{{Value: &limit, Color: color}}}
}

// badBelow is for a share that should be whole.
func badBelow(limit float64) colors {
	return colors{"red", []dashboard.Threshold{{Value: &limit, Color: "green"}}}
}

func goodFrom(fair, good float64) colors {
	return colors{"red", []dashboard.Threshold{{Value: &fair, Color: "orange"}, {Value: &good, Color: "green"}}}
}

func (c colors) builder() *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{{Color: c.base}}, c.steps...))
}

// refID names a panel's queries A, B and so on.
func refID(i int) string { return string(rune('A' + i)) }

func target(i int, expression string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID(i)).Datasource(datasource()).Expr(expression)
}

// figure is one number, as of the end of the time range.
type figure struct {
	title, description string
	unit               string
	colors             colors
	query              string
	// names, if any, gives text and a color to the values 0, 1 and so on.
	names []name
	// none is shown in place of a value, "unknown" by default.
	none string
	// width is 4 by default.
	width uint32
}

func (f figure) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := stat.NewPanelBuilder().Id(id).Title(f.title).Description(f.description).Span(cmp.Or(f.width, 4)).
		Height(3).Datasource(datasource()).WithTarget(target(0, f.query).Instant()).
		Unit(f.unit).NoValue(cmp.Or(f.none, "unknown")).Thresholds(f.colors.builder()).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	if hasSteps(f.query) {
		result.MaxDataPoints(maxPoints)
	}
	switch f.unit {
	case share:
		result.Decimals(2)
	case hours:
		result.Decimals(1)
	}
	if len(f.names) > 0 {
		result.Mappings([]dashboard.ValueMapping{{ValueMap: new(valueMap(f.names))}})
	}
	return result
}

// maxPoints is as many as a graph of half the width can show.
const maxPoints = 300

// hasSteps holds for an instant query that steps through the time range. Unless
// its panel says otherwise, Grafana gives it a step for each pixel.
func hasSteps(query string) bool { return strings.Contains(query, ":$__interval]") }

// graph is lines over time. A gap in the data stays a gap.
type graph struct {
	title, description string
	width              uint32
	unit               string
	// step is the least time between points, if the data is coarser than scrapes.
	step string
	// top is the least that the axis of a share reaches, 1 by default.
	top float64
	// empty is shown in place of a graph without lines.
	empty string
	lines []line
}

type line struct{ legend, query string }

func (g graph) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := timeseries.NewPanelBuilder().Id(id).Title(g.title).Description(g.description).Span(g.width).Height(8).
		MaxDataPoints(maxPoints).Datasource(datasource()).Unit(g.unit).
		LineWidth(1).ShowPoints(common.VisibilityModeAuto).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().
			Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if g.step != "" {
		result.Interval(g.step)
	}
	if g.unit != lightLevel {
		result.Min(0)
	}
	if g.empty != "" {
		result.NoValue(g.empty)
	}
	switch g.unit { // So that a flat line has a sensible axis.
	case share:
		result.AxisSoftMax(cmp.Or(g.top, 1))
	case count, perSecond:
		result.AxisSoftMax(1)
	case tickRate:
		result.AxisSoftMax(1000)
	}
	for i, l := range g.lines {
		result.WithTarget(target(i, l.query).Range().LegendFormat(l.legend))
	}
	return result
}
