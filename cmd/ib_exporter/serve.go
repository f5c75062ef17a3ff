package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/version"
	toolkit "github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/drain/socket"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/web"
)

// exitPatience bounds the wait for tasks that a driver or a disk holds up.
const exitPatience = 3 * time.Second

// gcPercent is half of Go's default. A scrape leaves little garbage, so this
// saves some MiB of the jobs' memory for little time.
const gcPercent = 50

// exporter is what serve assembles.
type exporter struct {
	*environment
	*machine.Machine
	flags      *serveFlags
	collectors []collector.Collector
	handler    http.Handler
	drains     *socket.Server
}

type serveFlags struct {
	web             *toolkit.FlagConfig
	telemetryPath   string
	noOwnMetrics    bool
	hostCollectors  []collector.Collector
	collectorWanted map[string]*bool
	sources         *sourceFlags
}

func addServeCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("serve", "Run the exporter.").Default()
	flags := &serveFlags{
		web:             kingpinflag.AddFlags(clause, ":19315"),
		hostCollectors:  collector.Host(),
		collectorWanted: map[string]*bool{},
	}
	clause.Flag("web.telemetry-path", "Where to serve metrics.").Default("/metrics").StringVar(&flags.telemetryPath)
	clause.Flag("web.disable-exporter-metrics",
		"Leave out the go_* and process_* metrics.").BoolVar(&flags.noOwnMetrics)
	for _, c := range flags.hostCollectors {
		flags.collectorWanted[c.Name] = clause.Flag("collector."+c.Name,
			"Serve the "+c.Name+" metrics (on by default).").Default("true").Bool()
	}
	flags.sources = addSourceFlags(clause)
	return command{clause: clause, run: func(ctx context.Context) (int, error) {
		e, err := flags.assemble(env)
		if err != nil {
			return 0, err
		}
		if env.checkOnly {
			env.sayValid(e.Config)
			return 0, nil
		}
		return 0, e.run(ctx)
	}}
}

// assemble checks the flags and the files that they name. It listens on nothing and contacts no one.
func (f *serveFlags) assemble(env *environment) (*exporter, error) {
	if err := toolkit.Validate(*f.web.WebConfigFile); err != nil {
		return nil, fmt.Errorf("--web.config.file: %w", err)
	}
	use := machine.Serve
	if env.checkOnly {
		use = machine.Stateless
	}
	m, err := f.sources.open(env, use)
	if err != nil {
		return nil, err
	}
	e := &exporter{
		environment: env,
		Machine:     m,
		flags:       f,
		collectors:  append(collector.Sources(), collector.Exporter(m.Config, m.Store)),
	}
	f.addHostCollectors(e)
	e.drains = e.drainServer()
	status := report.Source(e.describe)
	e.handler, err = web.Handler([]web.Route{
		{Path: f.telemetryPath, Title: "Metrics", Handler: web.Metrics(e.scrape, f.ownMetrics(), env.logger)},
		{Path: "/status", Title: "Status", Handler: status.Page(f.telemetryPath)},
		{Path: report.StatusPath, Title: "Status as JSON", Handler: status.API()},
		{Path: socket.Route, Handler: e.drains},
	}, m.Ready)
	if err != nil {
		return nil, fmt.Errorf("--web.telemetry-path: %w", err)
	}
	return e, nil
}

// addHostCollectors also stops the reads that only an unwanted collector needs.
func (f *serveFlags) addHostCollectors(e *exporter) {
	reads := map[string]sysfs.Scope{
		"counters": sysfs.Counters, "hw_counters": sysfs.HardwareCounters, "netdev": sysfs.Statistics,
	}
	for _, c := range f.hostCollectors {
		if *f.collectorWanted[c.Name] {
			e.collectors = append(e.collectors, c)
		} else {
			e.Skip(reads[c.Name])
		}
	}
}

func (f *serveFlags) ownMetrics() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	if !f.noOwnMetrics {
		registry.MustRegister(collectors.NewGoCollector(),
			collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	return registry
}

func (e *exporter) scrape(ctx context.Context, samples *collector.Samples) error {
	status, err := e.Refresh(ctx)
	if err == nil {
		samples.Scrape(status, e.collectors)
	}
	return err
}

func (e *exporter) describe(ctx context.Context) (*report.Host, error) {
	status, err := e.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return report.Describe(status).WithTotals(status), nil
}

func (e *exporter) run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	_ = level.Info(e.logger).Log("msg", "Starting ib_exporter", "version", version.Info(), "node", e.Node())
	_, _ = daemon.SdNotify(false, daemon.SdNotifyReady)
	return runTasks(ctx, e.logger,
		e.Store.Run,
		e.Run,
		e.drains.Run,
		func(ctx context.Context) error { return web.Serve(ctx, e.handler, e.flags.web, e.slog) },
		func(ctx context.Context) error { return e.reloadOn(ctx, hangups) },
	)
}

// runTasks runs the tasks until ctx ends or one of them fails, and then waits exitPatience for the rest. It returns
// the first failure even if another task is still blocked, because systemd restarts only an exporter that fails.
func runTasks(ctx context.Context, logger log.Logger, tasks ...func(context.Context) error) error {
	group, running := errgroup.WithContext(ctx)
	failures := make(chan error, len(tasks))
	for _, task := range tasks {
		group.Go(func() error {
			err := task(running)
			if err != nil {
				failures <- err
			}
			return err
		})
	}
	<-running.Done()
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()
	select {
	case err := <-finished:
		return err
	case <-time.After(exitPatience):
	}
	_ = level.Warn(logger).Log("msg", "Exiting while a task is still blocked", "cause", context.Cause(running))
	if len(failures) > 0 {
		return <-failures
	}
	return nil
}

func (e *exporter) reloadOn(ctx context.Context, hangups <-chan os.Signal) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
		}
		if err := e.Config.Reload(); err != nil {
			_ = level.Error(e.logger).Log("msg", "Keeping the previous config", "err", err)
		} else {
			_ = level.Info(e.logger).Log("msg", "Reloaded the config", "rules", len(e.Config.Rules()))
		}
		if err := e.flags.sources.access.readNames(); err != nil {
			_ = level.Error(e.logger).Log("msg", "Keeping the previous node names", "err", err)
		}
	}
}
