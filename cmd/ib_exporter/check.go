package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

type checkFlags struct {
	format             string
	quiet, printConfig bool
	fleet              *fleetFlags
	survey             *surveyFlags
}

func addCheckCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("check", "Give a verdict on this host, or on running exporters. Exits 0 ok, 1 warning, 2 critical, 3 could not tell.")
	f := &checkFlags{}
	clause.Flag("format", "Output format: text, json or markdown.").Default("text").EnumVar(&f.format, "text", "json", "markdown")
	clause.Flag("quiet", "Print one line, for a scheduler or Nagios.").Short('q').BoolVar(&f.quiet)
	clause.Flag("print-config", "Print the config rules that describe this host.").BoolVar(&f.printConfig)
	f.fleet, f.survey = addFleetFlags(clause), addSurveyFlags(clause)
	return command{clause: clause, givesVerdict: true, validate: f.validate, run: func(ctx context.Context) (int, error) {
		code, err := f.run(ctx, env)
		if err != nil && f.quiet { // Nagios shows standard output only.
			fmt.Fprint(env.stdout, report.OneLine(health.LevelUnknown, err.Error()))
		}
		return code, err
	}}
}

func (f *checkFlags) validate() error {
	if err := f.conflict(); err != nil {
		return err
	}
	if f.fleet.wanted() {
		_, err := f.fleet.prepare()
		return err
	}
	return f.survey.access.load()
}

func (f *checkFlags) conflict() error {
	formatted := report.Format(f.format) != report.Text
	switch {
	case f.printConfig && (f.fleet.wanted() || f.quiet || formatted):
		return errors.New("--print-config prints YAML for this host: leave out --hosts, --quiet and --format")
	case f.fleet.wanted() && f.survey.wanted:
		return errors.New("--collector.neighbor is for this host: with --hosts, each exporter's own flags decide")
	case f.quiet && formatted:
		return errors.New("--quiet prints one line of text: leave out --format")
	}
	return nil
}

func (f *checkFlags) run(ctx context.Context, env *environment) (int, error) {
	if err := f.conflict(); err != nil {
		return 0, err
	}
	style := report.Style{Format: report.Format(f.format), Color: wantsColor(env.stdout), Unfolded: f.fleet.all}
	if f.quiet {
		style.Format = report.Line
	}
	switch {
	case f.printConfig:
		return env.inWorker(ctx, func() (int, error) { return 0, f.printRules(ctx, *env) })
	case f.fleet.wanted():
		return f.fleet.check(ctx, env, style)
	default:
		return env.inWorker(ctx, func() (int, error) { return f.checkHost(ctx, env, style) })
	}
}

func (f *checkFlags) checkHost(ctx context.Context, env *environment, style report.Style) (int, error) {
	m, status, err := f.judge(ctx, env)
	if err != nil {
		return 0, err
	}
	host := report.Describe(status)
	host.Notes = slices.Insert(host.Notes, 0, m.lacking...)
	switch {
	case m.replay:
		host.Notes = append(host.Notes, "This is a snapshot, judged without history.")
	case len(host.Ports) > 0:
		host.Notes = append(host.Notes, "Only a running exporter has probe results: `ib_exporter check --hosts localhost` includes them.")
	}
	return host.Status.ExitCode(), host.Write(env.stdout, style)
}

func (f *checkFlags) judge(ctx context.Context, env *environment) (*machine, *monitor.Status, error) {
	m, err := env.openMachine()
	if err != nil {
		return nil, nil, err
	}
	if err := f.survey.survey(ctx, env, m); err != nil {
		return nil, nil, err
	}
	status, err := m.monitor.Refresh(ctx)
	return m, status, err
}

// printRules takes its own copy of env: the new config replaces the old, so the old has no say.
func (f *checkFlags) printRules(ctx context.Context, env environment) error {
	env.configPath, env.bootGrace = "", 0
	_, status, err := f.judge(ctx, &env)
	if err != nil {
		return err
	}
	rules, faults, err := report.Rules(status)
	if err != nil {
		return err
	}
	if faults > 0 {
		fmt.Fprintln(env.stderr, "ib_exporter: warning: this host has problems, which the first rules accept on it alone; a healthy host is a better model")
	}
	_, err = io.WriteString(env.stdout, rules)
	return err
}

func wantsColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
