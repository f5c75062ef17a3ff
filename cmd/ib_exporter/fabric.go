package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/state"
)

type fabricFlags struct {
	subject, format     string
	onlyWrong, counters bool
	access              *accessFlags
	scope               *scopeFlags
}

func addFabricCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("fabric", "Sweep the subnet once, and list its links, hosts or switches. Exits like check. Needs umad access.")
	f := &fabricFlags{}
	clause.Arg("subject", "links, hosts or switches.").Default(string(listing.Links)).
		EnumVar(&f.subject, string(listing.Links), string(listing.Hosts), string(listing.Switches))
	clause.Flag("problems", "List only what is wrong.").BoolVar(&f.onlyWrong)
	clause.Flag("counters", "Read the counters of switch ports too, and show links that have counted errors.").BoolVar(&f.counters)
	clause.Flag("format", "text, json or markdown.").Default("text").EnumVar(&f.format, "text", "json", "markdown")
	f.scope, f.access = addScopeFlags(clause), addAccessFlags(clause)
	return command{clause: clause, givesVerdict: true, run: func(ctx context.Context) (int, error) {
		verdict, err := f.sweep(ctx, env)
		if err != nil {
			return 0, err
		}
		return verdict.Level.ExitCode(), listing.New(verdict, listing.Subject(f.subject), f.onlyWrong).Write(env.stdout, f.format)
	}}
}

func (f *fabricFlags) sweep(ctx context.Context, env *environment) (*health.FabricVerdict, error) {
	access, accessErr := f.access.open()
	from, declared, scopeErr := f.scope.parse()
	files, treeErr := env.openTree()
	if err := errors.Join(accessErr, scopeErr, treeErr); err != nil {
		return nil, err
	}
	m, err := env.newMachine(files, func() *state.Store { return state.InMemory(&state.Memory{}) })
	if err != nil {
		return nil, err
	}
	if m.replay {
		return nil, errReplayHasNoFabric
	}
	reading, err := readLinks(ctx, m)
	if err != nil {
		return nil, err
	}
	subnets, err := access.Sweep(ctx, reading, from, f.counters)
	if len(subnets) == 0 || ctx.Err() != nil {
		return nil, err
	}
	evidence := &health.FabricEvidence{Now: time.Now(), Subnets: subnets, Declared: declared}
	verdict := health.JudgeFabric(evidence, rememberCables(env, evidence))
	if err != nil {
		verdict.Doubt("Not swept: " + strings.ReplaceAll(err.Error(), "\n", "; ") + ".")
	}
	return &verdict, nil
}

// rememberCables adds a sweep to the state file, so that the next can tell what
// has gone, and returns the memory. When that fails, it returns what it could read.
func rememberCables(env *environment, evidence *health.FabricEvidence) *health.FabricMemory {
	if _, err := os.Stat(env.statePath); errors.Is(err, fs.ErrNotExist) {
		state.Open(env.statePath, log.NewNopLogger()) // Creates it, or else Edit fails.
	}
	var cables *health.FabricMemory
	observe := func(memory *state.Memory) bool {
		cables = &memory.Fabric
		return cables.Observe(evidence.Subnets, evidence.Now)
	}
	if err := state.Edit(env.statePath, observe); err != nil {
		_ = level.Warn(env.logger).Log("msg", "Cannot remember this sweep, so the next may not notice a link that has gone", "err", err)
	}
	if cables == nil {
		memory, _ := state.Read(env.statePath)
		observe(memory)
	}
	return cables
}
