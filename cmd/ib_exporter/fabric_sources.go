package main

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric/plan"
	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
)

// accessFlags say how to send management datagrams. The sources that do share the local ports and the names.
type accessFlags struct {
	sweep.Access
	phy       phyFlags
	sweeps    bool
	namesPath string
	names     atomic.Pointer[sweep.Names]
	// jobs is nil where there is no way to know of any.
	jobs *jobs.Source
}

func addAccessFlags(clause *kingpin.CmdClause) *accessFlags {
	f := &accessFlags{}
	clause.Flag("fabric.node-name-map",
		"Names for nodes by GUID, in the format of infiniband-diags.").PlaceHolder("FILE").StringVar(&f.namesPath)
	clause.Flag("fabric.max-outstanding",
		"How many management queries may await a reply at once.").Default("4").IntVar(&f.Limits.Outstanding)
	clause.Flag("fabric.timeout",
		"How long to await a reply. A query is sent up to four times.").Default("250ms").DurationVar(&f.Limits.Timeout)
	f.phy.add(clause)
	return f
}

// load checks the flags and reads the names. It does not load libibumad yet.
func (f *accessFlags) load(m *machine.Machine) error {
	if f.Limits.Outstanding < 1 || f.Limits.Outstanding > mad.MaxOutstanding {
		return fmt.Errorf("--fabric.max-outstanding must be from 1 to %d", mad.MaxOutstanding)
	}
	if f.Limits.Timeout < time.Millisecond || f.Limits.Timeout > time.Minute {
		return errors.New("--fabric.timeout must be from 1ms to 1m")
	}
	if err := f.phy.validate(); err != nil {
		return err
	}
	f.Ports = &mad.Library{}
	f.Names = func() sweep.Names { return *f.names.Load() }
	if m.Replay {
		f.Ports = sweep.NoPorts{Err: errors.New("--path.sysfs is a snapshot, which has no fabric to query")}
	}
	return f.readNames()
}

// readNames leaves the names in force when the file is bad.
func (f *accessFlags) readNames() error {
	names, err := sweep.ReadNames(f.namesPath)
	if err == nil {
		f.names.Store(&names)
	}
	return err
}

func addNeighborFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	wanted := clause.Flag("collector.neighbor",
		"Judge each link by what both of its ends support, and name the other end. Needs umad access.").Bool()
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		if !*wanted {
			return nil, nil
		}
		return sweep.NewNeighbors(access.Access, m, env.logger), nil
	}
}

func addSweepFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	sweeper := &sweep.Sweeper{Counters: true, Interval: time.Minute}
	access.sweeps = true
	if clause.FullCommand() == "fabric" {
		clause.Flag("counters",
			"Read the counters of switch ports too, and show links that have counted errors.").
			Default("false").BoolVar(&sweeper.Counters)
	} else {
		clause.Flag("collector.fabric",
			"Sweep the whole subnet; for one or two management nodes. Needs umad access.").
			Default("false").BoolVar(&access.sweeps)
	}
	if clause.FullCommand() == "serve" {
		clause.Flag("fabric.interval", "Time between sweeps.").Default("1m").DurationVar(&sweeper.Interval)
	}
	ports := clause.Flag("fabric.port",
		"A local port to sweep from; repeatable. Each subnet is swept from the first that works. The default is all.").
		PlaceHolder("DEVICE[:PORT]").Strings()
	declared := clause.Flag("fabric.expect",
		"The rate in Gb/s that the cable at this port is meant to have; repeatable.").
		PlaceHolder("GUID:PORT=GBPS").Strings()
	firmware := clause.Flag("fabric.firmware",
		"Ask NVIDIA switches and adapters for their firmware, to find drift (on by default).").Default("true").Bool()
	return func(env *environment, m *machine.Machine) (_ monitor.Source, err error) {
		if *firmware {
			sweeper.Firmware = &sweep.FirmwareReader{}
		}
		if sweeper.Interval <= 0 {
			return nil, errors.New("--fabric.interval must be above zero")
		}
		if sweeper.From, err = parseEach("--fabric.port", *ports, sweep.ParsePort); err != nil {
			return nil, err
		}
		if sweeper.Declared, err = parseEach("--fabric.expect", *declared, sweep.ParseExpectation); err != nil {
			return nil, err
		}
		if !access.sweeps {
			return nil, nil
		}
		sweeper.Access = access.Access
		sweeper.Host = m
		sweeper.Logger = env.logger
		sweeper.PHY = access.phy.forSweep()
		return sweeper, nil
	}
}

func addPlanFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	path := clause.Flag("fabric.plan",
		"The cables that should exist: the output of ibnetdiscover or of fabric links --format=json, or CSV.").
		PlaceHolder("FILE").String()
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		if *path == "" {
			return nil, nil
		}
		if !access.sweeps {
			return nil, errors.New("--fabric.plan needs --collector.fabric")
		}
		file, err := plan.Open(*path, m.JudgeSoon, env.logger)
		if err != nil {
			return nil, fmt.Errorf("--fabric.plan: %w", err)
		}
		return file, nil
	}
}

func parseEach[T any](flag string, texts []string, parse func(string) (T, error)) (values []T, err error) {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		values = append(values, value)
	}
	return values, nil
}
