package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
)

// addJobFlags adds --probe.inhibit-dir. Its opener stores the directory in access, where the mesh,
// which is opened later, finds it.
func addJobFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	path := clause.Flag("probe.inhibit-dir",
		"Where each job keeps a file. Its name is served as ib_job_info, "+
			"and while there is one no bandwidth probe starts or is accepted.").
		PlaceHolder("DIR").String()
	return func(env *environment, _ *machine.Machine) (monitor.Source, error) {
		access.inhibit = jobs.NewDir(*path)
		if access.inhibit == nil {
			return nil, nil
		}
		if err := access.inhibit.Validate(); err != nil {
			return nil, fmt.Errorf("--probe.inhibit-dir: %w", err)
		}
		return jobs.NewSource(access.inhibit, env.logger), nil
	}
}
