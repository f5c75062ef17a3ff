package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
)

// addJobFlags adds --probe.inhibit-dir. Its opener stores the source in access, where the mesh,
// which is opened later, finds it.
func addJobFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	path := clause.Flag("probe.inhibit-dir",
		"Where a scheduler's hooks keep a file for each job. Its name is served as ib_job_info, "+
			"and while there is one no bandwidth probe starts or is accepted.").
		PlaceHolder("DIR").String()
	return func(env *environment, m *machine.Machine) (monitor.Source, error) {
		dir := jobs.NewDir(*path)
		if err := dir.Validate(); err != nil {
			return nil, fmt.Errorf("--probe.inhibit-dir: %w", err)
		}
		var finder *jobs.Finder
		if !m.Replay { // A snapshot's devices are not this host's.
			finder = jobs.NewFinder(env.host.SysfsPath)
		}
		if dir == nil && finder == nil {
			return nil, nil
		}
		access.jobs = jobs.NewSource(dir, finder, env.logger)
		return access.jobs, nil
	}
}
