package main

import (
	"context"
	"errors"
	"io"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

func addForgetCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("forget",
		"Accept a deliberate change: drop what is remembered of a port, and take its cabling as it is. "+
			"A running exporter follows.")
	var request state.Forgetting
	clause.Flag("missing", "Forget every device and switch link that is gone.").BoolVar(&request.Missing)
	clause.Flag("losses",
		"Forget only the losses and errors, as after a repair, and keep the best rate. With nothing named, "+
			"those of every link.").BoolVar(&request.Losses)
	clause.Flag("cabling",
		"Only accept the cabling problems that the last sweep found, and forget nothing. With nothing named, "+
			"all of them.").BoolVar(&request.Cabling)
	dryRun := clause.Flag("dry-run", "List what would be forgotten, and change nothing.").Bool()
	clause.Arg("what",
		"DEVICE or a PCI address, or on a sweeper a node's name or GUID; each may end in :PORT. Any number of them.").
		StringsVar(&request.Names)
	return command{clause: clause, readsDevices: true, run: func(ctx context.Context) (int, error) {
		if request.Cabling && (request.Missing || request.Losses) {
			return 0, errors.New("--cabling cannot be combined with --missing or --losses")
		}
		if len(request.Names) == 0 && !request.Missing && !request.Losses && !request.Cabling {
			return 0, errors.New("name a DEVICE[:PORT], PCI address, node or GUID:PORT, or give --missing, " +
				"--losses or --cabling")
		}
		forgotten, err := machine.Forget(ctx, env.machineOptions(), request, *dryRun)
		if err == nil && request.Cabling && forgotten.Empty() {
			_, err = io.WriteString(env.stdout, "No cabling problem is on record.\n")
		} else if err == nil {
			_, err = io.WriteString(env.stdout, report.Forgotten(forgotten, request.Losses, *dryRun))
		}
		return 0, err
	}}
}
