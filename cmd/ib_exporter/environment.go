package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/state"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

// environment is the flags that every command takes, and what follows from them.
type environment struct {
	stdout, stderr io.Writer
	logger         log.Logger
	// slog writes to logger, for the libraries that want log/slog.
	slog *slog.Logger

	sysfsPath, configPath, statePath, nodeName string
	include, exclude                           patternFlag
	bootGrace                                  time.Duration
	logLevel, logFormat                        string
	// checkOnly is --config.check.
	checkOnly bool
}

func addEnvironmentFlags(app *kingpin.Application, stdout, stderr io.Writer) *environment {
	env := &environment{stdout: stdout, stderr: stderr}
	app.Flag("path.sysfs", "Where sysfs is mounted, or a snapshot archive.").Default("/sys").StringVar(&env.sysfsPath)
	app.Flag("device.include", "Look only at devices whose whole name matches.").PlaceHolder("REGEXP").SetValue(&env.include)
	app.Flag("device.exclude", "Never open devices whose whole name matches.").PlaceHolder("REGEXP").SetValue(&env.exclude)
	app.Flag("config.file", "Rules that declare what ports should be.").PlaceHolder("FILE").StringVar(&env.configPath)
	app.Flag("config.check", "Check the flags and the files that they name, contact no one, and exit.").BoolVar(&env.checkOnly)
	app.Flag("state.file", "Where history is kept.").Default("/var/lib/ib_exporter/state.json").StringVar(&env.statePath)
	app.Flag("health.boot-grace", "For how long after boot a down or missing port is not a problem.").Default("5m").DurationVar(&env.bootGrace)
	app.Flag("node.name", "This node's name. The default is the host name.").PlaceHolder("NAME").StringVar(&env.nodeName)
	app.Flag("log.level", "Least severity to log: debug, info, warn or error.").Default("info").EnumVar(&env.logLevel, "debug", "info", "warn", "error")
	app.Flag("log.format", "Log format: logfmt or json.").Default("logfmt").EnumVar(&env.logFormat, "logfmt", "json")
	return env
}

// patternFlag is a regular expression that must match a whole name; nil when not given.
type patternFlag struct{ pattern *regexp.Regexp }

func (f *patternFlag) Set(expression string) (err error) {
	if expression != "" {
		f.pattern, err = config.Anchored(expression)
	}
	return err
}

func (f *patternFlag) String() string { return "" }

func (e *environment) allows(device string) bool {
	return (e.include.pattern == nil || e.include.pattern.MatchString(device)) &&
		(e.exclude.pattern == nil || !e.exclude.pattern.MatchString(device))
}

func (e *environment) checkConfig() (int, error) {
	rules, err := config.Load(e.configPath)
	if err == nil {
		fmt.Fprintf(e.stdout, "OK: the flags are valid, and so is the config (rules: %d)\n", len(rules))
	}
	return 0, err
}

// machine is the host that the flags describe.
type machine struct {
	tree tree.Tree
	// replay is true for an archive. Nothing of the live host may be used then:
	// not its state file, its devices or its fabric.
	replay  bool
	config  *config.File
	store   *state.Store
	monitor *monitor.Monitor
	// lacking says, a sentence each, what evidence was wanted and could not be had.
	lacking []string
}

func (e *environment) openTree() (tree.Tree, error) {
	files, err := tree.Open(e.sysfsPath, tree.Options{
		KeepStatistic: collector.ServesStatistic,
		VerbsObstacle: probe.Ready,
	})
	if err != nil {
		return nil, fmt.Errorf("--path.sysfs: %w", err)
	}
	return files, nil
}

// openMachine reads the state file, and will never write to it.
func (e *environment) openMachine() (*machine, error) {
	files, err := e.openTree()
	if err != nil {
		return nil, err
	}
	var unread error
	m, err := e.newMachine(files, func() *state.Store {
		var memory *state.Memory
		memory, unread = state.Read(e.statePath)
		return state.InMemory(memory)
	})
	if err == nil && unread != nil {
		_ = level.Warn(e.logger).Log("msg", "Judging without history", "err", unread)
		m.lacking = append(m.lacking, text.Printable(
			fmt.Sprintf("The state file cannot be read, so a link that was lost or has slowed down may pass: %v.", unread)))
	}
	return m, err
}

func (e *environment) newMachine(files tree.Tree, openStore func() *state.Store) (*machine, error) {
	rules, err := config.Open(e.configPath)
	if err != nil {
		return nil, err
	}
	m := &machine{tree: files, config: rules, store: state.InMemory(&state.Memory{})}
	if _, m.replay = files.(*tree.Archive); !m.replay {
		m.store = openStore()
	}
	node, err := e.node(m)
	if err != nil {
		return nil, err
	}
	m.monitor = monitor.New(monitor.Options{
		Node: text.Printable(node), Tree: files, Allows: e.allows, Rules: rules.Rules, Store: m.store, BootGrace: e.bootGrace,
	})
	return m, nil
}

func (e *environment) node(m *machine) (string, error) {
	switch {
	case e.nodeName != "":
		return e.nodeName, nil
	case !m.replay:
		return os.Hostname()
	}
	if name, _ := tree.ReadText(m.tree, tree.NodeNameFile); name != "" {
		return name, nil
	}
	return "snapshot", nil
}
