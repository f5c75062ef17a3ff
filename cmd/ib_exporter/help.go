package main

import (
	"slices"
	"text/template"

	"github.com/alecthomas/kingpin/v2"
)

// tuningFlags are left out of --help, because their defaults suit most sites. --help-long and --help-man list them.
var tuningFlags = []string{
	"device.include", "health.boot-grace", "health.error-window", "node.name", "log.format",
	"web.systemd-socket", "web.telemetry-path", "web.disable-exporter-metrics",
	"collector.ports", "collector.counters", "collector.hw_counters", "collector.health", "collector.pcie",
	"collector.netdev", "collector.readiness",
	"fabric.max-outstanding", "fabric.timeout", "fabric.interval", "fabric.firmware", "fabric.port", "fabric.expect",
	"phy.interval", "phy.sweep-budget",
	"probe.listen-address", "probe.duration", "probe.message-size", "probe.gid-index",
	"probe.service-level", "probe.traffic-class", "probe.pkey", "probe.partners", "probe.interval",
	"probe.latency-interval", "probe.busy-packets", "probe.burst-size", "probe.switch-hosts",
	"probe.peer-slurm", "probe.inhibit-dir",
	"hosts.timeout", "hosts.parallel", "hosts.scheme",
	"prometheus.timeout", "step", "state-dir",
}

// usageTemplate is a command's help, or else the list of commands with the help of the default one.
const usageTemplate = `{{with .Context.SelectedCommand -}}
usage: {{$.App.Name}} {{.FullCommand}} {{if .Commands}}<command>{{else}}{{.FlagSummary}}{{end}}
{{- if .Args}} {{.ArgSummary}}{{end}}

{{.Help|Wrap 0}}
{{if .Args}}Arguments:
{{.Args|ArgsToTwoColumns|FormatTwoColumns}}
{{end -}}
{{if .Commands}}Commands:
{{.Commands|CommandsToTwoColumns|FormatTwoColumns}}
{{else}}Flags:
{{.Flags|Listed|FlagsToTwoColumns|FormatTwoColumns}}
{{end -}}
{{else -}}
usage: {{.App.Name}} [<command>] [<flags>] [<args> ...]

{{.App.Help|Wrap 0}}
Commands:
{{.App.Commands|CommandsToTwoColumns|FormatTwoColumns}}
{{range .App.Commands}}{{if .Default -}}
Flags of {{.Name}}, the default command:
{{.Flags|Listed|FlagsToTwoColumns|FormatTwoColumns}}
{{end}}{{end}}{{end -}}
Flags of every command:
{{.App.Flags|Listed|FlagsToTwoColumns|FormatTwoColumns}}`

// setUpHelp makes --help short and --help-long complete. It returns the arguments to parse, in which --help-long has
// become --help: kingpin's own long help lists a flag again for each command that takes it.
func setUpHelp(app *kingpin.Application, args []string) []string {
	at := slices.Index(args, "--help-long")
	long := at >= 0
	if long {
		args = slices.Clone(args)
		args[at] = "--help"
	}
	app.HelpFlag.Short('h').Help("Show the common flags.")
	app.GetFlag("help-long").Help("Show the tuning flags too.")
	listed := func(flags []*kingpin.FlagModel) []*kingpin.FlagModel { return listedFlags(flags, long) }
	app.UsageTemplate(usageTemplate).UsageFuncs(template.FuncMap{
		"Listed":               listed,
		"CommandsToTwoColumns": commandsToTwoColumns,
	})
	return args
}

func listedFlags(flags []*kingpin.FlagModel, long bool) (listed []*kingpin.FlagModel) {
	for _, flag := range flags {
		if flag.Name == "help-long" {
			flag.Hidden = false
		}
		if long || !slices.Contains(tuningFlags, flag.Name) {
			listed = append(listed, flag)
		}
	}
	return listed
}

func commandsToTwoColumns(commands []*kingpin.CmdModel) (rows [][2]string) {
	for _, command := range commands {
		rows = append(rows, [2]string{command.Name, command.Help})
	}
	return rows
}
