//go:build slurm

package slurm

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// node is one of the cluster's, with an exporter over a host with one QDR port.
type node struct {
	*cluster
	t                    *testing.T
	name, sysfs, address string
	exporter             *harness.Process
}

const (
	device   = "mlx4_0"
	fullRate = "40 Gb/sec (4X QDR)"
	halfRate = "20 Gb/sec (4X DDR)"
	degraded = "link_degraded on mlx4_0:1: runs at 20 Gb/s (4X DDR), expected 40 Gb/s (4X QDR), its best rate so far"
)

// newNode starts nothing yet.
func (c *cluster) newNode(t *testing.T, name string) *node {
	n := &node{cluster: c, t: t, name: name, sysfs: harness.Unpack(t, "qdr-node"), address: harness.FreeAddress(t)}
	n.configure("ports: []")
	return n
}

func (n *node) file(name string) string { return n.path(n.name, name) }

func (n *node) configure(config string) { write(n.t, n.file("config.yml"), config+"\n", 0o644) }

func (n *node) exporterFlags() []string {
	return []string{
		"--node.name=" + n.name, "--path.sysfs=" + n.sysfs, "--web.listen-address=" + n.address,
		"--config.file=" + n.file("config.yml"), "--state.file=" + n.file("state.json"), "--probe.inhibit-dir=" + n.file("jobs"),
	}
}

func (n *node) startExporter(flags ...string) {
	n.exporter = harness.Start(n.t, append(flags, n.exporterFlags()...)...)
	n.exporter.Scrape(n.t)
}

func (n *node) stopExporter() { n.exporter.Stop(syscall.SIGTERM) }

// boot returns once the node can take jobs.
func (n *node) boot(exporterFlags ...string) {
	n.t.Helper()
	n.startExporter(exporterFlags...)
	harness.SetFile(n.t, n.file("address"), n.address)
	n.t.Cleanup(func() { harness.Must(n.t, os.Remove(n.file("address"))) })
	n.await("idle none")
}

func (n *node) setPort(namesAndValues ...string) {
	harness.SetPort(n.t, n.sysfs, device, namesAndValues...)
}

// standing is the node's state and its reason, as sinfo shows them to an operator.
func (n *node) standing() string {
	return n.run(n.t, "sinfo", "--noheader", "--nodes="+n.name, "--format=%T %E")
}

func (n *node) update(settings ...string) {
	n.run(n.t, "scontrol", append([]string{"update", "NodeName=" + n.name}, settings...)...)
}

func (n *node) await(want string) {
	n.t.Helper()
	harness.Eventually(n.t, patience, func() error {
		if got := n.standing(); got != want {
			return fmt.Errorf("%s is %q, want %q", n.name, got, want)
		}
		return nil
	})
}

// awaitChecks waits until the health check has run from start to end.
func (n *node) awaitChecks() {
	n.t.Helper()
	runs := func() int {
		lines, _ := os.ReadFile(n.file("health-check.runs"))
		return len(lines)
	}
	before := runs()
	harness.Eventually(n.t, patience, func() error {
		if done := runs() - before; done < 2 {
			return fmt.Errorf("the health check has run %d times", done)
		}
		return nil
	})
}

// stays wants no change for longer than a drain or a resume takes.
func (n *node) stays(want string) {
	n.t.Helper()
	n.awaitChecks()
	time.Sleep(resumeAfter)
	n.awaitChecks()
	if got := n.standing(); got != want {
		n.t.Fatalf("%s is %q, want %q", n.name, got, want)
	}
}

func (n *node) logged(words string) {
	n.t.Helper()
	if log, _ := os.ReadFile(n.path("log")); !strings.Contains(string(log), n.name+": "+words) {
		n.t.Errorf("the log lacks %q:\n%s", words, log)
	}
}

// degrade returns once the check has drained the node, and has noted that it did.
func (n *node) degrade() {
	n.t.Helper()
	n.setPort("rate", halfRate)
	n.await("drained ib_exporter: " + degraded)
	n.awaitChecks()
}
