//go:build slurm

package slurm

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// node is one of the cluster's.
type node struct {
	*cluster
	*harness.Node
}

const (
	inService = "idle none"
	degraded  = "drained ib_exporter: " + harness.Degraded
)

// newNode starts nothing yet.
func (c *cluster) newNode(t *testing.T, name string) *node { return &node{c, harness.NewNode(t, name)} }

func (n *node) file(name string) string { return n.path(n.Name, name) }

// enlist has slurmd run the scripts. The health check is told the exporter's port, and not its state file.
func (n *node) enlist() {
	harness.SetFile(n.T, n.file("address"), n.Address)
	n.T.Cleanup(func() { harness.Must(n.T, os.Remove(n.file("address"))) })
}

// boot returns once the node can take jobs.
func (n *node) boot(exporterFlags ...string) {
	n.T.Helper()
	n.Start(exporterFlags...)
	n.enlist()
	n.await(inService)
}

var sealed = regexp.MustCompile(` \[since \d+[^\[]*; seal \w+\]$`)

// standing is the node's state and its reason, as sinfo shows them to an operator, but for the seal.
func (n *node) standing() string { return sealed.ReplaceAllString(n.show("%T %E"), "") }

func (n *node) show(format string) string {
	return n.run(n.T, "sinfo", "--noheader", "--Node", "--nodes="+n.Name, "--format="+format)
}

func (n *node) update(settings ...string) {
	n.run(n.T, "scontrol", append([]string{"update", "NodeName=" + n.Name}, settings...)...)
}

// await waits for a standing that begins with want, and that no check is about to rewrite.
func (n *node) await(want string) {
	n.T.Helper()
	harness.Eventually(n.T, patience, func() error {
		if got := n.show("%T %E"); !strings.HasPrefix(got, want) || strings.Contains(got, drain.UncountedMark) {
			return fmt.Errorf("%s is %q, want %q", n.Name, got, want)
		}
		return nil
	})
}

// stays wants the same standing after two whole runs of the health check, which is enough for a drain or a resume.
func (n *node) stays(want string) {
	n.T.Helper()
	runs := func() int {
		lines, _ := os.ReadFile(n.file("health-check.runs"))
		return len(lines)
	}
	before := runs()
	harness.Eventually(n.T, patience, func() error {
		if done := runs() - before; done < 3 {
			return fmt.Errorf("the health check has run %d times", done)
		}
		return nil
	})
	if got := n.standing(); !strings.HasPrefix(got, want) {
		n.T.Fatalf("%s is %q, want %q", n.Name, got, want)
	}
}

// logged wants a line in syslog that has all of the words.
func (n *node) logged(words ...string) {
	n.T.Helper()
	log, _ := os.ReadFile(n.path("log"))
	for i := range words {
		words[i] = regexp.QuoteMeta(words[i])
	}
	if !regexp.MustCompile(strings.Join(words, ".*")).Match(log) {
		n.T.Errorf("the log lacks %q:\n%s", words, log)
	}
}

func (n *node) degrade() {
	n.T.Helper()
	n.SetPort("rate", harness.HalfRate)
	n.await(degraded)
}

// repair returns once the exporter has closed the incident.
func (n *node) repair() {
	n.T.Helper()
	n.SetPort("rate", harness.FullRate)
	n.AwaitIncident("link_degraded", 0)
}

func (n *node) unplug() { n.SetPort("state", "1: DOWN", "phys_state", "2: Polling") }

func (n *node) plugIn() { n.SetPort("state", "4: ACTIVE", "phys_state", "5: LinkUp") }
