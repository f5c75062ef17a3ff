package main

import (
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// exitCodes names a convention for a verdict's exit code.
type exitCodes string

const (
	nagiosCodes exitCodes = "nagios"
	npdCodes    exitCodes = "npd"
)

func addExitCodesFlag(clause *kingpin.CmdClause) *string {
	return clause.Flag("exit-codes",
		"nagios, or npd for node-problem-detector: one short line, and 0 ok or warning, 1 critical, 2 could not tell.").
		Default(string(nagiosCodes)).Enum(string(nagiosCodes), string(npdCodes))
}

// exitCodesIn finds --exit-codes in the raw arguments, because the choice must also apply when they do not parse.
func exitCodesIn(args []string) exitCodes {
	at := slices.Index(args, "--exit-codes")
	asTwoArguments := at >= 0 && at+1 < len(args) && args[at+1] == string(npdCodes)
	if asTwoArguments || slices.Contains(args, "--exit-codes=npd") {
		return npdCodes
	}
	return nagiosCodes
}

// translate converts the exit code of a problem.Level to this convention.
func (c exitCodes) translate(code int) int {
	if c == nagiosCodes {
		return code
	}
	switch code {
	case problem.LevelOK.ExitCode(), problem.LevelWarning.ExitCode():
		return 0
	case problem.LevelCritical.ExitCode():
		return 1
	default:
		return 2
	}
}
