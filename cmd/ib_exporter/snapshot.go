package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
)

type snapshotFlags struct {
	path      string
	anonymize bool
	sources   *sourceFlags
}

func addSnapshotCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("snapshot", "Save what this host's verdict rests on, for --path.sysfs to replay.")
	f := &snapshotFlags{}
	clause.Flag("anonymize", "Replace GUIDs, addresses and the names of hosts and switches.").BoolVar(&f.anonymize)
	clause.Arg("file", "Where to save it, or - for standard output.").Required().StringVar(&f.path)
	f.sources = addSourceFlags(clause)
	return command{
		clause:       clause,
		readsDevices: true,
		validate:     f.sources.validate,
		run: func(ctx context.Context) (int, error) {
			return 0, f.save(ctx, env)
		},
	}
}

func (f *snapshotFlags) save(ctx context.Context, env *environment) error {
	// A config that does not load may be the very bug that the user wants to report.
	if _, err := config.Load(env.host.ConfigPath); err != nil {
		_ = level.Warn(env.logger).Log("msg", "Saving no rules", "err", err)
		env.host.ConfigPath = ""
	}
	m, err := f.sources.open(env, machine.Inspect)
	if err != nil {
		return err
	}
	data, err := m.Snapshot(ctx, f.anonymize)
	if err != nil {
		return err
	}
	if f.path == "" || f.path == "-" { // kingpin reads a lone "-" as empty.
		_, err = env.stdout.Write(data)
		return err
	}
	if err := snapshot.Save(f.path, data); err != nil {
		return fmt.Errorf("save %s: %w", f.path, err)
	}
	return nil
}
