package main

import (
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
)

// opener makes one source from its flags, or nil if they leave it off. It
// checks the files that they name, but listens on nothing and contacts no one.
type opener func(*environment, *machine.Machine) (monitor.Source, error)

// sourceTable has a row for each background source: the commands that offer it, and what adds its flags.
var sourceTable = []struct {
	commands []string
	addFlags func(*kingpin.CmdClause, *accessFlags) opener
}{
	{[]string{"serve", "check", "snapshot", "trial"}, addNeighborFlags},
	{[]string{"serve", "fabric", "snapshot", "trial"}, addSweepFlags},
	{[]string{"serve", "fabric"}, addPlanFlags},
	{[]string{"serve", "check", "snapshot", "trial"}, addPHYFlags},
	{[]string{"serve"}, addTransmitWaitFlags},
	{[]string{"serve"}, addLLDPFlags},
	{[]string{"serve"}, addTopologyFlags},
	{[]string{"serve"}, addJobFlags},
	{[]string{"serve"}, addMeshFlags},
}

// sourceFlags are those of all the sources that one command offers.
type sourceFlags struct {
	access  *accessFlags
	openers []opener
}

func addSourceFlags(clause *kingpin.CmdClause) *sourceFlags {
	f := &sourceFlags{access: addAccessFlags(clause)}
	for _, source := range sourceTable {
		if slices.Contains(source.commands, clause.FullCommand()) {
			f.openers = append(f.openers, source.addFlags(clause, f.access))
		}
	}
	return f
}

// open returns the machine with the sources that are on.
func (f *sourceFlags) open(env *environment, use machine.Use) (*machine.Machine, error) {
	m, err := machine.Open(env.machineOptions(), use)
	if err != nil {
		return nil, err
	}
	if err := f.access.load(m); err != nil {
		return nil, err
	}
	for _, open := range f.openers {
		source, err := open(env, m)
		if err != nil {
			return nil, err
		}
		if source != nil {
			m.Add(source)
		}
	}
	return m, nil
}

func (f *sourceFlags) validate(env *environment) error {
	_, err := f.open(env, machine.Stateless)
	return err
}
