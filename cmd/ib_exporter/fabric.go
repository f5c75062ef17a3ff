package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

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
	return command{clause: clause, givesVerdict: true, validate: f.validate, run: func(ctx context.Context) (int, error) {
		verdict, err := f.sweep(ctx, env)
		if err != nil {
			return 0, err
		}
		return verdict.Level.ExitCode(), listing.New(verdict, listing.Subject(f.subject), f.onlyWrong).Write(env.stdout, f.format)
	}}
}

func (f *fabricFlags) validate() error {
	_, _, err := f.scope.parse()
	return cmp.Or(err, f.access.load())
}

func (f *fabricFlags) sweep(ctx context.Context, env *environment) (*health.FabricVerdict, error) {
	from, declared, err := f.scope.parse()
	if err != nil {
		return nil, err
	}
	files, err := env.openTree()
	if err != nil {
		return nil, err
	}
	m, err := env.newMachine(files, func() *state.Store { return state.InMemory(&state.Memory{}) })
	if err != nil {
		return nil, err
	}
	access, err := f.access.open(m)
	if err != nil {
		return nil, err
	}
	reading, err := readLinks(ctx, m)
	if err != nil {
		return nil, err
	}
	subnets, err := access.Sweep(ctx, reading, from, f.counters)
	if len(subnets) == 0 || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	evidence := &health.FabricEvidence{Now: time.Now(), Subnets: subnets, Declared: declared}
	verdict := judgeAndRemember(env, evidence)
	if err != nil {
		verdict.Doubt("Not swept: " + strings.ReplaceAll(err.Error(), "\n", "; ") + ".")
	}
	return &verdict, nil
}

// judgeAndRemember adds the sweep to the state file, so that the next can tell
// what has gone. The file is read only now, since an exporter may share it.
func judgeAndRemember(env *environment, evidence *health.FabricEvidence) (verdict health.FabricVerdict) {
	store := state.Open(env.statePath, env.logger)
	defer store.Save()
	store.Update(func(memory *state.Memory) bool {
		changed := memory.Fabric.Observe(evidence.Subnets, evidence.Now)
		verdict = health.JudgeFabric(evidence, &memory.Fabric)
		return changed
	})
	return verdict
}
