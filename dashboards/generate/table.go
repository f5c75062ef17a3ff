package main

import (
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// list is a table: a row per series, with columns of labels and then of values.
type list struct {
	title, description string
	width              uint32
	// empty is shown in place of a table without rows.
	empty  string
	labels []string
	// values are joined on the labels that they share. The first orders the
	// rows, largest first unless ascending. One without a title is not shown.
	values    []value
	ascending bool
}

type value struct {
	title, unit, query string
	// names gives text and a color to the values 0, 1 and so on.
	names []name
}

type name struct{ text, color string }

// levels names the values of problemLevel.
func levels() []name { return []name{{"ok", "green"}, {"warning", "orange"}, {"critical", "red"}} }

// The options of the transformations in use, which the SDK leaves untyped.
type (
	fieldNames struct {
		Names []string `json:"names"`
	}
	filterOptions struct {
		Include fieldNames `json:"include"`
	}
	organizeOptions struct {
		Index  map[string]int    `json:"indexByName"`
		Rename map[string]string `json:"renameByName"`
	}
	matrixOptions struct {
		Column string `json:"columnField"`
		Row    string `json:"rowField"`
		Value  string `json:"valueField"`
	}
	cellOptions struct {
		Type string `json:"type"`
	}
	dataLink struct {
		Title string `json:"title"`
		URL   string `json:"url"`
	}
)

func newTable(id uint32, title, description string, width uint32) *table.PanelBuilder {
	return table.NewPanelBuilder().Id(id).Title(title).Description(description).Span(width).Height(9).Datasource(datasource())
}

func tableTarget(i int, query string) *prometheus.DataqueryBuilder {
	return target(i, query).Instant().Format(prometheus.PromQueryFormatTable)
}

func (l list) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := newTable(id, l.title, l.description, l.width).Filterable(true)
	if l.empty != "" {
		// The default also fills empty cells, so these get their own.
		result.NoValue(l.empty).OverrideByRegexp(".*", []dashboard.DynamicConfigValue{{Id: "noValue", Value: "-"}})
	}
	var shown fieldNames
	organize := organizeOptions{map[string]int{}, map[string]string{}}
	show := func(field string) {
		organize.Index[field] = len(shown.Names)
		shown.Names = append(shown.Names, field)
	}
	for _, label := range l.labels {
		show(label)
		if label == "node" || label == "peer" {
			result.OverrideByName(label, linkToNode())
		}
	}
	for i, v := range l.values {
		result.WithTarget(tableTarget(i, v.query))
		if v.title == "" {
			continue
		}
		field := "Value"
		if len(l.values) > 1 {
			field += " #" + refID(i)
		}
		show(field)
		organize.Rename[field] = v.title
		result.OverrideByName(v.title, append(named(v.names), dashboard.DynamicConfigValue{Id: "unit", Value: v.unit}))
	}
	if first := l.values[0].title; first != "" {
		result.SortBy([]cog.Builder[common.TableSortByFieldState]{
			common.NewTableSortByFieldStateBuilder().DisplayName(first).Desc(!l.ascending),
		})
	}
	return result.Transformations([]dashboard.DataTransformerConfig{
		{Id: "merge", Options: struct{}{}},
		{Id: "filterFieldsByName", Options: filterOptions{shown}},
		{Id: "organize", Options: organize},
	})
}

// nodeMatrix is a table with a row per node and a column per value of a label.
type nodeMatrix struct {
	title, description string
	width              uint32
	column, query      string
}

func (m nodeMatrix) builder(id uint32) cog.Builder[dashboard.Panel] {
	return newTable(id, m.title, m.description, m.width).MinWidth(70).WithTarget(tableTarget(0, m.query)).
		WithTransformation(dashboard.DataTransformerConfig{Id: "groupingToMatrix", Options: matrixOptions{m.column, "node", "Value"}}).
		OverrideByRegexp("/^(?!node)/", named(levels())).
		OverrideByRegexp("/^node/", linkToNode())
}

func linkToNode() []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{{
		"Open this node", "/d/ib-node?var-node=${__value.text:percentencode}&${datasource:queryparam}&${__url_time_range}",
	}}}}
}

// named shows values as words on a colored cell.
func named(names []name) []dashboard.DynamicConfigValue {
	if len(names) == 0 {
		return nil
	}
	options := map[string]dashboard.ValueMappingResult{}
	for i, n := range names {
		options[strconv.Itoa(i)] = dashboard.ValueMappingResult{Text: &n.text, Color: &n.color}
	}
	return []dashboard.DynamicConfigValue{
		{Id: "mappings", Value: []dashboard.ValueMap{{Type: dashboard.MappingTypeValueToText, Options: options}}},
		{Id: "thresholds", Value: dashboard.ThresholdsConfig{
			Mode: dashboard.ThresholdsModeAbsolute, Steps: []dashboard.Threshold{{Color: "transparent"}},
		}},
		{Id: "custom.cellOptions", Value: cellOptions{"color-background"}},
	}
}
