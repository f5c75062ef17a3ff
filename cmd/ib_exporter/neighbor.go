package main

import "github.com/alecthomas/kingpin/v2"

type neighborFlags struct{}

func addNeighborFlags(*kingpin.CmdClause) *neighborFlags { return &neighborFlags{} }

func (*neighborFlags) attach(*exporter) error { return nil }
