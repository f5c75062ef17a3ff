package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// Forgetting says what to drop from the state file.
type Forgetting struct {
	// Names are as state.Named takes them. Each must be known.
	Names []string
	// Missing adds all that is gone.
	Missing bool
	// Losses drops only the record of losses and errors. It applies to every port and cable, unless Names picks some.
	Losses bool
	// Cabling only accepts cabling problems: all of them, unless something is named.
	Cabling bool
	DryRun  bool
}

// Forget edits the state file, which a running exporter follows. With an error, nothing is dropped.
func Forget(ctx context.Context, options Options, request Forgetting) (forgotten state.Forgotten, err error) {
	var evidence *monitor.Evidence
	if request.Missing {
		if evidence, err = liveEvidence(ctx, options); err != nil {
			return forgotten, err
		}
	}
	if _, err = options.ownState(); err != nil {
		return forgotten, err
	}
	var unknown error
	drop := func(memory *state.Memory) bool {
		var choices []state.Choice
		choices, unknown = request.choose(memory, evidence, options.StatePath)
		if unknown != nil {
			return false
		}
		switch {
		case request.Losses:
			forgotten = memory.ForgetLosses(choices...)
		case request.Cabling:
			forgotten = memory.AcceptCabling(choices...)
		default:
			forgotten = memory.Forget(choices...)
		}
		return !forgotten.Empty() && !request.DryRun
	}
	if err = state.Edit(options.StatePath, drop); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; give the exporter's --state.file, or restart it if it has none", err)
	}
	return forgotten, cmp.Or(err, unknown)
}

func (f Forgetting) choose(
	memory *state.Memory, evidence *monitor.Evidence, statePath string,
) (choices []state.Choice, err error) {
	for _, name := range f.Names {
		choice := state.Named(name)
		choices = append(choices, choice)
		switch {
		case memory.HasCablingProblem(choice):
		case f.Cabling:
			return nil, fmt.Errorf("no cabling problem of %q is on record in %s; a sweep must have shown it first",
				name, statePath)
		case memory.Find(choice).Empty():
			return nil, fmt.Errorf("nothing is remembered of %q in %s", name, statePath)
		}
	}
	switch {
	case f.Missing:
		choices = append(choices, memory.Missing(&evidence.Evidence))
	case choices == nil:
		choices = append(choices, state.Everything())
	}
	return choices, nil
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
