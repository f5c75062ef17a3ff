package main

import (
	"cmp"
	"slices"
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
	// height is 9 by default, which shows 7 rows. Each more shows another.
	width, height uint32
	// empty is shown in place of a table without rows.
	empty string
	// labels come before the values, and details after them.
	labels, details []string
	// values are joined on the labels that they share. The first orders the
	// rows, largest first unless ascending. One without a title is not shown.
	values    []value
	ascending bool
	// sortBy is a label that orders the rows instead.
	sortBy string
	// tiesBy are labels that order the rows whose first values are equal.
	tiesBy []string
	// needs is a label without which a row is not shown.
	needs string
}

type value struct {
	title, unit, query string
	// names gives text and a color to the values 0, 1 and so on.
	names []name
	// rivals are more queries, and the column shows the greatest of all. As one query, they would be too long.
	rivals []string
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
	sortField struct {
		Field string `json:"field"`
	}
	sortOptions struct {
		Sort []sortField `json:"sort"`
	}
	reduction struct {
		Reducer string   `json:"reducer"`
		Include []string `json:"include"`
	}
	calculateOptions struct {
		Mode   string    `json:"mode"`
		Reduce reduction `json:"reduce"`
		Alias  string    `json:"alias"`
	}
	valueMatcher struct {
		ID string `json:"id"`
	}
	valueFilter struct {
		Field  string       `json:"fieldName"`
		Config valueMatcher `json:"config"`
	}
	filterRowsOptions struct {
		Type    string        `json:"type"`
		Match   string        `json:"match"`
		Filters []valueFilter `json:"filters"`
	}
	cellOptions struct {
		Type string `json:"type"`
	}
	dataLink struct {
		Title string `json:"title"`
		URL   string `json:"url"`
	}
)

// columnWidth gives short columns no more pixels than they need, and leaves the rest to the others.
func (l list) columnWidth(title string) int {
	if title == "node" && slices.Contains(l.details, "cabled_to") { // A switch port's name is twice as long.
		return 180
	}
	return map[string]int{
		"cluster": 100, "device": 110, "port": 55, "peer_device": 110, "peer_port": 90, "place": 145,
		"lanes": 65, "speed": 70, "state": 90, "status": 90, "source": 90, "role": 85, "netdev": 130, "rail": 175,
		"problem": 200, "severity": 80, "alerts": 60, "since": 125, "cable": 200, "counter": 120, "increase": 90,
		"rate": 85, "expected": 90, "measured": 95, "of ceiling": 95, "of limit": 85, "loss": 90, "time": 75,
		"stands out": 105, "sent": 90, "against rail": 105, "errors": 85, "retries": 100, "waits": 120, "paused": 75,
		"margin": 90, "weakest light": 115, "temperature": 110, "BER before FEC": 130, "BER after FEC": 120,
		"nearest_gpu": 150, "limit": 80, "slowest fan": 105, "supplies": 85, "powered": 85, "uptime": 110,
	}[title]
}

// newTable lowers Grafana's least width of a column, 150 pixels, at which columns fall off the panel.
func newTable(id uint32, title, description, empty string, width, height uint32) *table.PanelBuilder {
	result := table.NewPanelBuilder().Id(id).Title(title).Description(description).
		Span(width).Height(cmp.Or(height, 9)).
		Datasource(datasource()).MinWidth(80).CellHeight(common.TableCellHeightSm)
	if empty != "" {
		// The default also fills empty cells, so these get their own.
		result.NoValue(empty).OverrideByRegexp(".*", []dashboard.DynamicConfigValue{{Id: "noValue", Value: "-"}})
	}
	return result
}

func sortedBy(field string) dashboard.DataTransformerConfig {
	return dashboard.DataTransformerConfig{Id: "sortBy", Options: sortOptions{[]sortField{{field}}}}
}

func tableTarget(i int, query string) *prometheus.DataqueryBuilder {
	return target(i, query).Instant().Format(prometheus.PromQueryFormatTable)
}

