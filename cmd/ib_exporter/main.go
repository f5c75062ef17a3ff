// Command ib_exporter is a Prometheus exporter for InfiniBand and RoCE clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	// This package's check must run before any file is opened.
	_ "github.com/ib-exporter/ib_exporter/internal/process/descriptors"
	"github.com/ib-exporter/ib_exporter/internal/process/worker"
)

// command is one subcommand.
type command struct {
	clause *kingpin.CmdClause
	// run returns the exit code. With an error, that code is not used.
	run func(ctx context.Context) (int, error)
	// validate, if set, checks the command's own flags for --config.check. It contacts no one.
	validate func(*environment) error
	// givesVerdict is true when the exit code is a problem.Level's. An error then
	// exits with "could not tell", lest a typing mistake read as a warning.
	givesVerdict bool
	// readsDevices runs it in a worker process, so that it returns even if a read never does.
	readsDevices bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := kingpin.New("ib_exporter", "Prometheus exporter for InfiniBand and RoCE clusters.")
	app.Version(version.Print("ib_exporter")).UsageWriter(stdout).ErrorWriter(stderr)
	args = setUpHelp(app, args)
	env := addEnvironmentFlags(app, stdout, stderr)
	commands := []command{
		addServeCommand(app, env),
		addCheckCommand(app, env),
		addProbeCommand(app, env),
		addFabricCommand(app, env),
		addCapacityCommand(app, env),
		addSnapshotCommand(app, env),
		addTrialCommand(app, env),
		addForgetCommand(app, env),
		addHoldCommand(app, env),
	}
	commands = append(commands, addDrainCommands(app, env)...)
	chosen := chooseCommand(app, args, commands)
	code := 0
	err := parse(app, args, env)
	switch {
	case err != nil:
	case env.checkOnly && chosen.clause != commands[0].clause:
		code, err = chosen.checkFlags(env)
	case chosen.readsDevices:
		code, err = worker.Run(ctx, stdout, func() (int, error) { return chosen.run(ctx) })
	default:
		code, err = chosen.run(ctx)
	}
	codes := exitCodesIn(args)
	if err == nil {
		return codes.translate(code)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "ib_exporter: error:", err)
	if chosen.givesVerdict || codes == npdCodes {
		return codes.translate(problem.LevelUnknown.ExitCode())
	}
	return 1
}

func (c command) checkFlags(env *environment) (int, error) {
	if c.validate != nil {
		if err := c.validate(env); err != nil {
			return 0, err
		}
	}
	return env.checkConfig()
}

func parse(app *kingpin.Application, args []string, env *environment) error {
	if _, err := app.Parse(args); err != nil {
		return fmt.Errorf("%w; try --help", err)
	}
	env.startLogging()
	env.warnOfWildcards()
	return nil
}

// chooseCommand also works on arguments that do not parse, since the exit code
// for that depends on the command. The first command is the default.
func chooseCommand(app *kingpin.Application, args []string, commands []command) command {
	names := slices.Clone(args)
	if parsed, err := app.ParseContext(args); err == nil {
		names = nil
		for _, element := range parsed.Elements {
			if clause, isCommand := element.Clause.(*kingpin.CmdClause); isCommand {
				names = append(names, clause.FullCommand())
			}
		}
	}
	for _, name := range names {
		if i := slices.IndexFunc(commands, func(c command) bool { return c.clause.FullCommand() == name }); i >= 0 {
			return commands[i]
		}
	}
	return commands[0]
}
