package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack/survey"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

// mostRackHosts is the largest cluster that the exporter is made for.
const mostRackHosts = 10_000

// rackFlags say which exporters are to measure each other, and for how long.
type rackFlags struct {
	lists       []string
	burnIn      time.Duration
	burnInGiven bool
	crossSpines bool
}

func addRackFlags(clause *kingpin.CmdClause) *rackFlags {
	f := &rackFlags{}
	clause.Flag("hosts",
		"Have these running exporters measure every port among themselves: host, host:port or gpu[001-128], "+
			"comma-separated. The port is the peer API's.").
		PlaceHolder("LIST").StringsVar(&f.lists)
	clause.Flag("for",
		"With --hosts: a burn-in, which keeps the ports under load for this long, up to 24h. "+
			"The exporters need --probe.allow-burn-in.").
		PlaceHolder("DURATION").IsSetByUser(&f.burnInGiven).DurationVar(&f.burnIn)
	clause.Flag("cross-spines",
		"Let a burn-in leave each switch, and load the links that other jobs share.").BoolVar(&f.crossSpines)
	return f
}

func (f *rackFlags) wanted() bool { return len(f.lists) > 0 }

// check refuses the combinations that mean nothing. target is the command's argument.
func (f *rackFlags) check(target string) error {
	switch {
	case f.wanted() && target != "":
		return fmt.Errorf("probe takes one host or --hosts, not both; to add %q to the list, use a comma", target)
	case !f.wanted() && f.burnInGiven:
		return errors.New("--for needs --hosts")
	case !f.wanted() && target == "":
		return errors.New("probe needs a host, or --hosts with a list; try --help")
	case f.crossSpines && !f.burnInGiven:
		return errors.New("--cross-spines needs --for; without a burn-in, --hosts always measures across switches too")
	case f.burnInGiven && (f.burnIn < time.Second || f.burnIn > rack.LongestBurnIn):
		return fmt.Errorf("--for must be from 1s to 24h, not %s", f.burnIn)
	default:
		return nil
	}
}

// plan checks the flags and reads the files that they name. It contacts no one.
func (f *rackFlags) plan(env *environment, peers *peerFlags) (plan survey.Plan, err error) {
	plan = survey.Plan{
		BurnIn: f.burnIn, CrossSpines: f.crossSpines, Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	if plan.Entries, err = hostlist.ParseHosts(peer.DefaultPort, f.lists...); err != nil {
		return plan, fmt.Errorf("--hosts: %w", err)
	}
	switch count := len(plan.Entries); {
	case count < 2:
		return plan, fmt.Errorf("--hosts names %d, and it takes two hosts to measure a path", count)
	case count > mostRackHosts:
		return plan, fmt.Errorf("--hosts names %d hosts, and the limit is %d", count, mostRackHosts)
	case peers.files == peer.Files{}:
		return plan, errNoCredentials
	}
	client, err := peers.newClient(env)
	if err == nil {
		plan.Exporters = client
		plan.Duration = client.Duration
	}
	return plan, err
}

func (f *rackFlags) measure(ctx context.Context, env *environment, peers *peerFlags, format string) (int, error) {
	plan, err := f.plan(env, peers)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	progress := render.StartProgress(env.stderr, fmt.Sprintf("Asking %d hosts", len(plan.Entries)), true)
	plan.Progress = progress.Set
	measured, err := plan.Run(ctx)
	progress.Stop()
	if err != nil {
		return 0, err
	}
	described := report.DescribeRack(measured, began, time.Now(), version.Version)
	return env.write(described.Status, described, format)
}
