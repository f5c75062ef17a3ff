package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/drain/socket"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// checkTimeout leaves time to undo a drain before the exporter hangs up, or Slurm kills the check.
const checkTimeout = socket.LongestCheck - 15*time.Second

// drainFlags are those that both schedulers take.
type drainFlags struct {
	limit       string
	resumeAfter string
	every       time.Duration
	fleet       fleetFlags
}

// connectFunc checks a scheduler's own flags, and returns it with its name for this node. It contacts no one.
type connectFunc func(*environment) (scheduler drain.Scheduler, node string, err error)

// drainer is what drainFlags assemble.
type drainer struct {
	*environment
	policy    drain.Policy
	exporter  socket.Client
	scheduler drain.Scheduler
	node      string
	// command tells the schedulers apart, since one node may be in both.
	command string
}

func addDrainCommands(app *kingpin.Application, env *environment) []command {
	parent := app.Command("drain", "Take this node out of service for an incident, or put it back.")
	return []command{
		addDrainCommand(parent.Command("slurm", "Drain or resume this node in Slurm."), env, addSlurmFlags),
		addDrainCommand(parent.Command("kubernetes", "Set or remove a NoSchedule taint on this node."), env,
			addKubernetesFlags),
	}
}

func addDrainCommand(
	clause *kingpin.CmdClause, env *environment, addOwnFlags func(*kingpin.CmdClause) connectFunc,
) command {
	f := &drainFlags{}
	clause.Flag("max-drained", "The most nodes that may be out of service by our doing: a number, or a percentage. "+
		"The default is 25%, or 2 if that is more.").PlaceHolder("LIMIT").StringVar(&f.limit)
	clause.Flag("resume-after", "How long the node must be free of critical problems, even if its incidents have "+
		"closed: seconds, a duration, or never.").Default("0s").StringVar(&f.resumeAfter)
	clause.Flag("every", "Keep running, and check so often.").PlaceHolder("DURATION").DurationVar(&f.every)
	connect := addOwnFlags(clause)
	clause.Flag("hosts", "Where this node's exporter listens, if its socket is not beside --state.file.").
		PlaceHolder("localhost:19315").StringsVar(&f.fleet.lists)
	f.fleet.addClientFlags(clause)
	return command{
		clause: clause,
		validate: func(env *environment) error {
			_, err := f.assemble(env, connect)
			return err
		},
		run: func(ctx context.Context) (int, error) {
			d, err := f.assemble(env, connect)
			if err != nil {
				return 0, err
			}
			d.command = clause.FullCommand()
			if f.every > 0 {
				d.repeat(ctx, f.every)
				return 0, nil
			}
			words, err := d.check(ctx)
			if err == nil {
				fmt.Fprintf(env.stdout, "%s: %s\n", d.node, words)
			}
			return 0, err
		},
	}
}

// assemble checks the flags and the files that they name. It contacts no one.
func (f *drainFlags) assemble(env *environment, connect connectFunc) (d *drainer, err error) {
	if f.every < 0 {
		return nil, errors.New("--every must be more than 0")
	}
	d = &drainer{environment: env}
	if d.policy, err = f.readPolicy(); err != nil {
		return nil, err
	}
	if d.exporter, err = f.findExporter(env); err != nil {
		return nil, err
	}
	d.scheduler, d.node, err = connect(env)
	return d, err
}

func (f *drainFlags) readPolicy() (policy drain.Policy, err error) {
	if policy.Limit, err = drain.ParseLimit(f.limit); err != nil {
		return policy, fmt.Errorf("--max-drained: %w", err)
	}
	wait := f.resumeAfter
	if wait == "never" {
		policy.NeverResume = true
		return policy, nil
	}
	if _, err := strconv.Atoi(wait); err == nil {
		wait += "s"
	}
	policy.ResumeAfter, err = time.ParseDuration(wait)
	if err != nil || policy.ResumeAfter < 0 {
		return policy, fmt.Errorf("--resume-after wants seconds, a duration or never, not %q", f.resumeAfter)
	}
	return policy, nil
}

func (f *drainFlags) findExporter(env *environment) (socket.Client, error) {
	fleet := f.fleet
	if !fleet.wanted() {
		fleet.lists = []string{"localhost"}
	}
	fleet.client.Parallel = 1
	addresses, err := fleet.prepare()
	if err != nil {
		return socket.Client{}, err
	}
	if len(addresses) > 1 {
		return socket.Client{}, errors.New("--hosts must name only this node's exporter")
	}
	fleet.client.HTTP.Timeout = fleet.client.Timeout
	return socket.Client{
		Path: socket.PathBeside(env.host.StatePath, text.Printable(env.nodeName())),
		Web:  url.URL{Scheme: fleet.client.Scheme, Host: addresses[0]}, HTTP: fleet.client.HTTP,
		WebChosen: f.fleet.wanted(),
	}, nil
}

func (e *environment) nodeName() string {
	hostname, _ := os.Hostname() // On Linux it cannot fail.
	return cmp.Or(e.host.NodeName, hostname)
}

// check logs its outcome if that is not the same as the last check's.
func (d *drainer) check(ctx context.Context) (words string, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	session, err := d.exporter.Open(ctx)
	if err != nil {
		return "", fmt.Errorf("nothing done, because %w", err)
	}
	defer session.Close()
	check := session.Check()
	check.Policy = d.policy
	check.Scheduler = d.scheduler
	check.Node = d.node
	if subject := d.command + " " + d.node; check.Note.For != subject {
		*check.Note = drain.Note{For: subject, Drains: check.Note.Drains}
	}
	words, err = check.Run(ctx)
	if err == nil && words != check.Note.Said {
		_ = level.Info(d.logger).Log("msg", words, "node", d.node)
		check.Note.Said = words
	}
	return words, cmp.Or(err, check.KeepNote())
}

func (d *drainer) repeat(ctx context.Context, interval time.Duration) {
	for {
		if _, err := d.check(ctx); err != nil && ctx.Err() == nil {
			_ = level.Error(d.logger).Log("msg", "The check failed", "node", d.node, "err", err)
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
	}
}

// drainServer returns the exporter's end of drain. A snapshot says nothing of the live node, so it drains none.
func (e *exporter) drainServer() *socket.Server {
	server := &socket.Server{Monitor: e.Monitor, Store: e.Store, Confirm: e.host.Confirm, Logger: e.logger}
	if !e.Replay && e.host.StatePath != "" {
		server.Path = socket.PathBeside(e.host.StatePath, e.Node())
	}
	for _, address := range *e.flags.web.WebListenAddresses {
		if _, port, err := net.SplitHostPort(address); err == nil && !*e.flags.web.WebSystemdSocket {
			server.Ports = append(server.Ports, port)
		}
	}
	return server
}