func (l list) builder(id uint32) cog.Builder[dashboard.Panel] {
	result := newTable(id, l.title, l.description, l.empty, l.width, l.height)
	if hasSteps(l.values[0].query) {
		result.MaxDataPoints(maxPoints)
	}
	var shown fieldNames
	organize := organizeOptions{map[string]int{}, map[string]string{}}
	show := func(field, title string) {
		organize.Index[field] = len(shown.Names)
		shown.Names = append(shown.Names, field)
		if title != field {
			organize.Rename[field] = title
		}
		if width := l.columnWidth(title); width > 0 {
			result.OverrideByName(title, []dashboard.DynamicConfigValue{{Id: "custom.width", Value: width}})
		}
	}
	for _, label := range l.labels {
		show(label, label)
		if label == "node" || label == "peer" {
			result.OverrideByName(label, linkToNode())
		}
	}
	result.WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}})
	if l.needs != "" {
		result.WithTransformation(dashboard.DataTransformerConfig{Id: "filterByValue", Options: filterRowsOptions{
			"include", "all", []valueFilter{{l.needs, valueMatcher{"isNotNull"}}},
		}})
	}
	targets := 0
	for _, v := range l.values {
		var fields []string
		for _, query := range append([]string{v.query}, v.rivals...) {
			result.WithTarget(tableTarget(targets, query))
			fields = append(fields, "Value #"+refID(targets))
			targets++
		}
		field := fields[0]
		switch {
		case v.title == "":
			continue
		case len(fields) > 1:
			field = "Value of " + v.title
			result.WithTransformation(dashboard.DataTransformerConfig{
				Id: "calculateField", Options: calculateOptions{"reduceRow", reduction{"max", fields}, field},
			})
		case len(l.values) == 1:
			field = "Value"
		}
		show(field, v.title)
		result.OverrideByName(v.title, append(named(v.names), dashboard.DynamicConfigValue{Id: "unit", Value: v.unit}))
		if v.unit == hours || v.unit == errorRate {
			result.OverrideByName(v.title, []dashboard.DynamicConfigValue{{Id: "decimals", Value: 1}})
		}
	}
	for _, label := range l.details {
		show(label, label)
	}
	result.WithTransformation(dashboard.DataTransformerConfig{Id: "filterFieldsByName", Options: filterOptions{shown}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: organize})
	for _, label := range slices.Backward(l.tiesBy) { // Each sort keeps the order of the one before among equals.
		result.WithTransformation(sortedBy(label))
	}
	if l.sortBy != "" {
		result.WithTransformation(sortedBy(l.sortBy))
	} else if first := l.values[0].title; first != "" {
		result.SortBy([]cog.Builder[common.TableSortByFieldState]{
			common.NewTableSortByFieldStateBuilder().DisplayName(first).Desc(!l.ascending),
		})
	}
	return result
}

// nodeMatrix is a table with a row per node and a column per rail. The label order sorts the rails.
type nodeMatrix struct {
	title, description, empty string
	width, height             uint32
	query                     string
}

// builder sorts twice, since rows and columns stand in the order in which they first appear.
func (m nodeMatrix) builder(id uint32) cog.Builder[dashboard.Panel] {
	return newTable(id, m.title, m.description, m.empty, m.width, m.height).MinWidth(68).
		WithTarget(tableTarget(0, m.query)).
		WithTransformation(sortedBy("node")).WithTransformation(sortedBy("order")).
		WithTransformation(dashboard.DataTransformerConfig{
			Id: "groupingToMatrix", Options: matrixOptions{"rail", "node", "Value"},
		}).
		OverrideByRegexp(`/^(?!node\\rail$)/`, named(levels())).
		OverrideByName(`node\rail`,
			append(linkToNode(), dashboard.DynamicConfigValue{Id: "displayName", Value: "node"},
				dashboard.DynamicConfigValue{Id: "custom.width", Value: 155}))
}

func linkToNode() []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{{
		"Open this node",
		"/d/ib-node?var-node=${__value.text:percentencode}" +
			"&${cluster:queryparam}&${datasource:queryparam}&${__url_time_range}",
	}}}}
}

func valueMap(names []name) dashboard.ValueMap {
	options := map[string]dashboard.ValueMappingResult{}
	for i, n := range names {
		options[strconv.Itoa(i)] = dashboard.ValueMappingResult{Text: &n.text, Color: &n.color}
	}
	return dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}
}

// named shows values as words on a colored cell.
func named(names []name) []dashboard.DynamicConfigValue {
	if len(names) == 0 {
		return nil
	}
	return []dashboard.DynamicConfigValue{
		{Id: "mappings", Value: []dashboard.ValueMap{valueMap(names)}},
		{Id: "thresholds", Value: dashboard.ThresholdsConfig{
			Mode: dashboard.ThresholdsModeAbsolute, Steps: []dashboard.Threshold{{Color: "transparent"}},
		}},
		{Id: "custom.cellOptions", Value: cellOptions{"color-background"}},
	}
}
