package main

import "github.com/alecthomas/kingpin/v2"

type meshFlags struct{}

func addMeshFlags(*kingpin.CmdClause) *meshFlags { return &meshFlags{} }

func (*meshFlags) attach(*exporter) error { return nil }

// probeView is what the mesh shows to the status page.
type probeView struct{}
