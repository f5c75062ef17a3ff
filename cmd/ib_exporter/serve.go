package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/version"
	toolkit "github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/state"
	"github.com/ib-exporter/ib_exporter/internal/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/web"
)

// exitPatience bounds the wait for tasks that a driver or a disk holds up.
const exitPatience = 3 * time.Second

// gcPercent is half of Go's default. A scrape leaves little garbage, so this
// saves some MiB of the jobs' memory for little time.
const gcPercent = 50

// exporter is what serve assembles. Each part adds to it.
type exporter struct {
	*environment
	*machine
	collectors []collector.Collector
	routes     []web.Route
	// tasks run until their context ends. One that fails stops the exporter.
	tasks []func(context.Context) error
	// reloads run on SIGHUP, and report their own failures.
	reloads []func()
	probeView
}

// part is an optional capability of serve. attach checks its flags and files,
// but listens on nothing and contacts no one: that is for its tasks.
type part interface {
	attach(*exporter) error
}

type serveFlags struct {
	web             *toolkit.FlagConfig
	telemetryPath   string
	noOwnMetrics    bool
	hostCollectors  []collector.Collector
	collectorWanted map[string]*bool
	parts           []part
}

func addServeCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("serve", "Run the exporter.").Default()
	flags := &serveFlags{web: kingpinflag.AddFlags(clause, ":19315"), hostCollectors: collector.Host(), collectorWanted: map[string]*bool{}}
	clause.Flag("web.telemetry-path", "Where to serve metrics.").Default("/metrics").StringVar(&flags.telemetryPath)
	clause.Flag("web.disable-exporter-metrics", "Leave out the go_* and process_* metrics.").BoolVar(&flags.noOwnMetrics)
	for _, c := range flags.hostCollectors {
		flags.collectorWanted[c.Name()] = clause.Flag("collector."+c.Name(), "Serve the "+c.Name()+" metrics (on by default).").Default("true").Bool()
	}
	flags.parts = []part{addSweepFlags(clause), addMeshFlags(clause), statusPage{}}
	return command{clause: clause, run: func(ctx context.Context) (int, error) {
		e, err := flags.assemble(env)
		if err != nil {
			return 0, err
		}
		if env.checkOnly {
			return env.checkConfig()
		}
		return 0, e.run(ctx)
	}}
}

func (f *serveFlags) assemble(env *environment) (*exporter, error) {
	if err := toolkit.Validate(*f.web.WebConfigFile); err != nil {
		return nil, fmt.Errorf("--web.config.file: %w", err)
	}
	files, err := env.openTree()
	if err != nil {
		return nil, err
	}
	m, err := env.newMachine(files, func() *state.Store {
		if env.checkOnly {
			return state.InMemory(&state.Memory{})
		}
		return state.Open(env.statePath, env.logger)
	})
	if err != nil {
		return nil, err
	}
	e := &exporter{environment: env, machine: m, collectors: []collector.Collector{collector.Exporter{Config: m.config, Store: m.store}}}
	f.addHostCollectors(e)
	e.routes = []web.Route{{Path: f.telemetryPath, Title: "Metrics", Handler: web.Metrics(e.scrape, f.ownMetrics(), env.logger)}}
	for _, part := range f.parts {
		if err := part.attach(e); err != nil {
			return nil, err
		}
	}
	handler, err := web.Handler(e.routes, e.ready)
	if err != nil {
		return nil, fmt.Errorf("--web.telemetry-path: %w", err)
	}
	e.tasks = append(e.tasks, m.store.Run, m.monitor.Run, func(ctx context.Context) error { return web.Serve(ctx, handler, f.web, env.slog) })
	return e, nil
}

// addHostCollectors also stops the reads that only an unwanted collector needs.
func (f *serveFlags) addHostCollectors(e *exporter) {
	reads := map[string]sysfs.Scope{"counters": sysfs.Counters, "hw_counters": sysfs.HardwareCounters, "netdev": sysfs.Statistics}
	for _, c := range f.hostCollectors {
		if *f.collectorWanted[c.Name()] {
			e.collectors = append(e.collectors, c)
		} else {
			e.monitor.Skip(reads[c.Name()])
		}
	}
}

func (f *serveFlags) ownMetrics() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	if !f.noOwnMetrics {
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	return registry
}

func (e *exporter) scrape(ctx context.Context, samples *collector.Samples) error {
	status, err := e.monitor.Refresh(ctx)
	if err == nil {
		samples.Scrape(status, e.collectors)
	}
	return err
}

// ready is true once the host has been read.
func (e *exporter) ready() bool { return !e.monitor.Latest().Time.IsZero() }

func (e *exporter) run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	_ = level.Info(e.logger).Log("msg", "Starting ib_exporter", "version", version.Info(), "node", e.monitor.Node())
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range e.tasks {
		group.Go(func() error { return task(ctx) })
	}
	group.Go(func() error { return e.reloadOn(ctx, hangups) })
	_, _ = daemon.SdNotify(false, daemon.SdNotifyReady)
	<-ctx.Done()
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()
	select {
	case err := <-finished:
		return err
	case <-time.After(exitPatience):
		_ = level.Warn(e.logger).Log("msg", "Exiting while a task is still blocked", "cause", context.Cause(ctx))
		return nil
	}
}

func (e *exporter) reloadOn(ctx context.Context, hangups <-chan os.Signal) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
		}
		if err := e.config.Reload(); err != nil {
			_ = level.Error(e.logger).Log("msg", "Keeping the previous config", "err", err)
		} else {
			_ = level.Info(e.logger).Log("msg", "Reloaded the config", "rules", len(e.config.Rules()))
		}
		for _, reload := range e.reloads {
			reload()
		}
	}
}
