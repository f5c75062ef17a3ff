//go:build slurm

// Package slurm runs the shipped prolog, epilog and health check under a real
// Slurm on loopback, with real exporters over fixture hosts. It needs root.
package slurm

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const patience = time.Minute

// cluster is munged, slurmctld and a slurmd for each node. Each node has a folder of its name in dir.
type cluster struct{ dir string }

func (c *cluster) path(parts ...string) string {
	return filepath.Join(append([]string{c.dir}, parts...)...)
}

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(t, os.WriteFile(path, []byte(content), mode))
	return path
}

func script(t *testing.T, name string) string {
	return filepath.Join(harness.Root(t), "deploy/slurm", name)
}

func freePort(t *testing.T) string {
	_, port, err := net.SplitHostPort(harness.FreeAddress(t))
	harness.Must(t, err)
	return port
}

// newTools makes a folder for PATH, with the exporter and a logger that writes to the file log.
func newTools(t *testing.T, dir string) string {
	t.Helper()
	write(t, filepath.Join(dir, "bin/logger"), fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' \"$*\" >>%s/log\n", dir), 0o755)
	harness.Must(t, os.Symlink(harness.Binary(t), filepath.Join(dir, "bin/ib_exporter")))
	return filepath.Join(dir, "bin")
}

// wrap writes what a site would to change a script's defaults. It also counts the
// script's runs, and leaves out the nodes whose story has not begun or is over.
func (c *cluster) wrap(t *testing.T, name, arguments string) string {
	return write(t, c.path(name), fmt.Sprintf(`#!/bin/sh
export PATH=%[1]s/bin:/usr/bin:/bin SLURM_CONF=%[1]s/slurm.conf
node=%[1]s/$SLURMD_NODENAME
[ -f "$node/address" ] || exit 0
%[2]s %[3]s
status=$?
echo >>"$node/%[4]s.runs"
exit $status
`, c.dir, script(t, name), arguments, name), 0o755)
}

// startCluster makes two partitions: all, which is the default, and rack, which also has a node that is powered down.
func startCluster(t *testing.T, all, rack []string) *cluster {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("this suite needs root, to run slurmd")
	}
	nodes := slices.Concat(all, rack)
	c := &cluster{dir: t.TempDir()}
	newTools(t, c.dir)
	c.start(t, harness.Tool(t, "munged", "munge"), "--foreground", "--force", "--socket="+c.path("munge"),
		"--key-file="+write(t, c.path("munge.key"), rand.Text()+rand.Text(), 0o600),
		"--pid-file="+c.path("munge.pid"), "--seed-file="+c.path("munge.seed"))
	harness.Eventually(t, patience, func() error { _, err := os.Stat(c.path("munge")); return err })

	config := strings.ReplaceAll(`ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=DIR/munge
StateSaveLocation=DIR/slurmctld
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdSpoolDir=DIR/%n/spool
SlurmdPidFile=DIR/%n/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MessageTimeout=30
PrologFlags=Alloc
# At 1, slurmctld never finds time for the ping that a resumed node waits for.
HealthCheckInterval=2
# Later releases show powered-down cloud nodes without being told to.
PrivateData=cloud
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=86400
`, "DIR", c.dir)
	config += fmt.Sprintf("SlurmctldPort=%s\nProlog=%s\nEpilog=%s\nHealthCheckProgram=%s\n", freePort(t),
		c.wrap(t, "prolog", `"$node/jobs"`), c.wrap(t, "epilog", `"$node/jobs"`),
		c.wrap(t, "health-check", `--hosts="$(cat "$node/address")" --state-dir="$node/state" --max-drained=100%`))
	for _, name := range nodes {
		config += fmt.Sprintf("NodeName=%s NodeHostname=localhost NodeAddr=127.0.0.1 Port=%s\n", name, freePort(t))
	}
	config += fmt.Sprintf("NodeName=cloud NodeHostname=localhost NodeAddr=127.0.0.1 Port=%s State=CLOUD\n", freePort(t))
	config += fmt.Sprintf("PartitionName=all Nodes=%s Default=YES\nPartitionName=rack Nodes=%s,cloud\n",
		strings.Join(all, ","), strings.Join(rack, ","))
	write(t, c.path("slurm.conf"), config, 0o644)
	c.start(t, harness.Tool(t, "slurmctld", "slurmctld"), "-D")
	harness.Eventually(t, patience, func() error { return c.command(t, "sinfo").Run() })
	// They all run to the end, since one that does not answer delays the health checks of all.
	for _, name := range nodes {
		harness.Must(t, os.MkdirAll(c.path(name, "spool"), 0o755))
		c.start(t, harness.Tool(t, "slurmd", "slurmd"), "-D", "-N", name)
	}
	t.Cleanup(func() { c.run(t, "scontrol", "shutdown") }) // One by one, each would take seconds to stop.
	return c
}

// start runs a daemon until the test ends, and then lets it stop its own children.
func (c *cluster) start(t *testing.T, daemon string, args ...string) {
	t.Helper()
	command := exec.Command(daemon, args...)
	command.Env = []string{"SLURM_CONF=" + c.path("slurm.conf")}
	process := harness.StartCommand(t, command)
	t.Cleanup(func() { process.Stop(syscall.SIGTERM) })
}

func (c *cluster) command(t *testing.T, client string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(harness.Tool(t, client, "slurm-client"), args...)
	command.Dir = c.dir
	command.Env = []string{"SLURM_CONF=" + c.path("slurm.conf"), "PATH=/usr/bin:/bin", "SLURM_TIME_FORMAT=%s"}
	return command
}

func (c *cluster) run(t *testing.T, client string, args ...string) string {
	t.Helper()
	output, err := c.command(t, client, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", client, args, err, output)
	}
	return strings.TrimSpace(string(output))
}
