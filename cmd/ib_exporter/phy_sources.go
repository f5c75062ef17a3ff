package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/rdma/ethtool"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/source/physical"
)

// phyFlags are shared by the host's source and the sweep.
type phyFlags struct {
	wanted   bool
	interval time.Duration
	budget   int
}

func (f *phyFlags) add(clause *kingpin.CmdClause) {
	f.interval = time.Minute
	clause.Flag("collector.phy",
		"Read bit errors, optics and link-down reasons, and in a sweep the switches' hardware too. "+
			"Needs umad or fwctl access, or CAP_NET_ADMIN for Ethernet modules.").BoolVar(&f.wanted)
	if clause.FullCommand() == "serve" {
		clause.Flag("phy.interval",
			"Time between readings of a port's physical layer.").Default("1m").DurationVar(&f.interval)
	}
	f.budget = sweep.MinPHYBudget
	if clause.FullCommand() != "check" {
		clause.Flag("phy.sweep-budget",
			"The most register queries that one sweep sends to switches. A port takes up to 10. "+
				"A switch's hardware takes up to 26, from a third of the budget.").
			Default("20000").IntVar(&f.budget)
	}
}

func (f *phyFlags) validate() error {
	if f.interval < time.Second {
		return errors.New("--phy.interval must be at least 1s")
	}
	if f.budget < sweep.MinPHYBudget {
		return fmt.Errorf("--phy.sweep-budget must be at least %d", sweep.MinPHYBudget)
	}
	return nil
}

func (f *phyFlags) forSweep() *sweep.SwitchPHY {
	if !f.wanted {
		return nil
	}
	return &sweep.SwitchPHY{Budget: f.budget, Interval: f.interval}
}

func localAccess(env *environment, access *accessFlags) physical.Access {
	return physical.Access{
		Sysfs: env.machineOptions().SysfsPath, InBand: access.Access, Fwctl: fwctl.Use, Ethtool: ethtool.Dial,
	}
}

// addPHYFlags opens no source for a snapshot, which keeps the readings that it has saved.
func addPHYFlags(_ *kingpin.CmdClause, access *accessFlags) opener {
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		if !access.phy.wanted || m.Replay {
			return nil, nil
		}
		return physical.NewSource(localAccess(env, access), m, access.phy.interval, env.logger), nil
	}
}

// addTransmitWaitFlags has no flag of its own. Its source is on if another one already sends management datagrams.
func addTransmitWaitFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		for _, name := range []string{"collector.neighbor", "collector.fabric", "collector.phy"} {
			if clause.GetFlag(name).Model().Value.String() == "true" && !m.Replay {
				return physical.NewTransmitWait(localAccess(env, access)), nil
			}
		}
		return nil, nil
	}
}
