package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/source/lldp"
	"github.com/ib-exporter/ib_exporter/internal/source/topology"
)

func addLLDPFlags(clause *kingpin.CmdClause, _ *accessFlags) opener {
	wanted := clause.Flag("collector.lldp",
		"Listen for the LLDP frames that name each RoCE port's switch. Needs CAP_NET_RAW.").Bool()
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		if !*wanted || m.Replay { // A snapshot's interfaces are not this host's.
			return nil, nil
		}
		return &lldp.Listener{Host: m, Logger: env.logger}, nil
	}
}

func addTopologyFlags(clause *kingpin.CmdClause, _ *accessFlags) opener {
	path := clause.Flag("probe.topology-file",
		"Which switch each host or port is on: Slurm's directory or topology file, "+
			"or the output of fabric links --format=json.").
		PlaceHolder("FILE").String()
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		if *path == "" {
			return nil, nil
		}
		file := topology.NewFile(*path, m, env.logger)
		if !env.checkOnly {
			return file, nil
		}
		if err := file.Check(); err != nil {
			return nil, fmt.Errorf("--probe.topology-file: %w", err)
		}
		return file, nil
	}
}
