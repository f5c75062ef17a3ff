package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func addFabricCommand(app *kingpin.Application, _ *environment) command {
	return command{clause: app.Command("fabric", ""), run: func(context.Context) (int, error) { return 0, errors.ErrUnsupported }}
}
