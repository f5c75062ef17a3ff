package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log/level"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/internal/render"
)

const defaultCapacitySince = 30 * 24 * time.Hour

var capacityPeriods = []string{string(capacity.Day), string(capacity.Week), string(capacity.Month)}

type capacityFlags struct {
	url, httpConfigFile  string
	timeout, since, step model.Duration
	sinceGiven, byGiven  bool
	from, to, zone       string
	period, format       string
	selectors, by        []string
	worst                int
}

func addCapacityCommand(app *kingpin.Application, env *environment) command {
	f := &capacityFlags{}
	clause := app.Command("capacity", "Report availability, lost capacity and utilisation over time, from Prometheus.")
	clause.Flag("prometheus.url",
		"Prometheus, or anything with its query API.").Required().PlaceHolder("URL").StringVar(&f.url)
	clause.Flag("prometheus.http-config-file",
		"Credentials and TLS settings, as in Prometheus's http_config.").
		PlaceHolder("FILE").StringVar(&f.httpConfigFile)
	clause.Flag("prometheus.timeout", "Limit for each query.").Default("2m").SetValue(&f.timeout)
	clause.Flag("since",
		"Length of the range, such as 12h, 2w or 1y. The default is 30d.").
		PlaceHolder("DURATION").IsSetByUser(&f.sinceGiven).SetValue(&f.since)
	clause.Flag("from",
		"Start of the range, such as 2026-03-01 or 2026-03-01T14:00.").PlaceHolder("TIME").StringVar(&f.from)
	clause.Flag("to", "End of the range, not included. The default is now.").PlaceHolder("TIME").StringVar(&f.to)
	clause.Flag("timezone", "Zone of days and times, such as Local or Europe/Berlin.").Default("UTC").StringVar(&f.zone)
	clause.Flag("period", "One row per day, week or month.").Default("day").EnumVar(&f.period, capacityPeriods...)
	clause.Flag("step", "Time between samples.").Default("5m").SetValue(&f.step)
	clause.Flag("selector",
		`Label matchers, such as 'network="compute",node=~"gpu.*"'. Repeatable.`).PlaceHolder("MATCHERS").
		StringsVar(&f.selectors)
	clause.Flag("by",
		"Labels to group by, with commas between: network, rail, node or any label of the targets. Without it, "+
			"several clusters are kept apart too.").Default("network").IsSetByUser(&f.byGiven).StringsVar(&f.by)
	clause.Flag("worst", "How many of the worst links to list.").Default("10").IntVar(&f.worst)
	clause.Flag("format", "text, json, markdown, csv or html.").
		Default("text").EnumVar(&f.format, "text", "json", "markdown", "csv", "html")
	return command{
		clause: clause, validate: f.validate, run: func(ctx context.Context) (int, error) { return 0, f.run(ctx, env) },
	}
}

func (f *capacityFlags) validate(*environment) error {
	_, request, err := f.open()
	if err != nil {
		return err
	}
	return request.Validate()
}

// open checks the flags and builds the request. It contacts no server.
func (f *capacityFlags) open() (*capacity.Server, capacity.Request, error) {
	request, err := f.request(time.Now())
	if err != nil {
		return nil, request, err
	}
	server, err := capacity.NewServer(f.url, f.httpConfigFile, time.Duration(f.timeout))
	return server, request, err
}

func (f *capacityFlags) run(ctx context.Context, env *environment) error {
	server, request, err := f.open()
	if err != nil {
		return err
	}
	report, err := capacity.Build(ctx, server, request)
	if err != nil {
		return err
	}
	if f.format != "csv" {
		return render.Write(env.stdout, report, render.StyleFor(env.stdout, render.Format(f.format)))
	}
	for _, warning := range report.Warnings { // The CSV has no place for warnings.
		_ = level.Warn(env.logger).Log("msg", "Prometheus warns", "warning", warning)
	}
	return report.WriteCSV(env.stdout)
}

func (f *capacityFlags) request(now time.Time) (capacity.Request, error) {
	request := capacity.Request{
		Period: capacity.Period(f.period), Step: time.Duration(f.step), Worst: f.worst, ByCluster: !f.byGiven,
	}
	for _, matchers := range f.selectors {
		selector, err := capacity.ParseSelector(matchers)
		if err != nil {
			return request, fmt.Errorf("--selector: %w", err)
		}
		request.Selector = append(request.Selector, selector...)
	}
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(f.by, " "), ",", " ")) {
		if slices.Contains(capacityPeriods, name) { // "By week" is how people say it.
			request.Period = capacity.Period(name)
		} else if !slices.Contains(request.By, name) {
			request.By = append(request.By, name)
		}
	}
	var err error
	request.Range, err = f.timeRange(now)
	return request, err
}

// timeRange never reaches into the future, which would read as a gap.
func (f *capacityFlags) timeRange(now time.Time) (capacity.Range, error) {
	zone, err := time.LoadLocation(f.zone)
	if err != nil {
		return capacity.Range{}, fmt.Errorf("--timezone: %w", err)
	}
	from := time.Time{}
	to := now.In(zone)
	if f.to != "" {
		if to, err = capacity.ParseTime(f.to, zone); err != nil {
			return capacity.Range{}, fmt.Errorf("--to=%q: %w", f.to, err)
		}
	}
	if to.After(now) {
		to = now.In(zone)
	}
	switch {
	case f.from != "" && f.sinceGiven:
		return capacity.Range{}, errors.New("give --since or --from, not both")
	case f.from != "":
		if from, err = capacity.ParseTime(f.from, zone); err != nil {
			return capacity.Range{}, fmt.Errorf("--from=%q: %w", f.from, err)
		}
	case f.sinceGiven:
		from = to.Add(-time.Duration(f.since))
	default:
		from = to.Add(-defaultCapacitySince)
	}
	return capacity.Range{From: from.Truncate(time.Second), To: to.Truncate(time.Second)}, nil
}
