package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/process/worker"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/source/probing"
)

func addProbeCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("probe", "Measure the paths to one running exporter, or with --hosts among many, now. "+
		"Exits 0 if all are well, 1 if one is slow, 2 if one is unreachable, and 3 if it could not tell.")
	target := clause.Arg("host", "The peer, as HOST or HOST:PORT.").String()
	format := addFormatFlag(clause)
	rack := addRackFlags(clause)
	flags := addPeerFlags(clause)
	validate := func(env *environment) error {
		err := rack.check(*target)
		if err == nil && rack.wanted() {
			_, err = rack.plan(env, flags)
		} else if err == nil {
			_, err = flags.newChecker(env, *target)
		}
		return err
	}
	// --hosts runs in no worker: it reads no device, and its load must end with the very process that is killed.
	return command{clause: clause, givesVerdict: true, validate: validate, run: func(ctx context.Context) (int, error) {
		if err := rack.check(*target); err != nil {
			return 0, err
		}
		if rack.wanted() {
			return rack.measure(ctx, env, flags, *format)
		}
		return worker.Run(ctx, env.stdout, func() (int, error) { return flags.probeOne(ctx, env, *target, *format) })
	}}
}

func (f *peerFlags) probeOne(ctx context.Context, env *environment, target, format string) (int, error) {
	checker, err := f.newChecker(env, target)
	if err != nil {
		return 0, err
	}
	m, err := machine.Open(env.machineOptions(), machine.Inspect)
	if err != nil {
		return 0, err
	}
	progress := render.StartProgress(env.stderr, "Calling "+checker.Address, false)
	check, err := checker.Check(ctx, m, progress.Set)
	progress.Stop()
	if err != nil {
		return 0, err
	}
	return env.write(check.Level(), report.DescribePeerCheck(check), format)
}

// newChecker checks the flags and reads the files that they name. It contacts no one.
func (f *peerFlags) newChecker(env *environment, target string) (*probing.PeerChecker, error) {
	addresses, err := hostlist.ParseHosts(peer.DefaultPort, target)
	if err != nil {
		return nil, err
	}
	if len(addresses) != 1 {
		return nil, fmt.Errorf("probe takes one host, and %q names %d", target, len(addresses))
	}
	client, err := f.newClient(env)
	return &probing.PeerChecker{Client: client, Address: addresses[0]}, err
}
