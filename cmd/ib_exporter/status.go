package main

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/web"
)

// statusPage serves the report that check prints, with the probes' results.
type statusPage struct{}

func (statusPage) attach(e *exporter) error {
	source := report.Source(e.describe)
	e.routes = append(e.routes,
		web.Route{Path: "/status", Title: "Status", Handler: source.Page()},
		web.Route{Path: report.StatusPath, Title: "Status as JSON", Handler: source.API()})
	return nil
}

func (e *exporter) describe(ctx context.Context) (*report.Host, error) {
	status, err := e.monitor.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	host := report.Describe(status)
	if e.probes != nil {
		host.AddProbes(e.probes())
	}
	return host, nil
}
