package machine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// Forget has the state file's memory drop what the request picks, and returns that. Each name must be known. With an
// error, or in a dry run, nothing is dropped.
func Forget(ctx context.Context, options Options, request state.Forgetting, dryRun bool) (state.Forgotten, error) {
	var evidence *monitor.Evidence
	var err error
	if request.Missing {
		if evidence, err = liveEvidence(ctx, options); err != nil {
			return state.Forgotten{}, err
		}
	}
	memory, err := options.readForOrder()
	if err != nil {
		return state.Forgotten{}, err
	}
	if err := checkNames(request, memory, options.StatePath); err != nil {
		return state.Forgotten{}, err
	}
	if request.Missing {
		request.MissingPorts = memory.MissingPorts(&evidence.Evidence)
	}
	forgotten := request.Apply(memory)
	// The alert rules may remember an adapter that this host has forgotten, so --missing is noted in any case.
	if forgotten.Empty() && !request.Missing || dryRun {
		return forgotten, nil
	}
	return forgotten, options.give(ctx, state.Order{Node: memory.Node, Forget: &request})
}

// readForOrder returns a copy of this host's memory, on which a command can try its order.
func (o *Options) readForOrder() (*state.Memory, error) {
	if _, err := o.ownState(); err != nil {
		return nil, err
	}
	if _, err := os.Stat(o.StatePath); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; give the exporter's --state.file, or restart it if it has none", err)
	}
	return state.Read(o.StatePath)
}

func (o *Options) give(ctx context.Context, order state.Order) error {
	err := state.Give(ctx, o.StatePath, order)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run this as root or as the exporter's user", err)
	}
	return err
}

func checkNames(request state.Forgetting, memory *state.Memory, statePath string) error {
	for _, name := range request.Names {
		switch choice := state.Named(name); {
		case memory.HasCablingProblem(choice):
		case request.Cabling:
			return fmt.Errorf("no cabling problem of %q is on record in %s; a sweep must have shown it first",
				name, statePath)
		case memory.Find(choice).Empty():
			return fmt.Errorf("nothing is remembered of %q in %s; "+
				"`forget --missing` also accepts a lost adapter that only the alert rules remember", name, statePath)
		}
	}
	return nil
}

func liveEvidence(ctx context.Context, options Options) (*monitor.Evidence, error) {
	m, err := Open(options, Stateless)
	if err != nil {
		return nil, err
	}
	if m.Replay {
		return nil, errors.New("--missing needs the host itself, not a snapshot")
	}
	evidence, err := m.Evidence(ctx)
	if err == nil && evidence.Host.Trouble != "" {
		err = errors.New("cannot tell what is missing: " + evidence.Host.Trouble)
	}
	return evidence, err
}
