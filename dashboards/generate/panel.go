package main

import (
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
	hours     = "suffix: h"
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
}

func (f figure) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := stat.NewPanelBuilder().Id(id).Title(f.title).Description(f.description).Span(4).Height(4).
		Datasource(datasource()).WithTarget(target(0, f.query).Instant()).
		Unit(f.unit).NoValue("unknown").Thresholds(f.colors.builder()).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	if f.unit == share {
		result.Decimals(2)
	}
	return result
}

// maxPoints keeps a graph over the 72,000 bandwidth and ceiling series of 1,000
// eight-rail nodes within Prometheus's default of 50 million samples a query.
const maxPoints = 300

// graph is lines over time. A gap in the data stays a gap.
type graph struct {
	title, description string
	width              uint32
	unit               string
	// step is the least time between points, if the data is coarser than scrapes.
	step  string
	lines []line
}

type line struct{ legend, query string }

func (g graph) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := timeseries.NewPanelBuilder().Id(id).Title(g.title).Description(g.description).Span(g.width).Height(8).
		MaxDataPoints(maxPoints).Datasource(datasource()).Unit(g.unit).Min(0).LineWidth(1).ShowPoints(common.VisibilityModeAuto).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if g.step != "" {
		result.Interval(g.step)
	}
	for i, l := range g.lines {
		result.WithTarget(target(i, l.query).Range().LegendFormat(l.legend))
	}
	return result
}
