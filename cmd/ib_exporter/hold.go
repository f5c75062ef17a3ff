package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// holdFlags say what to hold, and where.
type holdFlags struct {
	request     incident.HoldRequest
	lists       []string
	parallel    int
	credentials peer.Files
}

func addHoldCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("hold", "Announce planned work: for a time, no incident opens and no loss of a link counts.")
	f := &holdFlags{}
	clause.Arg("duration", "Up to 24h. 0s ends a hold.").Required().DurationVar(&f.request.Duration)
	clause.Arg("what", "Ports, devices, PCI addresses, switches or their ports. With none, the whole host.").StringsVar(&f.request.Names)
	clause.Flag("hosts",
		"Tell these running exporters instead: host, host:port or gpu[001-128], comma-separated. "+
			"The port is the peer API's.").PlaceHolder("LIST").StringsVar(&f.lists)
	clause.Flag("hosts.parallel", "How many exporters to tell at once.").Default("128").IntVar(&f.parallel)
	addCredentialFlags(clause, &f.credentials)
	return command{
		clause: clause,
		validate: func(env *environment) error {
			_, _, err := f.prepare(env)
			return err
		},
		run: func(ctx context.Context) (int, error) { return 0, f.run(ctx, env) },
	}
}

// prepare checks the flags and reads the files that they name. It contacts no one. Without --hosts it returns nothing.
func (f *holdFlags) prepare(env *environment) (addresses []string, client *peer.Client, err error) {
	if err := f.request.Validate(); err != nil || len(f.lists) == 0 {
		return nil, nil, err
	}
	if addresses, err = hostlist.ParseHosts(peer.DefaultPort, f.lists...); err != nil {
		return nil, nil, fmt.Errorf("--hosts: %w", err)
	}
	switch {
	case len(addresses) == 0:
		return nil, nil, errors.New("--hosts names no host")
	case f.parallel < 1 || f.parallel > maxParallel:
		return nil, nil, fmt.Errorf("--hosts.parallel must be from 1 to %d", maxParallel)
	case f.credentials == peer.Files{}:
		return nil, nil, errNoCredentials
	}
	credentials, err := peer.LoadCredentials(f.credentials, env.logger)
	return addresses, &peer.Client{Credentials: credentials}, err
}

func (f *holdFlags) run(ctx context.Context, env *environment) error {
	addresses, client, err := f.prepare(env)
	if err != nil {
		return err
	}
	f.request.By = whoAmI()
	holding := report.Holding{Request: f.request}
	if client == nil {
		receipt, err := machine.Hold(ctx, env.machineOptions(), f.request)
		if err != nil {
			return err
		}
		holding.Answers = []report.HoldAnswer{{HoldReceipt: receipt}}
	} else {
		progress := render.StartProgress(env.stderr, "Telling "+text.Counted(len(addresses), "host"), true)
		holding.Answers = f.tell(ctx, client, addresses)
		progress.Stop()
	}
	_, err = io.WriteString(env.stdout, holding.Text())
	return cmp.Or(err, holding.Failure())
}

func (f *holdFlags) tell(ctx context.Context, client *peer.Client, addresses []string) []report.HoldAnswer {
	answers := make([]report.HoldAnswer, len(addresses))
	var calls errgroup.Group
	calls.SetLimit(f.parallel)
	for i, address := range addresses {
		calls.Go(func() error {
			receipt, err := client.Hold(ctx, address, f.request)
			answers[i] = report.HoldAnswer{HoldReceipt: receipt, Address: address, Err: err}
			return nil
		})
	}
	_ = calls.Wait() // Each answer has its own error.
	return answers
}

// whoAmI names the person for the log, as far as that can be told.
func whoAmI() string {
	name := os.Getenv("SUDO_USER")
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	hostname, _ := os.Hostname()
	return text.Printable(text.Join("@", name, hostname))
}
