package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

type trialFlags struct {
	path, target string
	sources      *sourceFlags
	peer         *peerFlags
}

func addTrialCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("trial", "Save an anonymous snapshot, with measurements of the adapters.")
	f := &trialFlags{}
	clause.Arg("file", "Where to save it.").Required().StringVar(&f.path)
	clause.Arg("host", "A running exporter to measure bandwidth with, as HOST or HOST:PORT.").StringVar(&f.target)
	f.sources = addSourceFlags(clause)
	f.peer = addPeerFlags(clause)
	clause.GetFlag("collector.neighbor").Default("true")
	clause.GetFlag("collector.phy").Default("true")
	return command{
		clause:       clause,
		readsDevices: true,
		validate:     f.sources.validate,
		run:          func(ctx context.Context) (int, error) { return f.run(ctx, env) },
	}
}

func (f *trialFlags) run(ctx context.Context, env *environment) (int, error) {
	if f.path == "" || f.path == "-" { // kingpin reads a lone "-" as empty.
		return 0, errors.New("name a file, since standard output takes the summary")
	}
	m, err := f.sources.open(env, machine.Inspect)
	if err != nil {
		return 0, err
	}
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return 0, err
	}
	trial := &snapshot.Trial{Kernel: unix.ByteSliceToString(system.Release[:])}
	if f.target != "" {
		if trial.Paths, err = f.measurePaths(ctx, env, m); err != nil {
			return 0, err
		}
	}
	data, answers, err := m.Trial(ctx, trial)
	if err != nil {
		return 0, err
	}
	if err := snapshot.Save(f.path, data); err != nil {
		return 0, fmt.Errorf("save %s: %w", f.path, err)
	}
	return env.write(problem.LevelOK, report.DescribeTrial(f.path, trial, answers), "text")
}

// measurePaths probes each port with one queue pair, and then with as many as the mesh uses.
func (f *trialFlags) measurePaths(
	ctx context.Context, env *environment, m *machine.Machine,
) (paths []snapshot.TrialPath, err error) {
	checker, err := f.peer.newChecker(env, f.target)
	if err != nil {
		return nil, err
	}
	progress := render.StartProgress(env.stderr, "Calling "+checker.Address, false)
	defer progress.Stop()
	for _, queues := range []int{1, engine.BandwidthQueues} {
		checker.Client.Queues = queues
		check, err := checker.Check(ctx, m, progress.Set)
		if err != nil {
			return nil, err
		}
		for _, path := range check.Paths {
			write, read := path.Result.Write, path.Result.Read
			paths = append(paths, snapshot.TrialPath{
				Port: path.Port, Queues: queues, Ceiling: path.Ceiling, Reason: path.Reason,
				Write: write.BytesPerSecond, WriteLatency: write.Median,
				Read: read.BytesPerSecond, ReadLatency: read.Median,
			})
		}
	}
	return paths, nil
}
