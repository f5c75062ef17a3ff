package manual

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var commands = []string{
	"serve", "check", "probe", "fabric", "capacity", "snapshot", "trial", "forget", "hold",
	"drain slurm", "drain kubernetes",
}

// helpRow is one flag of a command's help. Its usage is the flag with its default or placeholder.
type helpRow struct {
	name, usage, help string
	isSwitch          bool
}

var flagRow = regexp.MustCompile(`(?m)^ +(?:-[a-z], )?--(\[no-\])?([\w.-]+)(\S*)(?: \.\.\.)?\s+(.*)`)

func flagsOf(t *testing.T, command string) (flags []helpRow) {
	longHelp := exec.Command(harness.Binary(t), strings.Fields(command+" --help-long")...)
	longHelp.Env = append(longHelp.Environ(), "COLUMNS=10000")
	help, err := longHelp.Output()
	harness.Must(t, err)
	for _, match := range flagRow.FindAllStringSubmatch(string(help), -1) {
		usage := "--" + match[2] + strings.ReplaceAll(match[3], `"`, "")
		flags = append(flags, helpRow{name: match[2], usage: usage, help: match[4], isSwitch: match[1] != ""})
	}
	return flags
}

func flagNamesOf(t *testing.T, command string) (names []string) {
	for _, flag := range flagsOf(t, command) {
		names = append(names, flag.name)
		if flag.isSwitch {
			names = append(names, "no-"+flag.name)
		}
	}
	return names
}
