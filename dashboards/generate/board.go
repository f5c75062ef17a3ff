package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// tag marks the dashboards that link to each other.
const tag = "ib_exporter"

// board is one dashboard.
type board struct {
	title, description string
	// since is the default time range, such as "6h". refresh may be empty.
	since, refresh string
	variables      []cog.Builder[dashboard.VariableModel]
	rows           []row
}

// row is a heading over panels. Their widths fill lines of 24.
type row struct {
	title  string
	panels []panel
}

type panel interface {
	builder(id uint32) cog.Builder[dashboard.Panel]
}

func (b board) fileName() string { return strings.ToLower(b.title) + ".json" }

// builder uses the classic dashboard model, which every Grafana imports.
//
//nolint:staticcheck // The SDK deprecates it for a model that older Grafanas cannot read.
func (b board) builder() *dashboard.DashboardBuilder {
	result := dashboard.NewDashboardBuilder("InfiniBand / "+b.title).
		Uid("ib-"+strings.ToLower(b.title)).Description(b.description).Tags([]string{tag}).
		Time("now-"+b.since, "now").Refresh(b.refresh).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("InfiniBand").
			Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).IncludeVars(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	result.WithVariable(anyOf("cluster", "Cluster",
		"ib_node_info").Description("The targets' cluster label, if they have one."))
	for _, variable := range b.variables {
		result.WithVariable(variable)
	}
	var id uint32
	for _, r := range b.rows {
		id++
		result.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			result.WithPanel(p.builder(id))
		}
	}
	return result
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// oneOf is a variable that takes one value of a label.
func oneOf(label, title, selector string) *dashboard.QueryVariableBuilder {
	return variableFrom(label, title, "label_values("+selector+", "+label+")")
}

func variableFrom(name, title, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(title).Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

// anyOf is a variable that takes several values of a label, at first all.
func anyOf(label, title, selector string) *dashboard.QueryVariableBuilder {
	return allOf(oneOf(label, title, selector)).AllValue(".*")
}

func allOf(variable *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return variable.Multi(true).IncludeAll(true).Current(dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	})
}

func variables(list ...cog.Builder[dashboard.VariableModel]) []cog.Builder[dashboard.VariableModel] {
	return list
}
