//go:build firsthour

// Package firsthour does what the manual tells a newcomer to do. It mostly
// waits, for rules and pages that take their real minutes.
package firsthour

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// step is one block of commands, and what the page says that it prints.
type step struct{ heading, commands, prints string }

var headingOrBlock = regexp.MustCompile("(?ms)^## ([^\n]*)|^```(sh|text)\n(.*?)^```")

// readSteps puts the simulator's device in place of the page's, as its reader would their own.
func readSteps(t *testing.T) (steps []step) {
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs/start/first-hour.md"))
	harness.Must(t, err)
	heading := ""
	for _, match := range headingOrBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "mlx5_0", "ibsim0"), -1) {
		switch {
		case match[1] != "":
			heading = match[1]
		case strings.Contains(heading, "Grafana"):
		case match[2] == "sh":
			steps = append(steps, step{heading: heading, commands: match[3]})
		default:
			steps[len(steps)-1].prints = match[3]
		}
	}
	return steps
}

// script runs the steps in order, and does between them what the page asks for in words.
func script(steps []step) string {
	var text strings.Builder
	for i, s := range steps {
		fmt.Fprintf(&text, "echo '=== %d'\n%s", i, s.commands)
		switch {
		case strings.Contains(s.commands, "until amtool"):
			text.WriteString("await_page\n")
		case strings.Contains(s.commands, "--token-file"):
			text.WriteString("start_second_node\n")
		}
	}
	return text.String()
}

// TestTheFirstHour runs the page on a throwaway copy of this machine, which testdata/machine.sh describes.
func TestTheFirstHour(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Fatal("this suite needs root, to make namespaces")
	}
	for tool, debianPackage := range map[string]string{
		"prometheus": "prometheus", "amtool": "prometheus-alertmanager", "ibsim": "ibsim-utils", "opensm": "opensm",
		"ip": "iproute2", "curl": "curl", "busybox": "busybox-static",
	} {
		harness.Tool(t, tool, debianPackage)
	}
	home, steps := t.TempDir(), readSteps(t)
	build := exec.Command("make", "-C", harness.Root(t), "dist", "DIST="+home, "STAGE="+t.TempDir(), "ARCHES="+runtime.GOARCH)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
	harness.Must(t, os.CopyFS(home, os.DirFS("testdata")))
	harness.Must(t, os.WriteFile(home+"/page.sh", []byte(script(steps)), 0o600))

	// Every process of the machine ends with its first.
	machine := exec.Command("timeout", "--signal=KILL", "12m", "unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--kill-child", "bash", "machine.sh")
	machine.Dir, machine.SysProcAttr = home, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	machine.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive"}
	output, err := machine.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	printed := bytes.Split(output, []byte("=== "))[1:]
	if len(steps) < 8 || len(printed) != len(steps) {
		t.Fatalf("%d of the page's %d blocks ran", len(printed), len(steps))
	}
	for i, s := range steps {
		for line := range strings.Lines(s.prints) {
			if !bytes.Contains(printed[i], []byte(strings.TrimSpace(line))) {
				t.Errorf("%s: the commands do not print %q", s.heading, line)
			}
		}
	}
}

func TestTheDemoBreaksALinkAndShowsItsPage(t *testing.T) {
	t.Parallel()
	demo := exec.Command("timeout", "10m", "go", "run", "./test/demo", "-page", "-exit", "-port=0", harness.Binary(t))
	demo.Dir = harness.Root(t)
	output, err := demo.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	const page = "gpu001 mlx5_1 port 1 runs at 200 Gb/s (2X NDR), expected 400 Gb/s (4X NDR), its best rate so far"
	if strings.Count(string(output), "gpu001 mlx5_") != 1 || !strings.Contains(string(output), page) {
		t.Errorf("want one page for gpu001: %s", page)
	}
}
