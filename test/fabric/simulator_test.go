//go:build fabric

// Package fabric runs the real binary against ibsim and opensm, and compares it
// with infiniband-diags.
package fabric

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

const patience = time.Minute

// simulator is one ibsim, and a host on it.
type simulator struct {
	t       testing.TB
	process *harness.Process
	console io.Writer
	socket  string
	// dir is where clients run, since each leaves its own sysfs there.
	dir string
	// sysfs is what the exporter reads, which the simulator does not intercept.
	sysfs string
	// host is the node that clients attach to. Empty means the first.
	host string
}

// simulatedHost is the sysfs of a host with the simulator's device.
const simulatedHost = `ib_exporter archive v1
-- class/infiniband/ibsim0/ --
node_type = 1: CA
node_guid = 0002:c903:0000:0100
-- class/infiniband/ibsim0/ports/1/ --
state = 4: ACTIVE
phys_state = 5: LinkUp
rate = 200 Gb/sec (4X HDR)
link_layer = InfiniBand
`

func simulate(t testing.TB, topology string) *simulator {
	t.Helper()
	archive, err := tree.ParseArchive([]byte(simulatedHost))
	harness.Must(t, err)
	s := &simulator{t: t, socket: rand.Text(), dir: t.TempDir(), sysfs: harness.UnpackArchive(t, archive)}
	command := exec.Command(harness.Tool(t, "ibsim", "ibsim-utils"), "-s", "-N", "8192", "-S", "512", "-P", "32768", s.write("topology", topology))
	command.Env = append(os.Environ(), "IBSIM_SOCKNAME="+s.socket)
	s.console, err = command.StdinPipe()
	harness.Must(t, err)
	s.process = harness.StartCommand(t, command)
	s.awaitPrompt(0)
	return s
}

func (s *simulator) write(name, content string) string {
	path := filepath.Join(s.dir, name)
	harness.Must(s.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// awaitPrompt returns what the console has printed from an offset to its next prompt.
func (s *simulator) awaitPrompt(offset int) (output string) {
	s.t.Helper()
	harness.Eventually(s.t, patience, func() error {
		if output = s.process.Output()[offset:]; !strings.Contains(output, "sim> ") {
			return errors.New("ibsim shows no prompt")
		}
		return nil
	})
	return output
}

// do runs a console command.
func (s *simulator) do(format string, args ...any) string {
	s.t.Helper()
	offset := len(s.process.Output())
	_, err := fmt.Fprintf(s.console, format+"\n", args...)
	harness.Must(s.t, err)
	return s.awaitPrompt(offset)
}

// command makes a program a client.
func (s *simulator) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(harness.Tool(s.t, "ibsim-run", "ibsim-utils"), append([]string{program}, args...)...)
	command.Dir = s.dir
	command.Env = append(os.Environ(), "IBSIM_SOCKNAME="+s.socket, "OSM_CACHE_DIR="+s.dir, "OSM_TMP_DIR="+s.dir)
	if s.host != "" {
		command.Env = append(command.Env, "SIM_HOST="+s.host)
	}
	return command
}

var attachedClient = regexp.MustCompile(`Client (\d+): pid (\d+) `)

// release frees the places of Go clients that have exited, which C's exit
// handlers would have done. The simulator has ten.
func (s *simulator) release() {
	for _, client := range attachedClient.FindAllStringSubmatch(s.do("Attached"), -1) {
		if _, err := os.Stat("/proc/" + client[2]); err != nil {
			s.do("X %s", client[1])
		}
	}
}

// diag runs one of infiniband-diags.
func (s *simulator) diag(name string, args ...string) string {
	s.t.Helper()
	output, err := s.command(harness.Tool(s.t, name, "infiniband-diags"), args...).Output()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", name, args, err, output)
	}
	return string(output)
}

// manage starts opensm on a node and waits for its log to show a state. It
// does not sweep again by itself, so only the test's queries move counters.
func (s *simulator) manage(node, awaited string, args ...string) *harness.Process {
	s.t.Helper()
	log := filepath.Join(s.t.TempDir(), "opensm.log")
	on := *s
	on.host = node
	args = append([]string{"--log_file", log, "--debug", "2", "--sweep", "0"}, args...)
	manager := harness.StartCommand(s.t, on.command(harness.Tool(s.t, "opensm", "opensm"), args...))
	harness.Eventually(s.t, 5*patience, func() error {
		if content, _ := os.ReadFile(log); !strings.Contains(string(content), awaited) {
			return fmt.Errorf("opensm has not logged %q:\n%s", awaited, content)
		}
		return nil
	})
	return manager
}

// managed is a simulator whose subnet is up, with the master on the first node.
func managed(t testing.TB, topology string) *simulator {
	t.Helper()
	s := simulate(t, topology)
	s.manage("", "SUBNET UP")
	return s
}
