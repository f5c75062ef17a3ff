package main

import "github.com/alecthomas/kingpin/v2"

type sweepFlags struct{}

func addSweepFlags(*kingpin.CmdClause) *sweepFlags { return &sweepFlags{} }

func (*sweepFlags) attach(*exporter) error { return nil }
