package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/process/worker"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

type checkFlags struct {
	format, exitCodes  *string
	quiet, printConfig bool
	confirmed          bool
	fleet              *fleetFlags
	sources            *sourceFlags
	neighbor           kingpin.Value
}

func addCheckCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("check",
		"Give a verdict on this host, or on running exporters. Exits 0 ok, 1 warning, 2 critical, 3 could not tell.")
	f := &checkFlags{format: addFormatFlag(clause), exitCodes: addExitCodesFlag(clause)}
	clause.Flag("quiet", "Print one line, for a scheduler or Nagios.").Short('q').BoolVar(&f.quiet)
	clause.Flag("confirmed", "Judge by the running exporter's open incidents only.").BoolVar(&f.confirmed)
	clause.Flag("print-config", "Print the config rules that describe this host.").BoolVar(&f.printConfig)
	f.fleet = addFleetFlags(clause)
	f.sources = addSourceFlags(clause)
	f.neighbor = clause.GetFlag("collector.neighbor").Model().Value
	return command{
		clause:       clause,
		givesVerdict: true,
		validate:     f.validate,
		run: func(ctx context.Context) (int, error) {
			code, err := f.run(ctx, env)
			switch { // Nagios and node-problem-detector show standard output only.
			case err != nil && render.Format(*f.format) == render.Condition:
				fmt.Fprint(env.stdout, render.ConditionLine(err.Error()))
			case err != nil && f.quiet:
				fmt.Fprint(env.stdout, render.OneLine(problem.LevelUnknown, err.Error()))
			}
			return code, err
		},
	}
}

func (f *checkFlags) validate(env *environment) error {
	if err := f.conflict(); err != nil {
		return err
	}
	if f.fleet.wanted() {
		_, err := f.fleet.prepare()
		return err
	}
	return f.sources.validate(env)
}

func (f *checkFlags) conflict() error {
	formatted := render.Format(*f.format) != render.Text
	switch {
	case f.printConfig && (f.fleet.wanted() || f.quiet || formatted):
		return errors.New("--print-config prints YAML for this host: leave out --hosts, --quiet and --format")
	case f.fleet.wanted() && f.neighbor.String() == "true":
		return errors.New("--collector.neighbor is for this host: with --hosts, each exporter's own flags decide")
	case f.fleet.wanted() && f.sources.access.phy.wanted:
		return errors.New("--collector.phy is for this host: with --hosts, each exporter's own flags decide")
	case f.confirmed && (f.printConfig || f.fleet.sample.wanted):
		return errors.New("--confirmed judges by open incidents: leave out --print-config and --sample")
	case f.quiet && formatted:
		return errors.New("--quiet prints one line of text: leave out --format")
	}
	return f.fleet.sample.validate(f.fleet.wanted())
}

func (f *checkFlags) run(ctx context.Context, env *environment) (int, error) {
	if err := f.conflict(); err != nil {
		return 0, err
	}
	if exitCodes(*f.exitCodes) == npdCodes && render.Format(*f.format) == render.Text {
		*f.format = string(render.Condition)
	} else if f.quiet {
		*f.format = string(render.Line)
	}
	switch {
	case f.printConfig:
		return worker.Run(ctx, env.stdout, func() (int, error) { return 0, f.printRules(ctx, env) })
	case f.fleet.wanted():
		return f.fleet.check(ctx, env, *f.format, f.confirmed)
	default:
		return worker.Run(ctx, env.stdout, func() (int, error) {
			status, err := f.judge(ctx, env, machine.Inspect)
			if err != nil {
				return 0, err
			}
			described := report.Describe(status)
			if f.confirmed {
				described.KeepConfirmed()
			}
			return env.write(described.Status, described, *f.format)
		})
	}
}

func (f *checkFlags) judge(ctx context.Context, env *environment, use machine.Use) (*monitor.Status, error) {
	m, err := f.sources.open(env, use)
	if err != nil {
		return nil, err
	}
	return m.Check(ctx)
}

func (f *checkFlags) printRules(ctx context.Context, env *environment) error {
	status, err := f.judge(ctx, env, machine.Describe)
	if err != nil {
		return err
	}
	rules, faults, err := report.Rules(status)
	if err != nil {
		return err
	}
	if faults > 0 {
		fmt.Fprintln(env.stderr,
			"ib_exporter: warning: this host has problems, which the first rules accept on it alone; "+
				"a healthy host is a better model")
	}
	_, err = io.WriteString(env.stdout, rules)
	return err
}
