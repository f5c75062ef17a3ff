package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/state"
)

// forgetter drops something from memory, and returns the ports and the number of cables.
type forgetter func(*state.Memory) (ports []health.PortIdentity, cables int)

func addForgetCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("forget", "Accept a deliberate change: drop what is remembered of a port. A running exporter follows.")
	missing := clause.Flag("missing", "Forget every device and switch link that is gone.").Bool()
	what := clause.Arg("what", "DEVICE, DEVICE:PORT, a PCI address, or GUID:PORT.").String()
	return command{clause: clause, run: func(ctx context.Context) (int, error) {
		if *missing == (*what != "") {
			return 0, errors.New("name one DEVICE[:PORT], PCI address or GUID:PORT, or give --missing")
		}
		if !*missing {
			return 0, forget(env, named(*what), fmt.Errorf("nothing is remembered of %q in %s", *what, env.statePath))
		}
		gone, err := missingNow(ctx, env)
		if err != nil {
			return 0, err
		}
		return 0, forget(env, gone, nil)
	}}
}

// forget returns ifNothing when drop finds nothing.
func forget(env *environment, drop forgetter, ifNothing error) error {
	var ports []health.PortIdentity
	var cables int
	err := state.Edit(env.statePath, func(memory *state.Memory) bool {
		ports, cables = drop(memory)
		return len(ports)+cables > 0
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w; give the exporter's --state.file, or restart it if it has none", err)
	case err != nil:
		return err
	case len(ports)+cables == 0 && ifNothing == nil:
		fmt.Fprintln(env.stdout, "Nothing is missing.")
	case len(ports)+cables == 0:
		return ifNothing
	}
	for _, port := range ports {
		fmt.Fprintf(env.stdout, "Forgot %s.\n", port.PortID)
	}
	if cables > 0 {
		fmt.Fprintf(env.stdout, "Forgot fabric links: %d.\n", cables)
	}
	return nil
}

func missingNow(ctx context.Context, env *environment) (forgetter, error) {
	m, err := env.openMachine()
	if err != nil {
		return nil, err
	}
	if m.replay {
		return nil, errors.New("--missing needs the host itself, not a snapshot")
	}
	evidence, err := m.monitor.Evidence(ctx)
	return func(memory *state.Memory) ([]health.PortIdentity, int) {
		return memory.ForgetMissing(evidence), memory.Fabric.ForgetMissing()
	}, err
}

func named(what string) forgetter {
	name, number := what, 0
	if colon := strings.LastIndex(what, ":"); colon >= 0 {
		if port, err := strconv.ParseUint(what[colon+1:], 10, 8); err == nil && port > 0 {
			name, number = what[:colon], int(port)
		}
	}
	guid, _ := link.ParseGUID(name)
	return func(memory *state.Memory) (ports []health.PortIdentity, cables int) {
		ports = memory.Forget(func(port health.PortIdentity) bool {
			atAddress := port.PCIAddress != "" && (strings.EqualFold(port.PCIAddress, name) || strings.EqualFold(port.PCIAddress, "0000:"+name))
			withGUID := guid != 0 && (port.NodeGUID == guid || port.PortGUID == guid)
			return (port.Device == name || atAddress || withGUID) && (number == 0 || number == port.Number)
		})
		if guid != 0 {
			cables = memory.Fabric.Forget(guid, number)
		}
		return ports, cables
	}
}
