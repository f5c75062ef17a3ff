package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/state"
)

// scopeFlags say what to sweep and what to expect of it, for serve and fabric.
type scopeFlags struct{ ports, expectations []string }

func addScopeFlags(clause *kingpin.CmdClause) *scopeFlags {
	f := &scopeFlags{}
	clause.Flag("fabric.port", "A local port to sweep from; repeatable. Each subnet is swept from the first that works. The default is all.").
		PlaceHolder("DEVICE[:PORT]").StringsVar(&f.ports)
	clause.Flag("fabric.expect", "The rate in Gb/s that the cable at this port is meant to have; repeatable.").
		PlaceHolder("GUID:PORT=GBPS").StringsVar(&f.expectations)
	return f
}

func (f *scopeFlags) parse() (from []host.PortID, declared map[health.EndID]link.Rate, err error) {
	for _, text := range f.ports {
		port, err := fabric.ParsePort(text)
		if err != nil {
			return nil, nil, fmt.Errorf("--fabric.port: %w", err)
		}
		from = append(from, port)
	}
	declared = map[health.EndID]link.Rate{}
	for _, text := range f.expectations {
		end, rate, err := fabric.ParseExpectation(text)
		if err != nil {
			return nil, nil, fmt.Errorf("--fabric.expect: %w", err)
		}
		declared[end] = rate
	}
	return from, declared, nil
}

// sweepFlags are the neighbor and fabric collectors of serve. They are one part
// because they share the local ports and the names.
type sweepFlags struct {
	neighbor *surveyFlags
	wanted   bool
	interval time.Duration
	scope    *scopeFlags
}

func addSweepFlags(clause *kingpin.CmdClause) *sweepFlags {
	f := &sweepFlags{neighbor: addSurveyFlags(clause)}
	clause.Flag("collector.fabric", "Sweep the whole subnet; for one or two management nodes. Needs umad access.").BoolVar(&f.wanted)
	clause.Flag("fabric.interval", "Time between sweeps.").Default("1m").DurationVar(&f.interval)
	f.scope = addScopeFlags(clause)
	return f
}

func (f *sweepFlags) attach(e *exporter) error {
	access, err := f.neighbor.access.open(e.machine)
	if err != nil {
		return err
	}
	sweeper, err := f.newSweeper(access, e.machine)
	if err != nil || !f.wanted && !f.neighbor.wanted {
		return err
	}
	e.reloads = append(e.reloads, func() {
		if err := f.neighbor.access.readNames(); err != nil {
			_ = level.Error(e.logger).Log("msg", "Keeping the previous node names", "err", err)
		}
	})
	if f.neighbor.wanted {
		neighbors := fabric.NewNeighbors(access, e.logger)
		e.monitor.UseNeighbors(neighbors)
		e.collectors = append(e.collectors, collector.Neighbors{Cache: neighbors})
		e.tasks = append(e.tasks, neighbors.Run)
	}
	if f.wanted {
		e.collectors = append(e.collectors, collector.Fabric{Sweeper: sweeper})
		e.tasks = append(e.tasks, func(ctx context.Context) error { return sweeper.Run(ctx, e.logger) })
	}
	return nil
}

func (f *sweepFlags) newSweeper(access fabric.Access, m *machine) (*fabric.Sweeper, error) {
	if f.interval <= 0 {
		return nil, errors.New("--fabric.interval must be above zero")
	}
	from, declared, err := f.scope.parse()
	return &fabric.Sweeper{
		Access: access, From: from, Interval: f.interval, Declared: declared,
		Host: func(ctx context.Context) (*host.Host, error) { return readLinks(ctx, m) },
		Remember: func(use func(*health.FabricMemory) bool) {
			m.store.Update(func(memory *state.Memory) bool { return use(&memory.Fabric) })
		},
	}, err
}

func readLinks(ctx context.Context, m *machine) (*host.Host, error) {
	evidence, err := m.monitor.Evidence(ctx)
	if err != nil {
		return nil, err
	}
	return evidence.Host, nil
}
