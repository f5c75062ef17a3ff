package capacity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// Request says what to report on.
type Request struct {
	// Range is in whole seconds, and its time zone sets the calendar.
	Range  Range
	Period Period
	// Step is the time between samples.
	Step     time.Duration
	Selector Selector
	// By names the labels that split hosts' ports into groups.
	By []string
	// ByCluster adds the cluster label to By if the server holds several clusters.
	ByCluster bool
	// Worst is how many links to list in each section.
	Worst int
}

// A day of the shortest step stays below Prometheus's 11,000 points a series.
const (
	minStep = 10 * time.Second
	maxStep = 6 * time.Hour
)

// Validate refuses a request that no server could answer.
func (r Request) Validate() error {
	if r.Step < minStep || r.Step > maxStep || r.Step%time.Second != 0 {
		return fmt.Errorf("the step must be whole seconds from %s to %s",
			model.Duration(minStep), model.Duration(maxStep))
	}
	if r.Worst < 0 {
		return errors.New("the number of worst links cannot be negative")
	}
	for _, label := range r.By {
		if err := validateLabel(label); err != nil {
			return err
		}
	}
	return r.Range.validate()
}

// Build queries a day at a time, so that neither the server's work for one
// query nor the memory used here grows with the length of the range.
func Build(ctx context.Context, server *Server, request Request) (*Report, error) {
	if err := request.Validate(); err != nil {
		return nil, err
	}
	if request.ByCluster && !slices.Contains(request.By, clusterLabel) {
		clusters, err := server.clusters(ctx, request.Range)
		if err != nil {
			return nil, err
		}
		if clusters > 1 {
			request.By = append([]string{clusterLabel}, request.By...)
		}
	}
	hosts, err := hostSource(ctx, server, request)
	if err != nil {
		return nil, err
	}
	switches, err := switchSource(ctx, server, request)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Server:      server.name,
		Range:       request.Range,
		Period:      request.Period,
		StepSeconds: request.Step.Seconds(),
		Selector:    request.Selector.String(),
		By:          append([]string{}, request.By...),
	}
	if report.Hosts, err = buildSection(ctx, server, request, hosts); err != nil {
		return nil, err
	}
	if report.SwitchLinks, err = buildSection(ctx, server, request, switches); err != nil {
		return nil, err
	}
	if report.Hosts == nil && report.SwitchLinks == nil {
		return nil, noData(server, request, hosts.recorded != nil || hosts.derived != nil)
	}
	report.Warnings = server.warnings
	return report, nil
}

func noData(server *Server, request Request, hasPorts bool) error {
	if hasPorts && len(request.Selector) > 0 {
		return fmt.Errorf("no data matches {%s} from %s at %s", request.Selector, request.Range, server.name)
	}
	return fmt.Errorf("no data from %s at %s: it has neither the exporter's series nor those of alerts/capacity.yml; "+
		"check that it scrapes the exporters and that retention covers the range", request.Range, server.name)
}
