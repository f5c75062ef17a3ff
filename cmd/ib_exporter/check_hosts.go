package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/web/httpclient"
)

const (
	defaultWebPort = 19315
	// maxParallel stays below the usual limit of 1,024 open files.
	maxParallel = 1000
)

// fleetFlags say which exporters to ask, and how.
type fleetFlags struct {
	lists      []string
	all        bool
	httpConfig string
	client     report.Client
	sample     sampleFlags
}

func addFleetFlags(clause *kingpin.CmdClause) *fleetFlags {
	f := &fleetFlags{}
	clause.Flag("hosts",
		"Ask these running exporters instead: host, host:port or gpu[001-128], comma-separated.").
		PlaceHolder("LIST").StringsVar(&f.lists)
	clause.Flag("all", "List every host and path of a large fleet.").BoolVar(&f.all)
	clause.Flag("hosts.parallel", "How many exporters to ask at once.").Default("128").IntVar(&f.client.Parallel)
	f.addClientFlags(clause)
	f.sample.add(clause)
	return f
}

func (f *fleetFlags) addClientFlags(clause *kingpin.CmdClause) {
	clause.Flag("hosts.timeout", "How long to wait for each exporter.").Default("10s").DurationVar(&f.client.Timeout)
	clause.Flag("hosts.scheme",
		"http or https. The default is https if the HTTP config has a tls_config.").
		EnumVar(&f.client.Scheme, "http", "https")
	clause.Flag("hosts.http-config-file",
		"TLS and credentials for --hosts, as in Prometheus's http_config.").PlaceHolder("FILE").StringVar(&f.httpConfig)
}

func (f *fleetFlags) wanted() bool { return len(f.lists) > 0 }

// prepare checks the flags and sets up the client. It contacts no one.
func (f *fleetFlags) prepare() (addresses []string, err error) {
	addresses, err = hostlist.ParseHosts(defaultWebPort, f.lists...)
	if err != nil {
		return nil, fmt.Errorf("--hosts: %w", err)
	}
	switch {
	case len(addresses) == 0:
		return nil, errors.New("--hosts names no host")
	case f.client.Timeout <= 0:
		return nil, errors.New("--hosts.timeout must be more than 0")
	case f.client.Parallel < 1 || f.client.Parallel > maxParallel:
		return nil, fmt.Errorf("--hosts.parallel must be from 1 to %d", maxParallel)
	}
	if err := f.configureClient(); err != nil {
		return nil, fmt.Errorf("--hosts.http-config-file: %w", err)
	}
	return addresses, nil
}

func (f *fleetFlags) check(ctx context.Context, env *environment, format string, confirmed bool) (int, error) {
	addresses, err := f.prepare()
	if err != nil {
		return 0, err
	}
	output := env.stderr
	if format := render.Format(format); format == render.Line || format == render.Condition {
		output = io.Discard
	}
	if f.sample.wanted {
		f.sample.tune(&f.client)
		progress := render.StartProgress(output,
			fmt.Sprintf("Sampling %s for %s", text.Counted(len(addresses), "host"), f.sample.length), true)
		sample := f.client.Sample(ctx, addresses, f.sample.length)
		progress.Stop()
		sample.Unfolded = f.all
		return env.write(sample.Status, sample, format)
	}
	asked := func(count int64) string { return fmt.Sprintf("Asked %d of %d hosts", count, len(addresses)) }
	var settled atomic.Int64
	progress := render.StartProgress(output, asked(0), true)
	members := f.client.Ask(ctx, addresses, func() { progress.Set(asked(settled.Add(1))) })
	progress.Stop()
	for i := range members {
		if confirmed && members[i].Error == "" {
			members[i].KeepConfirmed()
		}
	}
	fleet := report.NewFleet(members, time.Now())
	fleet.Unfolded = f.all
	return env.write(fleet.Status, fleet, format)
}

func (f *fleetFlags) configureClient() error {
	settings, err := httpclient.Load(f.httpConfig)
	if err != nil {
		return err
	}
	settings.FollowRedirects = false // An exporter never redirects, and only the hosts listed may be asked.
	if f.client.Scheme == "" {
		f.client.Scheme = "http"
		if settings.TLSConfig != (config.TLSConfig{}) {
			f.client.Scheme = "https"
		}
	}
	f.client.HTTP, err = httpclient.New(settings, config.WithKeepAlivesDisabled())
	return err
}
