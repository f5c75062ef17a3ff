package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// A flag's row is indented by 6 columns at most, and the rest of its description by more.
var flagRow = regexp.MustCompile(`(?m)^ {2}(?:-[a-z], | {4})?--(?:\[no-\])?([\w.-]+)`)

// helpOf returns the flags that a command line lists, and how many lines it prints.
func helpOf(t *testing.T, commandLine string) (flags []string, lines int) {
	t.Helper()
	output, err := exec.Command("ib_exporter", strings.Fields(commandLine)...).Output()
	harness.Must(t, err)
	for _, row := range flagRow.FindAllStringSubmatch(string(output), -1) {
		if slices.Contains(flags, row[1]) {
			t.Errorf("%q lists --%s twice", commandLine, row[1])
		}
		flags = append(flags, row[1])
	}
	return flags, strings.Count(string(output), "\n")
}

func TestHelpIsShortAndTheLongHelpAddsOnlyTheTuningFlags(t *testing.T) {
	mostLines := map[string]int{
		"": 90, "serve": 70, "check": 50, "probe": 50, "fabric": 50, "capacity": 50, "snapshot": 50, "forget": 50,
		"hold": 50, "trial": 50, "drain": 50, "drain slurm": 50, "drain kubernetes": 50,
	}
	var everyFlag []string
	for command, most := range mostLines {
		short, lines := helpOf(t, command+" --help")
		if lines > most {
			t.Errorf("the help of %q has %d lines, want %d at most", command, lines, most)
		}
		long, _ := helpOf(t, command+" --help-long")
		everyFlag = append(everyFlag, long...)
		common := slices.DeleteFunc(long, func(flag string) bool { return slices.Contains(tuningFlags, flag) })
		if !slices.Equal(short, common) || !slices.Contains(short, "help-long") {
			t.Errorf("the help of %q lists %q, want %q with help-long among them", command, short, common)
		}
		if byCommand, _ := helpOf(t, "help "+command); !slices.Equal(byCommand, short) {
			t.Errorf("help %s lists %q, want %q", command, byCommand, short)
		}
	}
	for _, flag := range tuningFlags {
		if !slices.Contains(everyFlag, flag) {
			t.Errorf("no long help lists the tuning flag --%s", flag)
		}
	}
}

func TestATuningFlagStillTakesEffect(t *testing.T) {
	var output strings.Builder
	args := []string{"--config.check", "--path.sysfs=" + harness.Fixture(t, "no-rdma"), "--probe.partners=0"}
	code := run(t.Context(), args, &output, &output)
	if code != 1 || !strings.Contains(output.String(), "--probe.partners must be from 1") {
		t.Errorf("exit code %d with %q", code, output.String())
	}
}
