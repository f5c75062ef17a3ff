package main

import (
	"context"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
)

func addFabricCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("fabric",
		"Sweep the subnet once, and list its links, hosts or switches. Exits like check. Needs umad access.")
	subject := clause.Arg("subject", "links, hosts or switches.").Default(string(listing.Links)).
		Enum(string(listing.Links), string(listing.Hosts), string(listing.Switches))
	onlyWrong := clause.Flag("problems", "List only what is wrong.").Bool()
	format := addFormatFlag(clause)
	sources := addSourceFlags(clause)
	return command{
		clause:       clause,
		givesVerdict: true,
		readsDevices: true,
		validate:     sources.validate,
		run: func(ctx context.Context) (int, error) {
			m, err := sources.open(env, machine.Stateless)
			if err != nil {
				return 0, err
			}
			verdict, err := m.CheckFabric(ctx)
			if err != nil {
				return 0, err
			}
			return env.write(verdict.Level, listing.New(verdict, listing.Subject(*subject), *onlyWrong), *format)
		},
	}
}
