package main

import (
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/process/worker"
	"github.com/ib-exporter/ib_exporter/internal/render"
)

// environment is the flags that every command takes, and what follows from them.
type environment struct {
	stdout, stderr io.Writer
	logger         log.Logger
	// slog writes to logger, for the libraries that want log/slog.
	slog *slog.Logger

	host                machine.Options
	include, exclude    patternFlag
	logLevel, logFormat string
	// checkOnly is --config.check.
	checkOnly bool
}

func addEnvironmentFlags(app *kingpin.Application, stdout, stderr io.Writer) *environment {
	env := &environment{stdout: stdout, stderr: stderr}
	app.Flag("path.sysfs",
		"Where sysfs is mounted, or a snapshot archive.").Default("/sys").StringVar(&env.host.SysfsPath)
	app.Flag("device.include",
		"Look only at devices whose whole name matches.").PlaceHolder("REGEXP").SetValue(&env.include)
	app.Flag("device.exclude",
		"Never open devices whose whole name matches.").PlaceHolder("REGEXP").SetValue(&env.exclude)
	app.Flag("config.file",
		"Rules that declare what ports should be.").PlaceHolder("FILE").StringVar(&env.host.ConfigPath)
	app.Flag("config.check",
		"Check the flags and the files that they name, contact no one, and exit.").BoolVar(&env.checkOnly)
	app.Flag("state.file",
		"Where history is kept.").Default("/var/lib/ib_exporter/state.json").StringVar(&env.host.StatePath)
	app.Flag("health.boot-grace",
		"For how long after boot a down or missing port is not a problem.").
		Default("5m").IsSetByUser(&env.host.BootGraceGiven).DurationVar(&env.host.BootGrace)
	app.Flag("health.confirm",
		"How long a problem must last to open an incident, and a part must be sound to close one.").
		Default(incident.DefaultConfirm.String()).Action(env.checkConfirm).DurationVar(&env.host.Confirm)
	app.Flag("health.error-window",
		"Over how long a link's errors and retries are judged.").Default(cable.DefaultErrorWindow.String()).
		Action(env.checkErrorWindow).DurationVar(&env.host.ErrorWindow)
	app.Flag("node.name",
		"This node's name. The default is the host name.").PlaceHolder("NAME").StringVar(&env.host.NodeName)
	app.Flag("log.level",
		"Least severity to log: debug, info, warn or error.").
		Default("info").EnumVar(&env.logLevel, "debug", "info", "warn", "error")
	app.Flag("log.format", "Log format: logfmt or json.").Default("logfmt").EnumVar(&env.logFormat, "logfmt", "json")
	return env
}

func (e *environment) checkConfirm(*kingpin.ParseContext) error {
	if confirm := e.host.Confirm; confirm < 0 || confirm > time.Hour {
		return fmt.Errorf("--health.confirm must be from 0s to 1h, not %s", confirm)
	}
	return nil
}

func (e *environment) checkErrorWindow(*kingpin.ParseContext) error {
	if window := e.host.ErrorWindow; window < time.Second || window > 24*time.Hour {
		return fmt.Errorf("--health.error-window must be from 1s to 24h, not %s", window)
	}
	return nil
}

// patternFlag is a regular expression that must match a whole name; nil when not given.
type patternFlag struct {
	pattern *pattern.Pattern
}

func (f *patternFlag) Set(expression string) (err error) {
	if expression != "" {
		f.pattern, err = pattern.CaseSensitive(expression)
	}
	return err
}

func (f *patternFlag) String() string { return "" }

func (e *environment) allows(device string) bool {
	excluded := e.exclude.pattern != nil && e.exclude.pattern.Matches(device)
	return e.include.pattern.Matches(device) && !excluded
}

func (e *environment) checkConfig() (int, error) {
	file, err := config.Open(e.host.ConfigPath, e.logger)
	if err == nil {
		e.sayValid(file)
	}
	return 0, err
}

func (e *environment) sayValid(file *config.File) {
	fmt.Fprintf(e.stdout, "OK: the flags are valid, and so is the config (rules: %d)\n", len(file.Rules()))
}

func (e *environment) warnOfWildcards() {
	for _, warning := range []string{e.include.pattern.Warning(), e.exclude.pattern.Warning()} {
		if warning != "" && !worker.Running() {
			_ = level.Warn(e.logger).Log("msg", "--device.include or --device.exclude may match less than was meant",
				"detail", warning)
		}
	}
}

func (e *environment) machineOptions() machine.Options {
	options := e.host
	options.Allows = e.allows
	options.Logger = e.logger
	options.Tree = tree.Options{KeepStatistic: collector.ServesStatistic, VerbsObstacle: engine.Ready}
	return options
}

// write prints a report, and returns the exit code of its level.
func (e *environment) write(level problem.Level, report render.Report, format string) (int, error) {
	return level.ExitCode(), render.Write(e.stdout, report, render.StyleFor(e.stdout, render.Format(format)))
}

func addFormatFlag(clause *kingpin.CmdClause) *string {
	return clause.Flag("format", "Output format: text, json, markdown or html.").
		Default("text").Enum("text", "json", "markdown", "html")
}
